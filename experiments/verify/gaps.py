"""What a verification left open, by cycle and module, and what it took as given."""

from dataclasses import replace

import numpy as np

from ...analysis.probing.budget import memory_to_follow
from ...analysis.probing.findings import Examination, Method
from ...analysis.probing.procedure import Findings
from ...analysis.probing.sampling import DETECTABLE_BIAS, ENOUGH_TRACES
from ...analysis.probing.sets import Flags
from ...analysis.probing.survey import SURVEY_TRACES
from ...netlists.coverage import Assumption, Coverage, Gap, spans_of
from ...simulator.testbench.design import Design
from .binding import BoundLife
from .generator_advice import generator_advice
from .memory import memory_option, room_for_tables
from .options import VerifyOptions
from .rams import stray_access_gaps


def probing_coverage(bound: BoundLife, findings: Findings, options: VerifyOptions) -> Coverage:
    """Of one mode."""
    gaps = [gap for it in findings.probing for gap in _undecided(bound, it, options)]
    gaps += _not_followed(bound)
    if gaps and findings.leaks:
        cycles = spans_of(c for gap in gaps for a, b in gap.cycles for c in range(a, b + 1))
        message = "The search was cut short once a leak was found."
        gaps = [Gap("stopped", message, "Mend the leak, and run again.", cycles)]
    sampled = [it for it in findings.probing if it.counted[Method.SAMPLED]]
    if not findings.leaks:
        gaps += [_few_public_values(bound, it) for it in sampled if findings.steered]
        if findings.proof_lacked:
            gaps = [_with_a_longer_proof(gap, findings.proof_lacked, options) for gap in gaps]
        if gaps and (advice := generator_advice(bound)):
            gaps = [replace(gap, remedy=f"{advice} {gap.remedy}") for gap in gaps]
        gaps += [_unconfirmed_leak(bound, it) for it in sampled if it.telling.any()]
        gaps += [gap for it in sampled for gap in _too_many_traces(bound, it, options)]
        gaps += _handshakes(bound) + stray_access_gaps(bound) + bound.generator_gaps
    return Coverage(tuple(gaps), tuple(map(_sampling_assumption, sampled)))


def following_coverage(bound: BoundLife) -> Coverage:
    """Where the circuit that was followed is not all of the life."""
    gaps = _not_followed(bound) + _handshakes(bound) + stray_access_gaps(bound)
    return Coverage((*gaps, *bound.generator_gaps))


def model_coverage(design: Design, order: int, options: VerifyOptions) -> Coverage:
    """What follows from the options, whatever the run found."""
    gaps, assumptions = [], []
    if design.order > order:
        message = f"The design claims order {design.order}, and verify tested order {order}."
        gaps.append(Gap("order", message, f"Use --order {design.order}."))
    if not options.transitions:
        assumptions.append(Assumption("model", "A probe sees one cycle only, and no transition."))
    if order > 1 and options.distance is not None:
        message = f"Probes stand at most {options.distance} cycles apart."
        assumptions.append(Assumption("distance", message))
    return Coverage(tuple(gaps), tuple(assumptions))


def clocking_assumption(bound: BoundLife) -> Coverage:
    """Only for a design with latches, gated clocks or asynchronous resets."""
    logic = bound.robust_logic
    if not (len(logic.upcoming) or len(logic.latches) or len(logic.always_through.items)):
        return Coverage()
    message = (
        "No glitch or race on a clock, an enable or an asynchronous reset changes a stored bit."
    )
    return Coverage((), (Assumption("clocking", message),))


def _undecided(bound: BoundLife, examination: Examination, options: VerifyOptions) -> list[Gap]:
    what = "probes" if examination.order == 1 else f"placements of {examination.order} probes"
    more_effort = f"Use --effort {4 * options.effort:g} or more"
    nearer = ", or a --distance" * (examination.order > 1 and options.distance is None)
    if examination.whole_within is not None:
        nearer = f", or --distance {examination.whole_within}"
    enough = f"Use --traces {ENOUGH_TRACES}." if options.traces else f"{more_effort}."
    texts = {
        Method.UNTESTED: ("effort", "were beyond the effort", f"{more_effort}{nearer}."),
        Method.UNDERPOWERED: (
            "test-power",
            f"were sampled too little to show a bias of {DETECTABLE_BIAS:g}",
            enough,
        ),
        Method.IN_PARTS: (
            "wide-cone",
            "could not be proved, and see too many bits to be sampled whole",
            "Verify these modules by themselves, or refresh their inputs with fresh masks.",
        ),
    }
    return [
        _gap(
            bound,
            kind,
            f"{examination.methods[method]:,} {what} {cause}{bound.life.in_mode}.",
            remedy,
            examination.by_site == method,
        )
        for method, (kind, cause, remedy) in texts.items()
        if examination.methods[method]
    ]


