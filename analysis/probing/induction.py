"""Prove probes harmless cycle by cycle, at a cost that follows the distinct cycles.

The *state* says how all that the future needs of a step is distributed. From it come the values
of the next step, whose history is then cut, and those of the step after. Probes are decided on
these two steps together, which is what a transition needs. A state that meets the same logic again
gives the same answers, so the rounds of a cipher are proved once.
"""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np

from .algebra import Algebra, ExhaustedError, Room, Value
from .cutting import State, cut, forget
from .dependence import Dependence
from .independence import is_harmless
from .memo import Memo, Proofs, digest_of
from .moments import Moment
from .pairs import Pairs
from .reach import beside_secrets, near_secrets
from .sets import Flags, Ints, Sets
from .unrolling import KNOWN, MASK, POWER_UP, Variables
from .updates import Update, Updates
from .views import View, Views

_COST_OF_A_FULL_PROOF = 1 / 32
_MOST_PAIRED_PROBES = 3000
_TERMS_PER_SOURCE = 16
_TERMS_OF_A_SMALL_CIRCUIT = 50_000
# Of the memory: for one step's algebras, for the gates' polynomials, and for the two memos.
_SHARE_OF_A_STEP, _SHARE_OF_THE_GATES = 0.5, 0.25
_SHARE_OF_OLD_STEPS, _SHARE_OF_OLD_PAIRS = 0.2, 0.05

_Seen = list[frozenset[Value]]
"""By probe, the values that it sees."""


class _Task(NamedTuple):
    """What is asked of a step: its update, the name of its view, and the probes to be paired."""

    following: Update
    view: bytes
    paired: bytes | None


class _PairQuestion(NamedTuple):
    """A step after its cut. The last values of the ``state`` are those of these ``sources``."""

    state: State
    sources: tuple[int, ...]
    task: _Task


