"""From leaks to the nodes that cause them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_
from typing import Literal

import numpy as np

from . import gtest
from .cones import Cone, producer
from .findings import Leak
from .probes import ProbedCircuit
from .protocols import Group

_EARLIEST_LEAKS, _MOST_LEAKS, _MOST_CAUSES = 24, 60, 20
_VALUE_TRACES, _VALUE_SCORE, _VALUE_SEED = 8192, 6.0, (30,)
_MOST_PATHS = 12

Bit = tuple[int, int]
"""A node and a step."""
Kind = Literal["value", "transition", "glitch"]
Role = Literal["probe", "stores", "computes", "enters", "midway"]
Broken = Literal["non_completeness", "uniformity", "probing"]
LineOf = Callable[[int], str]
"""Names a node's place in the source. Of the causes in one place, one is kept."""


@dataclass
class Cause:
    """A node that takes part in a leak, in which the sources ``observed`` tell of a secret.

    Its ``role`` is that the bits meet in it (``probe``), that it ``stores`` or ``computes`` one of
    them, that the one with the fewest paths ``enters`` there, or that it lies ``midway`` on the
    longest path, where a register would cut it.
    """

    node: int
    step: int
    kind: Kind
    broken: Broken
    leak: Leak
    observed: list[Bit]
    other_probes: list[Bit]
    role: Role = "probe"


def find_causes(
    circuit: ProbedCircuit, leaks: list[Leak], exploited: list[Leak], line_of: LineOf
) -> list[Cause]:
    """One cause per source line: the earliest leak with its causes, then the other leaks."""
    probes = []
    for leak in _varied(circuit, leaks, line_of):
        for cause in _locate(circuit, leak):
            cause.broken = "uniformity" if leak in exploited else cause.broken
            probes.append(cause)
    if not probes:
        return []
    _mark_leaking_values(circuit, probes)
    ranks = {"non_completeness": 0, "uniformity": 1, "probing": 2}
    probes.sort(key=lambda it: (it.step, ranks[it.broken], len(it.observed), it.node))
    by_line: dict[str, Cause] = {}
    for cause in [*_with_causes(circuit, probes), *probes]:
        line = line_of(cause.node)
        known = by_line.setdefault(line, cause)
        if cause is probes[0] and known.role != "probe":
            by_line[line] = cause
    return list(by_line.values())[:_MOST_CAUSES]


