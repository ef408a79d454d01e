"""From leaks to the nets and source lines that cause them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...analysis.probing import gtest
from ...analysis.probing.sets import Ints
from ..places import short_source
from .probing import Leak
from .subject import Subject

_EARLIEST_LEAKS, _MOST_LEAKS, _MOST_SUSPECTS = 24, 60, 20
_VALUE_TRACES, _VALUE_SCORE = 8192, 6.0
_VALUES = 30


@dataclass
class Suspect:
    """``node`` is where the bits ``observed`` meet, or a register whose sharing is not uniform."""

    node: int
    step: int
    kind: str
    broken: str
    leak: Leak
    observed: list[tuple[int, int]]
    partner: tuple[int, int] | None = None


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
        "abs_t": round(suspect.leak.score, 2),
        "property": suspect.broken,
        "order": len(suspect.leak.sites),
        "observed": [signal(*it) for it in suspect.observed],
        **({"second_probe": signal(*suspect.partner)} if suspect.partner else {}),
    }


def find_suspects(subject: Subject, leaks: list[Leak], exploited: list[Leak]) -> list[Suspect]:
    """One suspect per source line. The earliest cycle is first, and within it the nearest cause."""
    suspects = []
    for leak in _varied(subject, leaks):
        met = _locate(subject, leak)
        if any(leak is other for other in exploited):
            for suspect in met:
                suspect.broken = "uniformity"
            met += _stage_of(subject, met[0])
        suspects += met
    _mark_leaking_values(subject, suspects)
    ranks = {"non_completeness": 0, "uniformity": 1, "probing": 2}
    suspects.sort(key=lambda it: (it.step, ranks[it.broken], len(it.observed), it.node))
    by_line: dict[str, Suspect] = {}
    for suspect in suspects:
        line = place_of(subject, suspect.node)[1] or net_name(subject, suspect.node)
        by_line.setdefault(line, suspect)
    return list(by_line.values())[:_MOST_SUSPECTS]


def _varied(subject: Subject, leaks: list[Leak]) -> list[Leak]:
    """The earliest leaks, and the first at each further source line."""
    probes = len(subject.probes)
    ordered = sorted(leaks, key=lambda leak: (max(leak.sites) // probes, len(leak.witness)))
    lines, chosen = set(), []
    for leak in ordered:
        line = place_of(subject, subject.probes[max(leak.sites) % probes])[1]
        if len(chosen) < _EARLIEST_LEAKS or line not in lines:
            lines.add(line)
            chosen.append(leak)
    return chosen[:_MOST_LEAKS]


def _locate(subject: Subject, leak: Leak) -> list[Suspect]:
    """Move each probe up its cone, as far as the probes still see the whole witness together."""
    views = [_View(subject, site, leak.witness) for site in leak.sites]
    everything = (1 << len(leak.witness)) - 1
    seen = [view.seen for view in views]
    places = []
    for position, view in enumerate(views):
        others = sum(mask for other, mask in enumerate(seen) if other != position)
        node, step, mask, both = view.first_to_see(everything & ~others)
        seen[position] = mask
        places.append((node, step, both))
    observed = {}
    for view, (node, step, _) in zip(views, places, strict=True):
        observed.update(view.sources_of(node, step))
    transition = any(both for _, _, both in places)
    broken = "non_completeness" if leak.complete and not transition else "probing"
    bits = sorted(observed.values(), key=lambda it: it[::-1])
    suspects = []
    for position, (node, step, both) in enumerate(places):
        kind = "transition" if both else "value" if node < subject.logic.sources else "glitch"
        partner = places[1 - position][:2] if len(places) > 1 else None
        suspects.append(Suspect(node, step, kind, broken, leak, bits, partner))
    # Of two probes, the one on a lone register or input merely supplies a share.
    gates = [suspect for suspect in suspects if suspect.node >= subject.logic.sources]
    return gates or suspects


class _View:
    """Which variables of a witness each node of one probe's cone sees, as bits of an integer."""

    def __init__(self, subject: Subject, site: int, witness: Ints) -> None:
        self.subject, self.bits = subject, {it: 1 << k for k, it in enumerate(witness.tolist())}
        self.step, probe = divmod(site, len(subject.probes))
        self.root = int(subject.probes[probe])
        self.cone = np.sort(subject.logic.cones(np.array([self.root])).items)
        self.now, self.before = self._masks(self.step), self._masks(max(self.step - 1, 0))
        self.seen = self.now[self.root] | self.before[self.root] * subject.options.transitions

    def first_to_see(self, wanted: int) -> tuple[int, int, int, bool]:
        """A node, its step, what it sees, and whether that takes two cycles."""
        subject, both = self.subject, {it: self.now[it] | self.before[it] for it in self.now}
        choices = [(self.step, self.now, False), (self.step, both, True)]
        if self.step > subject.steps.start and subject.options.transitions:
            choices.insert(0, (self.step - 1, self.before, False))
        for step, masks, transition in choices:
            waived = subject.waived(step)
            for node, mask in masks.items():
                if mask & wanted == wanted and mask and not waived[node]:
                    return node, step, mask, transition
        return self.root, self.step, self.seen, False

    def sources_of(self, node: int, step: int) -> dict[int, tuple[int, int]]:
        """For each variable of the witness that a node sees, its source and step."""
        sources, found = self.subject.logic.supports(np.array([node])).items, {}
        for when in (max(step - 1, 0), step):
            variables = self.subject.variables.literals[when, sources] >> 1
            for source, variable in zip(sources.tolist(), variables.tolist(), strict=True):
                if variable in self.bits:
                    found[variable] = source, when
        return found

    def _masks(self, step: int) -> dict[int, int]:
        logic = self.subject.logic
        sources, gates = np.split(self.cone, [np.searchsorted(self.cone, logic.sources)])
        variables = (self.subject.variables.literals[step, sources] >> 1).tolist()
        masks = {
            node: self.bits.get(it, 0) for node, it in zip(sources.tolist(), variables, strict=True)
        }
        pins = logic.pins[gates - logic.sources].tolist()
        for node, inputs in zip(gates.tolist(), pins, strict=True):
            masks[node] = 0
            for child in inputs:
                masks[node] |= masks.get(child, 0)
        return masks


def _stage_of(subject: Subject, met: Suspect) -> list[Suspect]:
    """The newest registers of a non-uniform sharing, which is the stage that breaks it."""
    variables, witness = subject.variables, met.leak.witness
    stored = witness[witness >= len(variables.leaves)]
    newest = stored[variables.cycle[stored] == variables.cycle[stored].max(initial=0)]
    return [
        Suspect(int(variables.source[it]), met.step, met.kind, "uniformity", met.leak, met.observed)
        for it in newest[:2]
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
