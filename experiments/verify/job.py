"""Test every property on each life of a bench."""

import numpy as np

from ...analysis.probing.findings import Method
from ...analysis.probing.memo import Memo
from ...analysis.probing.procedure import Findings, examine
from ...netlists.coverage import Coverage
from ...netlists.errors import NoVerdictError
from ...simulator.testbench.bench import Bench
from ...simulator.testbench.blindness import check_outputs_get_data, check_something_unwaived
from ...simulator.testbench.life import life_coverage, lives
from ..core.progress import Progress
from ..core.resources import Resources
from . import properties
from .binding import BoundLife
from .composition import BY_COMPOSITION, compose_modes, without_undecided
from .correctness import check_correctness
from .gaps import clocking_assumption, model_coverage, probing_coverage
from .generators import generator_assumptions
from .inputs import check_has_a_secret
from .memory import memory_notes
from .options import VerifyOptions, order_to_test
from .orders import check_within_reach
from .probe_models import Examiner, examine_in_model, model_assumption, model_notes, relaxed_remedy
from .rams import without_rams
from .result import ProbeMap, VerifyResult
from .suspects import faintness_notes, find_suspects, with_instructions


def verify(
    bench: Bench,
    options: VerifyOptions,
    progress: Progress,
    resources: Resources | None = None,
    *,
    may_refuse: bool = True,
) -> VerifyResult:
    """Go through the modes, up to the first that leaks.

    An order beyond reach is refused if it was asked for and ``may_refuse``. Otherwise it is tested
    as far as the effort goes, and the rest is a gap.

    Raises
    ------
    InputError
        If the design file names no secret, or the order is refused.
    NoVerdictError
        If the run is blind.
    """
    design = bench.design
    check_has_a_secret(design)
    order = order_to_test(options, design.order)
    check_outputs_get_data(bench)
    if design.waivers:
        check_something_unwaived(lives(bench))
    correctness = check_correctness(bench, options.seed, progress)
    probed = without_rams(bench, options.seed)
    composition = compose_modes(probed, order, options, progress)
    composed = composition is not None and composition.holds
    if may_refuse and options.order and not composed:
        check_within_reach(probed, order, options, progress)
    # Single probes are examined in any case, for the other properties and as a second opinion.
    bound, modes, of_probes = _examine_modes(
        probed, 1 if composed else order, options, progress, resources
    )
    if composed := composed and not modes[-1].leaks:
        of_probes = without_undecided(of_probes)
    findings = modes[-1]
    # A secret that changes no settled value can still leak by a glitch, so this comes after.
    if not (design.waivers or findings.leaks):
        check_something_unwaived(lives(bench))

    progress.start("Tracing leaks to their causes")
    decided = of_probes.complete
    unprotected = tuple(
        name for name, it in design.inputs.items() if it.role == "key" and not it.secret
    )
    notes = [
        f"The input {it} is a key that is not shared, so it is unprotected." for it in unprotected
    ]
    notes += faintness_notes(findings)
    notes += memory_notes(options.memory, probed.netlist)
    notes += [composition.statement] if composition and composed == composition.holds else []
    of_model = model_coverage(design, order, options) + clocking_assumption(bound)
    suspects = with_instructions(find_suspects(bound, findings), bound.life, bench.netlist)
    of_model += model_assumption(options.probe_model) + generator_assumptions(design)
    return VerifyResult(
        design=design.name,
        order=order,
        distance=options.distance,
        transitions=options.transitions,
        strict=options.strict or design.strict,
        mode=bound.life.mode,
        modes=len(modes),
        cycles=(bound.cycle_of(0), bound.cycle_of(bound.life.cycles - 1)),
        distinct_cycles=findings.distinct_steps,
        properties={
            "correctness": correctness,
            "non_completeness": properties.non_completeness(bound, modes, decided),
            "uniformity": properties.uniformity(bound, modes, decided),
            "probing": BY_COMPOSITION
            if composed and decided
            else properties.probing(bound, modes, decided),
        },
        orders=properties.summarise_orders(modes),
        suspects=suspects,
        composed_of=composition.gadgets if composition and composed else None,
        probe_model=options.probe_model,
        relaxed_remedy=relaxed_remedy(bound, findings.leaks, suspects, _examiner(order, options)),
        non_uniform=properties.biased_sharings(bound, findings),
        probe_map=_probe_map(bound, findings),
        unprotected=unprotected,
        waivers=design.waivers,
        notes=(*notes, *model_notes(bound, findings), *bench.notes, *bench.netlist.notes),
        coverage=life_coverage(bench) + of_probes + of_model,
    )


def _examine_modes(
    bench: Bench,
    order: int,
    options: VerifyOptions,
    progress: Progress,
    resources: Resources | None,
) -> tuple[BoundLife, list[Findings], Coverage]:
    """The findings of each mode. Last is the one with most to show, whose circuit alone is kept."""
    modes, coverage, examiner = lives(bench), Coverage(), _examiner(order, options)
    others: list[Findings] = []
    shown: tuple[BoundLife, Findings] | None = None
    for life in modes:
        progress.start("Following the secrets")
        bound = BoundLife(life, options, progress, len(modes), resources)
        if not bound.circuit.standing.any() and bound.whole:
            continue
        bound, findings = examine_in_model(bound, options.probe_model, examiner)
        coverage += probing_coverage(bound, findings, options)
        if shown is None or _interest(findings) > _interest(shown[1]):
            others, shown = others + ([shown[1]] if shown else []), (bound, findings)
        else:
            others.append(findings)
        if findings.leaks:
            break
    if shown is None:
        raise NoVerdictError(
            f"{bench.design.path}: no secret reaches any gate or register that no waiver covers; "
            "check the inputs' roles and cycles, the reset and the start signal"
        )
    return shown[0], [*others, shown[1]], coverage


def _examiner(order: int, options: VerifyOptions) -> Examiner:
    memo = Memo()
    return lambda bound: examine(bound.circuit, order, options.distance, memo)


def _interest(findings: Findings) -> tuple[bool, bool]:
    return bool(findings.leaks), bool(findings.uniformity.skewed)


def _probe_map(bound: BoundLife, findings: Findings) -> ProbeMap:
    worst = np.max([it.by_site for it in findings.probing], axis=0)
    leaking = np.any([it.leaking for it in (*findings.completeness, *findings.probing)], axis=0)
    names, module = bound.modules

    def counted(sites: np.ndarray) -> np.ndarray:
        return np.stack([np.bincount(module[it], minlength=len(names)) for it in sites], axis=1)

    return ProbeMap(
        tuple(names),
        bound.cycle_of(0),
        proved=counted((worst >= Method.PROVED) & (worst <= Method.ENUMERATED) & ~leaking),
        sampled=counted((worst == Method.SAMPLED) & ~leaking),
        open=counted((worst > Method.SAMPLED) & ~leaking),
        leaking=counted(leaking),
    )
