"""The order in which the methods are tried on a circuit. ``examine`` is the way in."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from .combinations import Combinations
from .examination import EFFORT_AFTER_A_FAILURE, check_completeness, check_probes
from .faint import check_faint_leaks
from .findings import Examination, Leak, Method
from .induction import Induction
from .memo import Memo
from .placements import Placements, listed
from .probes import ProbedCircuit
from .sets import Flags, Ints
from .sharings import Sharings
from .single_wires import check_single_wires
from .uniformity import Uniformity, check_uniformity

_STEPS_OF_A_FIRST_LOOK = 4
_STEPS_AFTER_A_FAILURE = 8
_EFFORT_AFTER_A_GAP = 0.25


@dataclass
class Findings:
    """The examinations are listed by order. A higher order is skipped once a lower one fails.

    ``completeness`` is without transitions. ``steered`` says that public values may decide what
    the circuit does with the shares, and ``distinct_steps`` how many steps needed their own proof.
    ``proof_lacked`` names what would have taken the proof further.
    """

    completeness: list[Examination] = field(default_factory=list)
    probing: list[Examination] = field(default_factory=list)
    uniformity: Uniformity = field(default_factory=Uniformity)
    steered: bool = False
    distinct_steps: int = 0
    proof_lacked: Literal["effort", "memory"] | None = None

    @property
    def leaks(self) -> list[Leak]:
        """Those of the lowest order that has any."""
        found = [leak for it in (*self.completeness, *self.probing) for leak in it.leaks]
        lowest = min((len(leak.sites) for leak in found), default=1)
        return [leak for leak in found if len(leak.sites) == lowest]


def examine(
    circuit: ProbedCircuit,
    order: int,
    distance: int | None = None,
    memo: Memo | None = None,
    stop: int | None = None,
) -> Findings:
    """Decide every placement of up to ``order`` probes at most ``distance`` steps apart.

    The modes of one design may share a ``memo``. Single probes from step ``stop`` on are left out.
    """
    budget, standing = circuit.settings.budget, circuit.standing
    induction = induction_of(circuit, with_pairs=order > 1, memo=memo)
    steps = np.flatnonzero(standing.any(axis=1))
    stop = stop or len(standing)

    # Most broken designs fail at once, and those are the ones on which a proof wastes most time.
    proved = np.zeros_like(standing)
    completeness = _complete_singles(circuit, proved, int(steps[0]) + _STEPS_OF_A_FIRST_LOOK)
    if not completeness.leaks:
        proved = prove_singles(circuit, induction)
        completeness = _complete_singles(circuit, proved, stop)
    if completeness.leaks:
        budget = budget.scaled(EFFORT_AFTER_A_FAILURE)
        stop = completeness.leaks[0].sites[0] // len(circuit.probes) + _STEPS_AFTER_A_FAILURE + 1

    singles, sites = _outline(standing, proved, stop)
    chunks = listed(circuit, sites, transitions=circuit.settings.transitions)
    check_probes(circuit, chunks, singles, budget)
    findings = Findings([completeness], [singles])
    if not completeness.leaks:
        check_single_wires(circuit, singles)
        check_faint_leaks(circuit, singles)
    if order > 1 and not completeness.leaks:
        _examine_combinations(circuit, induction, order, distance, findings)

    leaks = findings.leaks
    if not leaks:
        for examination in findings.probing:
            _mark_telling(induction, examination)
    doubtful, shown_uniform = _steps_for_uniformity(induction, steps[steps < stop], singles)
    budget = budget.scaled(EFFORT_AFTER_A_FAILURE) if leaks else budget
    findings.uniformity = check_uniformity(circuit, doubtful, Sharings(circuit), leaks, budget)
    findings.uniformity.proved_steps = shown_uniform
    findings.steered = not leaks and induction.is_steered()
    findings.distinct_steps = induction.distinct_steps
    if induction.out_of_effort or induction.out_of_memory:
        findings.proof_lacked = "memory" if induction.out_of_memory else "effort"
    return findings


def induction_of(
    circuit: ProbedCircuit, *, with_pairs: bool = False, memo: Memo | None = None
) -> Induction:
    budget = circuit.settings.budget
    return Induction(
        circuit.variables,
        circuit.views,
        budget.induction,
        circuit.standing,
        with_pairs=with_pairs,
        memory=budget.memory,
        memo=memo,
    )


def prove_singles(circuit: ProbedCircuit, induction: Induction) -> Flags:
    """By step and probe, whether the induction proves it."""
    proved = np.zeros_like(circuit.standing)
    circuit.workers.start("Proving cycle by cycle", len(proved))
    for step in range(len(proved)):
        if (proofs := induction.of_step(step)) is None:
            break
        proved[step] = proofs.harmless
        circuit.workers.advance()
    return proved


def _outline(standing: Flags, proved: Flags, stop: int) -> tuple[Examination, Ints]:
    """An examination of single probes, and the sites before step ``stop`` that it has to decide."""
    examination = Examination.of(1, int(standing.sum()), standing)
    examination.counted[Method.PROVED] = int((standing & proved).sum())
    sites = np.flatnonzero(standing & ~proved)
    wanted = sites < stop * standing.shape[1]
    examination.leave_out(sites[~wanted])
    return examination, sites[wanted, None]


def _complete_singles(circuit: ProbedCircuit, proved: Flags, stop: int) -> Examination:
    examination, sites = _outline(circuit.standing, proved, stop)
    check_completeness(circuit, listed(circuit, sites, transitions=False), examination)
    return examination


def _examine_combinations(
    circuit: ProbedCircuit,
    induction: Induction,
    highest: int,
    distance: int | None,
    findings: Findings,
) -> None:
    """Order by order from 2 on, up to the first that leaks."""
    budget, harmless = circuit.settings.budget, circuit.standing.copy()

    def outline(transitions: bool) -> tuple[Examination, Iterator[Placements]]:
        rest = Combinations(
            circuit,
            order,
            distance,
            budget.combinations,
            transitions=transitions,
            harmless=harmless,
            settled=settled,
        )
        examination = Examination.of(order, within_a_step + rest.total, circuit.standing)
        examination.counted[Method.PROVED] = within_a_step
        return examination, rest.chunks(examination)

    for order in range(2, highest + 1):
        lower = findings.probing[-1]
        harmless &= (lower.by_site <= Method.ENUMERATED) & ~lower.leaking
        if order == 2:
            settled, within_a_step = _proved_pairs(circuit, induction)
        else:
            settled, within_a_step = np.zeros_like(settled), 0
            # An order can no longer pass once a lower one was cut short, but it may still fail.
            budget = budget.scaled(_EFFORT_AFTER_A_GAP if lower.methods[Method.UNTESTED] else 1)
        examination, chunks = outline(transitions=False)
        check_completeness(circuit, chunks, examination)
        findings.completeness.append(examination)
        if not lower.leaks:
            if examination.leaks:
                budget = budget.scaled(EFFORT_AFTER_A_FAILURE)
            examination, chunks = outline(circuit.settings.transitions)
            check_probes(circuit, chunks, examination, budget)
            findings.probing.append(examination)
        if findings.leaks:
            return


def _mark_telling(induction: Induction, examination: Examination) -> None:
    """Only sampled ones. Where an exact method passed a telling probe, the cut had overstated."""
    sampled = examination.by_site == Method.SAMPLED
    for step, proofs in enumerate(induction.proofs):
        for probes in proofs.telling:
            if len(probes) == examination.order and sampled[step, probes].all():
                examination.telling[step, probes] = True


def _proved_pairs(circuit: ProbedCircuit, induction: Induction) -> tuple[Flags, int]:
    """The steps whose own pairs were all proved, and how many pairs those are."""
    counts = {step: it.pairs for step, it in enumerate(induction.proofs) if it.pairs is not None}
    return np.isin(np.arange(len(circuit.standing)), list(counts)), sum(counts.values())


def _steps_for_uniformity(
    induction: Induction, steps: Ints, singles: Examination
) -> tuple[list[int], int]:
    """The steps whose registers are worth a test, and how many were proved to be uniform.

    A step that repeats an earlier one, and in which every probe was proved, has nothing new.
    """
    proofs, seen, doubtful, uniform = induction.proofs, set(), [], 0
    for step in steps.tolist():
        # A step's proofs speak of the registers of the step before.
        following = proofs[step + 1] if step + 1 < len(proofs) else None
        all_proved = singles.by_site[step].max() <= Method.PROVED
        if following and following.uniform and all_proved:
            uniform += 1
        elif not (all_proved and following in seen):
            doubtful.append(step)
        seen.add(following)
    return doubtful, uniform
