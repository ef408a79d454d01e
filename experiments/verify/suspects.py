"""Name the causes of leaks by their nets, source lines and cycles."""

from dataclasses import replace

import numpy as np

from ...analysis.probing.causes import Cause, find_causes
from ...analysis.probing.logic import HIGH
from ...analysis.probing.procedure import Findings
from ...netlists.netlist import Netlist
from ...simulator.testbench.life import Life
from ...simulator.testbench.memories.instructions import InstructionTrace
from ..core.places import net_label
from .binding import BoundLife
from .result import ConeGraph, Signal, Suspect

_DRAWN_CONES = 2


def find_suspects(bound: BoundLife, findings: Findings) -> tuple[Suspect, ...]:
    """One suspect per source line: the earliest leak with its causes, then the other leaks."""

    def line_of(node: int) -> str:
        return bound.place_of(node)[1] or bound.net_name(node)

    causes = find_causes(bound.circuit, findings.leaks, findings.uniformity.exploited, line_of)
    drawn = [it for it in causes if it.role == "probe"][:_DRAWN_CONES]
    return tuple(_suspect(bound, it, drawn=any(it is other for other in drawn)) for it in causes)


def faintness_notes(findings: Findings) -> list[str]:
    traces = [it.faint_after for it in findings.leaks if it.faint_after]
    if not traces:
        return []
    return [
        f"The usual tests missed this leak, so it may be faint. It was confirmed on {min(traces):,}"
        " simulations of the probed bits without noise; leak and a measurement may need far more."
    ]


def with_instructions(
    suspects: tuple[Suspect, ...], life: Life, netlist: Netlist
) -> tuple[Suspect, ...]:
    """``netlist`` still has the RAMs, and so the program."""
    program = InstructionTrace(life, netlist)
    return tuple(replace(it, instruction=program.at(it.signal.cycle)) for it in suspects)


def _suspect(bound: BoundLife, cause: Cause, *, drawn: bool) -> Suspect:
    def signal(node: int, step: int) -> Signal:
        return Signal(bound.net_name(node), bound.source_of(node), bound.cycle_of(step))

    instance, location = bound.place_of(cause.node)
    return Suspect(
        signal=signal(cause.node, cause.step),
        instance=instance,
        location=location,
        kind=cause.kind,
        role=cause.role,
        broken=cause.broken,
        order=len(cause.leak.sites),
        score=cause.leak.score,
        complete=cause.leak.complete,
        observed=tuple(signal(*it) for it in cause.observed),
        other_probes=tuple(signal(*it) for it in cause.other_probes),
        cone=_cone(bound, cause) if drawn else None,
    )


def _cone(bound: BoundLife, cause: Cause) -> ConeGraph:
    logic, netlist = bound.circuit.logic, bound.netlist
    probed = [cause.node, *(node for node, _ in cause.other_probes)]
    edges, labels = [], {}
    for node in np.unique(logic.cones(np.array(probed)).items).tolist():
        labels[node] = net_label(bound.net_name(node))
        if node >= logic.sources:
            edges += [(it, node) for it in logic.pins[node - logic.sources].tolist() if it > HIGH]
            kind = netlist.type_of(netlist.driver[bound.extracted.net[node]]).name
            line = bound.place_of(node)[1].rpartition("/")[2]
            labels[node] = f"{labels[node]}\n{kind}, {line}" if node in probed else kind
    leaking = frozenset(node for node, _ in cause.observed)
    return ConeGraph(tuple(edges), labels, leaking, frozenset(probed))
