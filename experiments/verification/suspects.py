"""From leaks to the nets and source lines that cause them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...analysis.probing import gtest
from ..places import short_source
from .cones import Cone, producer
from .probing import Leak
from .subject import Subject

_EARLIEST_LEAKS, _MOST_LEAKS, _MOST_SUSPECTS = 24, 60, 20
_VALUE_TRACES, _VALUE_SCORE = 8192, 6.0
_VALUES = 30
_MOST_PATHS = 12


Bit = tuple[int, int]
"""A node and a step."""


@dataclass
class Suspect:
    """A node that takes part in a leak, in which the sources ``observed`` tell of a secret.

    Its ``role`` is that the bits meet in it (``probe``), that it ``stores`` or ``computes`` one of
    them, that the one with the fewest paths ``enters`` there, or that it lies ``midway`` on the
    longest path, where a register would cut it.
    """

    node: int
    step: int
    kind: str
    broken: str
    leak: Leak
    observed: list[Bit]
    partner: Bit | None = None
    role: str = "probe"


def net_name(subject: Subject, node: int) -> str:
    return subject.circuit.netlist.net_names[subject.circuit.net[node]]


def place_of(subject: Subject, node: int) -> tuple[str, str]:
    """The instance and the source line of a node. An input has those of a cell that reads it."""
    netlist, net = subject.circuit.netlist, subject.circuit.net[node]
    cell = netlist.driver[net]
    if cell < 0:
        readers = netlist.pin_cell[netlist.pin_net == net]
        if not len(readers):
            return "", ""
        cell = readers[0]
    return netlist.cell_instances[cell], netlist.cell_sources[cell]


def to_json(subject: Subject, suspect: Suspect) -> dict[str, Any]:
    def signal(node: int, step: int) -> dict[str, Any]:
        source = short_source(subject.bench.design, place_of(subject, node)[1])
        return {"net": net_name(subject, node), "source": source, "cycle": subject.cycle_of(step)}

    return {
        **signal(suspect.node, suspect.step),
        "instance": place_of(subject, suspect.node)[0],
        "kind": suspect.kind,
        "role": suspect.role,
        "abs_t": round(suspect.leak.score, 2),
        "property": suspect.broken,
        "order": len(suspect.leak.sites),
        "observed": [signal(*it) for it in suspect.observed],
        **({"second_probe": signal(*suspect.partner)} if suspect.partner else {}),
    }


def find_suspects(subject: Subject, leaks: list[Leak], exploited: list[Leak]) -> list[Suspect]:
    """One suspect per source line: the earliest leak with its causes, then the other leaks."""
    probes = []
    for leak in _varied(subject, leaks):
        for suspect in _locate(subject, leak):
            suspect.broken = "uniformity" if leak in exploited else suspect.broken
            probes.append(suspect)
    if not probes:
        return []
    _mark_leaking_values(subject, probes)
    ranks = {"non_completeness": 0, "uniformity": 1, "probing": 2}
    probes.sort(key=lambda it: (it.step, ranks[it.broken], len(it.observed), it.node))
    by_line: dict[str, Suspect] = {}
    for suspect in [*_with_causes(subject, probes), *probes]:
        line = place_of(subject, suspect.node)[1] or net_name(subject, suspect.node)
        known = by_line.setdefault(line, suspect)
        if suspect is probes[0] and known.role != "probe":
            by_line[line] = suspect
    return list(by_line.values())[:_MOST_SUSPECTS]


def _varied(subject: Subject, leaks: list[Leak]) -> list[Leak]:
    """The earliest leaks, and the first at each further source line."""
    probes = len(subject.probes)
    ordered = sorted(leaks, key=lambda leak: (max(leak.sites) // probes, len(leak.witness)))
    lines: set[str] = set()
    chosen: list[Leak] = []
    for leak in ordered:
        line = place_of(subject, subject.probes[max(leak.sites) % probes])[1]
        if len(chosen) < _EARLIEST_LEAKS or line not in lines:
            lines.add(line)
            chosen.append(leak)
    return chosen[:_MOST_LEAKS]


def _locate(subject: Subject, leak: Leak) -> list[Suspect]:
    """Move each probe up its cone, as far as the probes still see the whole witness together."""
    witness, back = leak.witness.tolist(), int(subject.options.transitions)
    steps, roots = np.divmod(leak.sites, len(subject.probes))
    cones = [Cone(subject, int(root)) for root in subject.probes[roots]]
    seen = [
        cone.seen(witness, [step - back, step])[cone.root]
        for cone, step in zip(cones, steps, strict=True)
    ]
    places, observed = [], {}
    for position, cone in enumerate(cones):
        others = sum(mask for other, mask in enumerate(seen) if other != position)
        wanted = (1 << len(witness)) - 1 & ~others
        node, span, seen[position] = _first_to_see(cone, witness, wanted, int(steps[position]))
        places.append((node, span))
        for step in span:
            for source, variable in Cone(subject, node).held(step).items():
                if variable in witness:
                    observed[variable] = source, step
    transition = any(len(span) > 1 for _, span in places)
    broken = "non_completeness" if leak.complete and not transition else "probing"
    bits = sorted(observed.values(), key=lambda bit: bit[::-1])
    suspects = []
    for (node, span), (other, other_span) in zip(places, places[::-1], strict=True):
        stored = node < subject.logic.sources
        kind = "transition" if len(span) > 1 else "value" if stored else "glitch"
        partner = (other, other_span[-1]) if len(places) > 1 else None
        suspects.append(Suspect(node, span[-1], kind, broken, leak, bits, partner))
    # Of two probes, the one on a lone register or input merely supplies a share.
    return [it for it in suspects if it.node >= subject.logic.sources] or suspects


def _first_to_see(
    cone: Cone, witness: list[int], wanted: int, step: int
) -> tuple[int, list[int], int]:
    """The first node that sees the ``wanted`` bits, the fewest steps it takes, and all it sees."""
    subject, spans = cone.subject, [[step]]
    if subject.options.transitions and step:
        spans = [[step - 1]] * (step > subject.steps.start) + [[step], [step - 1, step]]
    for span in spans:
        waived = subject.waived(span[-1])
        for node, mask in cone.seen(witness, span).items():
            if mask and mask & wanted == wanted and not waived[node]:
                return node, span, mask
    return cone.root, [step], 0


def _with_causes(subject: Subject, probes: list[Suspect]) -> list[Suspect]:
    """The first probe, and what leads up to it.

    Bits that should never have met have taken a wrong path. Bits that may meet, but are not
    independent of the secrets, were wrongly made: most likely the one that most leaks share.
    """
    first, variables = probes[0], subject.variables
    variable = {bit: int(variables.literals[bit[::-1]] >> 1) for bit in first.observed}
    votes = Counter(it for at in probes if at.step == first.step for it in at.leak.witness.tolist())
    stored = [bit for bit in first.observed if bit[0] not in variables.leaves.inputs]
    stored.sort(key=lambda bit: (-votes[variable[bit]], -variable[bit]))
    registers = [replace(first, node=node, step=step, role="stores") for node, step in stored[:2]]
    producers = []
    for bit in stored[:2]:
        if (node := producer(subject, variable[bit])) is not None:
            step = int(variables.cycle[variable[bit]]) - 1
            producers.append(replace(first, node=node, step=step, role="computes"))
    if first.broken == "uniformity":
        return [*registers[:1], *producers[:1], first, *producers[1:]]
    if first.leak.complete or first.kind == "transition":
        return [first, *_on_the_way(subject, first), *registers]
    return [first, *producers, *_on_the_way(subject, first)]


def _on_the_way(subject: Subject, probe: Suspect) -> list[Suspect]:
    cone = Cone(subject, probe.node)
    routes = [cone.paths(source) for source, _ in probe.observed[:_MOST_PATHS]]
    paths = [
        (count, [gate for gate in path if len(cone.gates[gate]) > 1])
        for count, path in routes
        if count
    ]
    paths = [(count, path) for count, path in paths if path]
    if not paths:
        return []
    rarest = min(paths, key=lambda it: (it[0], -len(it[1])))[1]
    longest = max((path for _, path in paths), key=len)
    return [
        replace(probe, node=rarest[0], role="enters"),
        replace(probe, node=longest[len(longest) // 2], role="midway"),
    ]


def _mark_leaking_values(subject: Subject, suspects: Sequence[Suspect]) -> None:
    """Where a suspect's settled value, or its change, leaks by itself, no glitch is needed."""
    glitches = [it for it in suspects if it.kind == "glitch" and it.partner is None]
    if not glitches:
        return
    steps, nodes = np.array([(it.step, it.node) for it in glitches]).T
    draws = (subject.group_of(0, [_VALUES], fixed=it) for it in (True, False))
    groups = [subject.sample_nodes(steps, nodes, _VALUE_TRACES, draw) for draw in draws]
    for suspect, ours, theirs in zip(glitches, *groups, strict=True):
        if gtest.confirm_parity(ours[None], theirs[None]) > _VALUE_SCORE:
            suspect.kind = "value"
