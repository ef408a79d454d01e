"""From the findings of each mode to the four properties, each with a sentence of evidence."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ...analysis.probing.findings import Examination, Method
from ...analysis.probing.procedure import Findings
from ...analysis.probing.sets import Ints
from .binding import BoundLife
from .result import BiasedSharing, OrderSummary, Property

METHOD_WORDS = {
    Method.PROVED: "proved",
    Method.ENUMERATED: "enumerated",
    Method.ELIMINATED: "found complete",
    Method.SAMPLED: "G-tested",
    Method.UNDERPOWERED: "G-tested on too few simulations",
    Method.IN_PARTS: "too wide, so tested in parts",
    Method.UNTESTED: "beyond the effort",
}


def summarise_orders(modes: Sequence[Findings]) -> tuple[OrderSummary, ...]:
    summaries = []
    for order in sorted({it.order for findings in modes for it in findings.probing}):
        examinations = [it for findings in modes for it in findings.probing if it.order == order]
        methods = sum((Counter(it.methods) for it in examinations), Counter[Method]())
        efforts = [it.effort for it in examinations if it.effort]
        summaries.append(
            OrderSummary(
                order,
                any(it.leaks for it in examinations),
                {method: methods[method] for method in Method},
                min((it.traces for it in efforts), default=0),
                min((it.scenarios for it in efforts), default=0),
            )
        )
    return tuple(summaries)


def non_completeness(bound: BoundLife, modes: Sequence[Findings], decided: bool) -> Property:
    """``decided`` says that no probe is left open, which settles this property too."""
    for examination in modes[-1].completeness:
        if examination.leaks:
            if all(len(leak.witness) == 1 for leak in examination.leaks):
                what = "a secret is not masked at all"
            else:
                cones = _several(examination.order, "one cone reads", "cones together read")
                what = f"{cones} every share of a secret"
            return Property("fail", f"{what}, {_first_seen(bound, examination)}")
    examinations = [it for findings in modes for it in findings.completeness]
    tested, total = sum(it.tested for it in examinations), sum(it.total for it in examinations)
    highest = examinations[-1].order
    usual = {1: "no cone", 2: "no cone or pair of cones"}
    cones = usual.get(highest, f"no set of up to {highest} cones")
    if not decided and any(stream.stall for stream in bound.life.design.streams.values()):
        return Property("partial", "random stalls hide the sharings; set stall = 0 for this test")
    if not decided and (tested < total or not bound.whole):
        return Property(
            "partial", f"{cones} reads every share, in {tested:,} of {total:,} placements"
        )
    return Property("pass", f"{cones} reads every share of a secret, in {total:,} placements")


def uniformity(bound: BoundLife, modes: Sequence[Findings], decided: bool) -> Property:
    """A bias matters only where a probe can use it, so with all probes decided none is partial."""
    last = modes[-1].uniformity
    if last.exploited:
        stage = _stage_text(bound, last.exploited[0].witness)
        return Property("fail", f"{stage}, and a probe exploits that")
    if last.skewed:
        stage = _stage_text(bound, last.skewed[0])
        return Property("warn", f"{stage}; no probe was found to exploit that")
    sharings = sum(it.uniformity.sharings for it in modes)
    proved = sum(it.uniformity.proved_steps for it in modes)
    if not sharings and not proved:
        return Property("not-checked", "no sharing was found whose shares are kept apart")
    parts = [f"the registers are proved uniform in {_counted(proved, 'cycle')}"] * bool(proved)
    parts += [f"no bias in {_counted(sharings, 'sharing')}"] * bool(sharings)
    if not all(it.uniformity.whole for it in modes):
        parts.append("others were beyond the effort" + ", and no probe leaks" * decided)
        return Property("pass" if decided else "partial", "; ".join(parts))
    return Property("pass", "; ".join(parts))


def probing(bound: BoundLife, modes: Sequence[Findings], decided: bool) -> Property:
    last = modes[-1]
    for examination in sorted([*last.probing, *last.completeness], key=lambda it: it.order):
        if examination.leaks:
            probes = _several(examination.order, "one probe learns", "probes learn")
            return Property("fail", f"{probes} of a secret, {_first_seen(bound, examination)}")
    orders = summarise_orders(modes)
    words = dict(METHOD_WORDS)
    if simulations := [it.traces * it.fixed_values for it in orders if it.traces]:
        words[Method.SAMPLED] += f" on {min(simulations):,} simulations"
    counts = {method: sum(it.methods[method] for it in orders) for method in Method}
    parts = [f"{count:,} {words[method]}" for method, count in counts.items() if count]
    evidence = f"of {sum(counts.values()):,} placements, {', '.join(parts) or 'none'}"
    return Property("pass" if decided else "partial", evidence)


def biased_sharings(bound: BoundLife, findings: Findings) -> tuple[BiasedSharing, ...]:
    """The first sharing that is not uniform at each source line."""
    found, by_line = findings.uniformity, dict[str, BiasedSharing]()
    for members in [*(leak.witness for leak in found.exploited), *found.skewed]:
        sharing = _biased(bound, members)
        by_line.setdefault(sharing.source, sharing)
    return tuple(by_line.values())


def _biased(bound: BoundLife, members: Ints) -> BiasedSharing:
    variables = bound.circuit.variables
    members = members[np.argsort(-variables.step[members], kind="stable")]
    nodes = variables.source[members].tolist()
    source = bound.source_of(nodes[0])
    cycle = bound.cycle_of(variables.step[members[0]])
    return BiasedSharing(tuple(map(bound.net_name, nodes)), source, cycle)


def _stage_text(bound: BoundLife, members: Ints) -> str:
    sharing = _biased(bound, members)
    place = f" ({sharing.source})" if sharing.source else ""
    return f"the sharing in {sharing.nets[0]}{place} is not uniform in cycle {sharing.cycle}"


def _first_seen(bound: BoundLife, examination: Examination) -> str:
    step = min(max(leak.sites) for leak in examination.leaks) // len(bound.circuit.probes)
    return f"first in cycle {bound.cycle_of(step)}{bound.life.in_mode}"


def _several(order: int, one: str, more: str) -> str:
    return one if order == 1 else f"{ {2: 'two', 3: 'three'}.get(order, order) } {more}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