class Induction:
    """Ask for the steps in order. ``allowance`` is the work that may be spent, in terms handled.

    A step in which every probe that is ``standing`` is proved spares all other methods their work,
    and so counts for less. ``with_pairs`` asks for the pairs of those probes too. The algebras
    and the ``memo`` keep within ``memory`` bytes.
    """

    def __init__(
        self,
        variables: Variables,
        views: Views,
        allowance: float,
        standing: Flags | None = None,
        *,
        with_pairs: bool = False,
        memory: float = math.inf,
        memo: Memo | None = None,
    ) -> None:
        self._with_pairs, self._memory, self._memo = with_pairs, memory, memo or Memo()
        self._memo.turn_to(variables.logic)
        self.out_of_memory = False
        self._standing, self._refund, self._exhausted = standing, 0.0, False
        self._capacity = _TERMS_OF_A_SMALL_CIRCUIT + _TERMS_PER_SOURCE * variables.logic.sources
        # A second probe may stand on a copy of a mask that never meets a share.
        needed = near_secrets(variables) if with_pairs else beside_secrets(variables, views)
        self._updates = Updates(variables, needed, self._memo.updates, memory * _SHARE_OF_THE_GATES)
        self._views, self._allowance = views, allowance
        self._state = State((), ())
        self._update = self._updates.of_step(POWER_UP)
        self._names_of_views: dict[int, bytes] = {}
        self._work = 0
        self.proofs: list[Proofs] = []
        self._steps, self._steered = variables.steps, False
        # A public value that arrives in shares is among the masks that are not plain.
        taint, plain = variables.leaves.taint, variables.leaves.plain
        self._has_public_bits = bool(((taint == KNOWN) | (taint == MASK) & ~plain).any())

    @property
    def work(self) -> int:
        return self._work + self._updates.work

    @property
    def _has_effort_left(self) -> bool:
        return not self._exhausted and self.work - self._refund <= self._allowance

    @property
    def distinct_steps(self) -> int:
        return len(set(self.proofs))

    @property
    def out_of_effort(self) -> bool:
        """Whether more effort would take the proof further."""
        return not (self._has_effort_left or self._exhausted)

    def is_steered(self) -> bool:
        """Whether public bits may decide what the design does with the shares, in any step."""
        if not self._has_public_bits:
            return False
        if self._steered or self._updates.last < self._steps - 1:
            return True
        limit = self._updates.work + self._allowance
        return any(
            self._updates.work > limit or self._updates.of_step(step).steered
            for step in range(len(self.proofs), self._steps)
        )

    def of_step(self, step: int) -> Proofs | None:
        """None where the effort is spent, or an earlier step could not be followed."""
        while len(self.proofs) <= min(step, self._updates.last) and self._advance():
            pass
        return self.proofs[step] if step < len(self.proofs) else None

    def _advance(self) -> bool:
        step = len(self.proofs)
        if not self._has_effort_left:
            return False
        following = self._updates.of_step(step)
        self._steered |= following.steered
        wanted = np.flatnonzero(self._standing[step]) if self._standing is not None else None
        paired = wanted if self._with_pairs else None
        task = _Task(
            following, self._name_of_view(step), None if paired is None else paired.tobytes()
        )
        question = self._state, self._update, task
        if (answer := self._memo.steps.get(question)) is None:
            work, room = self._work, Room(self._memory * _SHARE_OF_A_STEP)
            try:
                with _without_cycle_collection():
                    answer = self._answer(task, self._views.of_step(step), paired, room)
            except ExhaustedError:
                self._exhausted = True
                return False
            finally:
                self.out_of_memory |= room.left < 0
            if answer[1].harmless[slice(None) if wanted is None else wanted].all():
                self._refund += (self._work - work) * (1 - _COST_OF_A_FULL_PROOF)
            # Another mode may have the effort to do better.
            if self._has_effort_left:
                self._memo.steps.add(
                    question, answer, answer[0], self._memory * _SHARE_OF_OLD_STEPS
                )
        self._state, self._update = answer[0], following
        self.proofs.append(answer[1])
        return True

    def _name_of_view(self, step: int) -> bytes:
        if (pattern := int(self._views.pattern[step])) not in self._names_of_views:
            now, before = self._views.of_step(step)
            self._names_of_views[pattern] = digest_of(
                now.start, now.items, before.start, before.items
            )
        return self._names_of_views[pattern]

    def _answer(
        self, task: _Task, view: View, paired: Ints | None, room: Room
    ) -> tuple[State, Proofs]:
        algebra, following = Algebra(self._state.terms, self._capacity, room), task.following
        uncut = Moment.of(algebra, self._update, self._state.values, following)
        after_cut = uncut.rewritten(algebra, cut(algebra, uncut.everything))
        # Without the registers that only a probe reads, more masks may be free.
        state = forget(algebra, cut(algebra, after_cut.needed))
        forgotten = forget(algebra, after_cut.everything)
        moment = after_cut.rewritten(self._algebra_of(forgotten, algebra), forgotten.values)

        seen, one_step_only = moment.seen(following, view, np.arange(len(view.now)))
        harmless = self._decide(moment.algebra, seen)
        uniform = not moment.algebra.nonlinear_masks(moment.values.values())
        with suppress(ExhaustedError):
            # A cut renames, which can hide that one bit follows from the others that a probe sees.
            if len(probes := np.flatnonzero(~harmless)):
                harmless[probes] = self._decide(algebra, uncut.seen(following, view, probes)[0])
            # A probe that sees one step only, as after a wiped register, may need a later cut.
            for group in (one_step_only, ~one_step_only):
                if len(probes := np.flatnonzero(group & ~harmless)):
                    doubtful = [seen[it] for it in probes]
                    harmless[probes] = self._decide_after_cut(moment.algebra, doubtful)
        pairs, failed = None, list[int]()
        if paired is not None and harmless[paired].all():
            # Steps with other histories often come out of the cut alike.
            question = _PairQuestion(forgotten, tuple(moment.values), task)
            if (pairs := self._memo.pairs.get(question)) is None:
                widest = paired[_largest([seen[it] for it in paired])]
                with suppress(ExhaustedError):
                    pairs, failed = self._decide_pairs(
                        question, moment.algebra, seen, uncut, view, widest
                    )
        self._count(algebra)
        self._count(moment.algebra)
        # This work is not counted, so that it ends no proof. The attempts that failed took more.
        unproved = [[it] for it in np.flatnonzero(~harmless).tolist()] + [failed] * bool(failed)
        return state, Proofs(harmless, uniform, pairs, _telling(moment.algebra, seen, unproved))

    def _decide_pairs(
        self,
        question: _PairQuestion,
        algebra: Algebra,
        seen: _Seen,
        uncut: Moment,
        view: View,
        probes: Ints,
    ) -> tuple[int | None, list[int]]:
        """How many pairs these probes have, if all are proved, or else the first that is not."""
        if len(probes) > _MOST_PAIRED_PROBES:
            return None, []
        after_cut, count = Pairs(algebra, [seen[it] for it in probes]), math.comb(len(probes), 2)
        if not len(left := after_cut.unproved(after_cut.distinct())):
            # Only a proof that needs nothing from before the cut holds for other histories.
            self._memo.pairs.add(
                question, count, question.state, self._memory * _SHARE_OF_OLD_PAIRS
            )
            return count, []
        before_cut = Pairs(uncut.algebra, uncut.seen(question.task.following, view, probes)[0])
        ways = (uncut.algebra, before_cut), (algebra, after_cut)
        for pair in before_cut.unproved(left).tolist():
            if not any(self._decide(it, [pairs.meeting(*pair)])[0] for it, pairs in ways):
                # A leak is likely, and the other methods will find it sooner.
                self._with_pairs = False
                return None, probes[pair].tolist()
        return count, []

    def _algebra_of(self, state: State, old: Algebra) -> Algebra:
        self._count(old)
        return Algebra(state.terms, self._capacity, old.room)

    def _decide(self, algebra: Algebra, seen: _Seen) -> Flags:
        answers = {}
        for values in dict.fromkeys(seen):
            answers[values] = self._has_effort_left and is_harmless(algebra, values)
            self._count(algebra)
        return np.array([answers[values] for values in seen], np.bool_)

    def _decide_after_cut(self, algebra: Algebra, seen: _Seen) -> Flags:
        old = sorted(frozenset().union(*seen), key=sorted)
        nonlinear = len(algebra.nonlinear_masks(old))
        state = forget(algebra, cut(algebra, old))
        algebra, new = self._algebra_of(state, algebra), state.values
        if len(algebra.nonlinear_masks(new)) == nonlinear:
            return np.zeros(len(seen), np.bool_)
        renamed = dict(zip(old, new, strict=True))
        return self._decide(algebra, [frozenset(map(renamed.__getitem__, it)) for it in seen])

    def _count(self, algebra: Algebra) -> None:
        self._work, algebra.work = self._work + algebra.work, 0


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Python's collector would walk the many small sets again and again, and double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _telling(algebra: Algebra, seen: _Seen, placements: list[list[int]]) -> list[list[int]]:
    dependence, telling = Dependence(algebra), []
    with suppress(ExhaustedError):
        for probes in placements:
            if dependence.is_shown([value for it in probes for value in seen[it]]):
                telling.append(probes)
    return telling


def _largest(seen: _Seen) -> Flags:
    """Which probes see something, and not just part of what another sees."""
    numbers: dict[Value, int] = {}
    sets = Sets.of([numbers.setdefault(it, len(numbers)) for it in values] for values in seen)
    return sets.largest()