def _not_followed(bound: BoundLife) -> list[Gap]:
    if bound.whole:
        return []
    circuit, cycles = bound.circuit, bound.life.cycles
    needed = memory_option(memory_to_follow(bound.robust_logic, cycles), bound.netlist)
    span = bound.cycle_of(circuit.variables.steps), bound.cycle_of(cycles - 1)
    message = f"The last cycles{bound.life.in_mode} did not fit in memory, and got no probes."
    return [Gap("memory", message, f"Use --memory {needed}.", (span,))]


def _too_many_traces(
    bound: BoundLife, examination: Examination, options: VerifyOptions
) -> list[Gap]:
    assert examination.effort is not None
    traces = examination.effort.traces
    if traces >= (options.traces or 0):
        return []
    assert options.traces is not None
    tables: float = room_for_tables(options.memory, bound.netlist)
    tables += bound.circuit.settings.budget.memory * (options.traces / traces - 1)
    message = f"Only {traces:,} of the {options.traces:,} traces of a G-test fitted in memory."
    remedy = f"Use --memory {memory_option(1.01 * tables, bound.netlist)}."
    return [_gap(bound, "memory", message, remedy, examination.by_site == Method.SAMPLED)]


def _with_a_longer_proof(gap: Gap, lacked: str, options: VerifyOptions) -> Gap:
    # A gap of effort asks for more of that already.
    if gap.kind not in {"wide-cone", "public-values", "effort"} - {lacked}:
        return gap
    more = f"{4 * options.effort:g}" if lacked == "effort" else 4 * options.memory
    advice = f"The proof ran out of {lacked}, so try --{lacked} {more} first."
    return replace(gap, remedy=f"{advice} {gap.remedy}")


def _few_public_values(bound: BoundLife, examination: Examination) -> Gap:
    return _gap(
        bound,
        "public-values",
        "A public input or an unshared key steers what happens to the shares, and the sampled "
        "probes saw only a few of its values.",
        "Give that input a fixed value, and its other values of interest as choices.",
        examination.by_site == Method.SAMPLED,
    )


def _unconfirmed_leak(bound: BoundLife, examination: Examination) -> Gap:
    node = bound.circuit.node_of(np.flatnonzero(examination.telling)[0])
    source = bound.source_of(node)
    first = bound.net_name(node) + f" ({source})" * bool(source)
    what = "probes" if examination.order == 1 else "pairs of probes"
    return _gap(
        bound,
        "unconfirmed-leak",
        f"The proof found {what} that would leak for some inner values{bound.life.in_mode}, first "
        f"at {first}. Sampling did not show it: the leak may be faint, or need a rare input such "
        "as a long carry.",
        "Refresh the sharings that meet there. To see the leak first, list the inputs that you "
        "suspect under fixed, or raise --effort.",
        examination.telling,
    )


def _handshakes(bound: BoundLife) -> list[Gap]:
    if not bound.handshakes_vary:
        return []
    message = (
        "The stimulus reacts to signals that the inputs' values may change. The proofs follow only "
        "the course that it took in 512 random traces."
    )
    remedy = "Give the inputs that decide the handshake a fixed value, and others as choices."
    return [Gap("handshake", message, remedy)]


def _sampling_assumption(examination: Examination) -> Assumption:
    assert examination.effort is not None
    values, surveyed = examination.effort.scenarios, examination.effort.surveyed
    survey = f" Large biases were sought with {surveyed:,} more, on {SURVEY_TRACES:,} traces each."
    return Assumption(
        "sampling",
        f"At order {examination.order}, a sampled probe is taken as harmless if no XOR of its bits "
        f"is 1 more often, by {DETECTABLE_BIAS:g} or more, for random secrets than for fixed ones, "
        f"or the reverse, with {values} set{'s' * (values > 1)} of fixed values."
        + (survey if surveyed else ""),
    )


def _gap(bound: BoundLife, kind: str, message: str, remedy: str, sites: Flags) -> Gap:
    """``sites`` is by step and probe."""
    cycles = spans_of(map(bound.cycle_of, np.flatnonzero(sites.any(axis=1)).tolist()))
    names, module = bound.modules
    modules = tuple(names[it] for it in np.unique(module[sites.any(axis=0)]))
    return Gap(kind, message, remedy, cycles, modules)