def _varied(circuit: ProbedCircuit, leaks: list[Leak], line_of: LineOf) -> list[Leak]:
    """The earliest leaks, and the first at each further source line."""
    probes = len(circuit.probes)
    ordered = sorted(leaks, key=lambda leak: (max(leak.sites) // probes, len(leak.witness)))
    lines: set[str] = set()
    chosen: list[Leak] = []
    for leak in ordered:
        line = line_of(circuit.node_of(max(leak.sites)))
        if len(chosen) < _EARLIEST_LEAKS or line not in lines:
            lines.add(line)
            chosen.append(leak)
    return chosen[:_MOST_LEAKS]


def _locate(circuit: ProbedCircuit, leak: Leak) -> list[Cause]:
    """Move each probe up its cone, as far as the probes still see the whole witness together."""
    witness, back = leak.witness.tolist(), int(circuit.settings.transitions)
    steps = circuit.step_of(np.array(leak.sites))
    cones = [Cone.of_site(circuit, site) for site in leak.sites]
    seen = [
        cone.seen(witness, [step - back, step])[cone.root]
        for cone, step in zip(cones, steps, strict=True)
    ]
    places, observed = [], {}
    for position, cone in enumerate(cones):
        others = reduce(or_, (mask for other, mask in enumerate(seen) if other != position), 0)
        wanted = (1 << len(witness)) - 1 & ~others
        node, span, seen[position] = _first_to_see(cone, witness, wanted, int(steps[position]))
        places.append((node, span))
        for step in span:
            for source, variable in Cone(circuit, node).held(step).items():
                if variable in witness:
                    observed[variable] = source, step
    # A bit that was seen through a latch, or in mid-cycle, is named where it first stood.
    for variable in set(witness) - set(observed):
        source = circuit.variables.source[variable]
        observed[variable] = int(source), int(circuit.variables.step[variable])
    transition = any(len(span) > 1 for _, span in places)
    broken: Broken = "non_completeness" if leak.complete and not transition else "probing"
    bits = sorted(observed.values(), key=lambda bit: bit[::-1])
    causes = []
    for position, (node, span) in enumerate(places):
        stored = node < circuit.logic.sources
        kind: Kind = "transition" if len(span) > 1 else "value" if stored else "glitch"
        partners = [(it, when[-1]) for k, (it, when) in enumerate(places) if k != position]
        causes.append(Cause(node, span[-1], kind, broken, leak, bits, partners))
    # Of two probes, the one on a lone register or input merely supplies a share.
    return [it for it in causes if it.node >= circuit.logic.sources] or causes


def _first_to_see(
    cone: Cone, witness: list[int], wanted: int, step: int
) -> tuple[int, list[int], int]:
    """The first node that sees the ``wanted`` bits, the fewest steps it takes, and all it sees."""
    circuit, spans = cone.circuit, [[step]]
    if circuit.settings.transitions and step:
        spans = [[step - 1], [step], [step - 1, step]]
    for span in spans:
        waived = circuit.waived(span[-1])
        for node, mask in cone.seen(witness, span).items():
            if mask and mask & wanted == wanted and not waived[node]:
                return node, span, mask
    return cone.root, [step], 0


def _with_causes(circuit: ProbedCircuit, probes: list[Cause]) -> list[Cause]:
    """The first probe, and what leads up to it.

    Bits that should never have met have taken a wrong path. Bits that may meet, but are not
    independent of the secrets, were wrongly made: most likely the one that most leaks share.
    """
    first, variables = probes[0], circuit.variables
    variable = {bit: int(variables.literals[bit[::-1]] >> 1) for bit in first.observed}
    votes = Counter(it for at in probes if at.step == first.step for it in at.leak.witness.tolist())
    stored = [bit for bit in first.observed if bit[0] not in variables.leaves.inputs]
    stored.sort(key=lambda bit: (-votes[variable[bit]], -variable[bit]))
    registers = [replace(first, node=node, step=step, role="stores") for node, step in stored[:2]]
    producers = []
    for bit in stored[:2]:
        if (node := producer(circuit, variable[bit])) is not None:
            step = int(variables.step[variable[bit]]) - 1
            producers.append(replace(first, node=node, step=step, role="computes"))
    if first.broken == "uniformity":
        return [*registers[:1], *producers[:1], first, *producers[1:]]
    if first.leak.complete or first.kind == "transition":
        return [first, *_on_the_way(circuit, first), *registers]
    return [first, *producers, *_on_the_way(circuit, first)]


def _on_the_way(circuit: ProbedCircuit, probe: Cause) -> list[Cause]:
    cone = Cone(circuit, probe.node)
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


def _mark_leaking_values(circuit: ProbedCircuit, causes: Sequence[Cause]) -> None:
    """Where a cause's settled value, or its change, leaks by itself, no glitch is needed."""
    glitches = [it for it in causes if it.kind == "glitch" and not it.other_probes]
    for scenario in sorted({it.leak.scenario for it in glitches}):
        own = [it for it in glitches if it.leak.scenario == scenario]
        steps, nodes = np.array([(it.step, it.node) for it in own]).T
        draws = (Group(scenario, _VALUE_SEED, fixed) for fixed in (True, False))
        groups = [circuit.sampler.values(steps, nodes, _VALUE_TRACES, draw) for draw in draws]
        for cause, ours, theirs in zip(own, *groups, strict=True):
            if gtest.confirm_parity(ours[None], theirs[None], np.arange(1)) > _VALUE_SCORE:
                cause.kind = "value"
