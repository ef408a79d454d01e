"""Examine a life in the probe model that was asked for, and say what that model rests on."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from functools import partial

import numpy as np

from ...analysis.probing.findings import Leak, Method
from ...analysis.probing.probe_models import Reprobed, Reprober
from ...analysis.probing.probes import ProbedCircuit
from ...analysis.probing.procedure import Findings, examine
from ...analysis.probing.sets import Ints
from ...analysis.probing.views import ProbeModel
from ...netlists.coverage import Assumption, Coverage
from .binding import BoundLife
from .result import Suspect

Examiner = Callable[[BoundLife], Findings]

RELAXED_RESTS_ON = (
    "A cell is quiet while a stable input holds it shut, and does not glitch where its function is "
    "monotone; its delay tells nothing of a stable input; and no later step of the flow rebuilds "
    "these gates."
)
_PLAIN_RESTS_ON = "No wire glitches, which is not so in ordinary logic."
_MOST_ROUNDS = 6
_WAVEFORMS, _WAVEFORMS_FOR_A_REMEDY = 30_000, 3000
_LEAKS_OF_A_FIRST_LOOK = 3


def examine_in_model(
    robust: BoundLife, model: ProbeModel, examiner: Examiner, suspected: Sequence[Leak] = ()
) -> tuple[BoundLife, Findings]:
    """Probes that fail on the coarse view are made exact, until one fails on the exact view.

    ``suspected`` are leaks of the robust circuit, of which the earliest are made exact at once.
    """
    if model == "robust":
        return robust, examiner(robust)
    reprober = reprober_of(robust, model, _WAVEFORMS_FOR_A_REMEDY if suspected else _WAVEFORMS)
    reprober.refine(
        _places(robust.circuit, _earliest(suspected), np.arange(robust.circuit.logic.nodes))
    )
    for round_number in range(_MOST_ROUNDS):
        reprobed = reprober.circuit()
        bound = rebound(robust, reprobed)
        if not bound.circuit.standing.any():
            # No gate or register ever shows a secret, so there is nothing for this model to spare.
            return robust, examiner(robust)
        findings = examiner(bound)
        if _keep_exact_leaks(findings, reprobed):
            break
        alarmed = bool(findings.leaks) or any(it.telling.any() for it in findings.probing)
        if model == "plain":
            again = (alarmed or _undecided(findings)) and reprober.refine_all()
        else:
            # Most designs that fail do so on the exact view too, so the first round is kept small.
            first = round_number == 0 and bool(findings.leaks) and not suspected
            sites = _earliest(findings.leaks) if first else _doubtful(bound.circuit, findings)
            places = _places(bound.circuit, sites, reprobed.owner)
            again = alarmed and reprober.refine(places)
        if not again:
            break
    return bound, findings


def with_exact_probes(robust: BoundLife, model: ProbeModel) -> BoundLife:
    if model == "robust":
        return robust
    reprober = reprober_of(robust, model)
    reprober.refine_all()
    return rebound(robust, reprober.circuit())


def reprober_of(robust: BoundLife, model: ProbeModel, waveforms: int = _WAVEFORMS) -> Reprober:
    room = waveforms * max(robust.circuit.settings.budget.effort, 1)
    return Reprober(robust.circuit, model, robust.extracted.wires, robust.pilot_values, room)


def rebound(robust: BoundLife, reprobed: Reprobed) -> BoundLife:
    """The same life with other probes."""
    bound, old, number = copy(robust), robust.extracted, reprobed.number
    vars(bound).pop("modules", None)
    wires = np.zeros(len(reprobed.owner), np.bool_)
    wires[number[np.flatnonzero(old.wires)]] = True
    bound.circuit = reprobed.circuit
    bound.extracted = replace(
        old,
        logic=reprobed.circuit.logic,
        net=old.net[reprobed.owner],
        node=number[old.node],
        wires=wires,
        sinks=number[old.sinks],
    )
    return bound


def relaxed_remedy(
    bound: BoundLife, leaks: Sequence[Leak], suspects: Sequence[Suspect], examiner: Examiner
) -> str | None:
    """What to say of a life that fails in the robust model, and does not in the relaxed one.

    A faint leak shows only after all else was tried. So that such a long run is not made twice,
    only single probes up to its step are examined again.
    """
    if (
        not suspects
        or any(map(_needs_no_glitch, suspects))
        or bound.circuit.views.model != "robust"
    ):
        return None
    extent = ""
    if all(it.faint_after for it in leaks):
        last = min(it.sites[0] for it in leaks) // len(bound.circuit.probes)
        examiner = partial(_single_probes_up_to, last)
        extent = f" at first order up to cycle {bound.cycle_of(last)}"
    bound.circuit.forget()
    _, findings = examine_in_model(bound, "relaxed", examiner, leaks)
    if findings.leaks:
        return None
    caveat = ", though it leaves some probes undecided" * _undecided(findings)
    return (
        "That takes a glitch which stable inputs or monotone gates rule out: --probe-model relaxed "
        f"finds no leak{extent}{bound.life.in_mode}{caveat}. It rests on this: {RELAXED_RESTS_ON}"
    )


def model_notes(bound: BoundLife, findings: Findings) -> list[str]:
    circuit = bound.circuit
    sites = [site for leak in findings.leaks for site in leak.sites]
    views = (
        circuit.views.exact_view(it // len(circuit.probes), circuit.node_of(it)) for it in sites
    )
    if circuit.views.model == "robust" or all(it is not None for it in views):
        return []
    return [
        "The leaking cones were too many to be followed gate by gate, so the leak may take a "
        "glitch that a stable share or a monotone gate rules out. A higher --effort follows more."
    ]


def model_assumption(model: ProbeModel) -> Coverage:
    if model == "robust":
        return Coverage()
    message = RELAXED_RESTS_ON if model == "relaxed" else _PLAIN_RESTS_ON
    return Coverage((), (Assumption("probe-model", message),))


def _single_probes_up_to(step: int, bound: BoundLife) -> Findings:
    return examine(bound.circuit, 1, stop=step + 1)


def _keep_exact_leaks(findings: Findings, reprobed: Reprobed) -> bool:
    """If exact probes leak, forget the other leaks, which may be due to the coarse view."""

    def is_exact(leak: Leak) -> bool:
        return bool(reprobed.exact.flat[list(leak.sites)].all())

    if not any(map(is_exact, findings.leaks)):
        return False
    for examination in (*findings.completeness, *findings.probing):
        examination.leaks = list(filter(is_exact, examination.leaks))
        examination.leaking &= reprobed.exact
    findings.uniformity.exploited = list(filter(is_exact, findings.uniformity.exploited))
    return True


def _undecided(findings: Findings) -> bool:
    return any(it.tested < it.total for it in findings.probing)


def _needs_no_glitch(suspect: Suspect) -> bool:
    own_bits = all(it.net == suspect.signal.net for it in suspect.observed)
    return not suspect.other_probes and (suspect.kind == "value" or own_bits)


def _earliest(leaks: Sequence[Leak]) -> list[int]:
    ordered = sorted(leaks, key=lambda leak: (not leak.complete, max(leak.sites)))
    return [site for leak in ordered[:_LEAKS_OF_A_FIRST_LOOK] for site in leak.sites]


def _doubtful(circuit: ProbedCircuit, findings: Findings) -> list[int]:
    """The sites that leak, and then those that were not proved."""
    examinations = [*findings.completeness, *findings.probing]
    leaking = np.any([it.leaking for it in examinations], axis=0)
    unproved = np.max([it.by_site for it in findings.probing], axis=0) > Method.ENUMERATED
    if any(len(leak.sites) > 1 for leak in findings.leaks):
        unproved = circuit.standing
    sites = [site for leak in findings.leaks for site in leak.sites]
    return [*sites, *np.flatnonzero(leaking).tolist(), *np.flatnonzero(unproved).tolist()]


def _places(circuit: ProbedCircuit, sites: list[int], owner: Ints) -> list[tuple[int, int]]:
    """Each site's step, and its node in the robust circuit."""
    steps, probes = np.divmod(np.array(sites, np.int64), len(circuit.probes))
    return list(zip(steps.tolist(), owner[circuit.probes.nodes[probes]].tolist(), strict=True))
