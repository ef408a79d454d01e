"""A circuit with its probes: where they stand, what they see, and samples of that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from . import linear
from .budget import Budget
from .logic import Logic
from .protocols import TRACES_PER_VECTOR, Group, Sampler, Workers
from .sets import Flags, Ints, Sets, Words
from .shrinking import Dependencies
from .unrolling import KNOWN, MASK, SECRET, Variables
from .views import Views

FALSE_ALARM = 2e-5
"""The chance that a sound design fails a run, over all of its sampled tests."""

_TWIN_SEED = (2,)
_TWIN_CALLS_BEFORE_KEEPING = 8


@dataclass(frozen=True, eq=False)
class Probes:
    """The ``nodes`` that get a probe in some step.

    Steps with the same waivers have the same ``pattern``. ``active[pattern, probe]`` says whether a
    probe stands, and ``waived[pattern, node]`` whether a waiver covers a node.
    """

    nodes: Ints
    pattern: Ints
    active: Flags
    waived: Flags

    @classmethod
    def at_ends_of_cones(
        cls, logic: Logic, wires: Flags, sinks: Ints, pattern: Ints, waived: Flags
    ) -> "Probes":
        """A probe sees all that one inside its cone would, so only the ends of cones get one.

        ``wires`` marks the nodes that may be probed, and ``sinks`` lists those that a storage cell
        or an output port reads. A cone also ends before a waived node.
        """
        ends = wires & ~waived
        for row in ends:
            read = logic.pins[row[logic.sources :]]
            row[np.setdiff1d(read[read >= 0], sinks)] = False
        nodes = np.flatnonzero(ends.any(axis=0))
        return cls(nodes, pattern, ends[:, nodes], waived)

    def __len__(self) -> int:
        return len(self.nodes)


@dataclass(frozen=True)
class Settings:
    """``traces`` fixes the number of simulations in each G-test.

    ``idealised`` says that some masks are assumed, so that a proof may not hold for the samples.
    ``combined`` says that probes will be tested together.
    """

    budget: Budget
    transitions: bool = True
    traces: int | None = None
    seed: int = 0
    false_alarm: float = FALSE_ALARM
    idealised: bool = False
    combined: bool = False


class ProbedCircuit:
    """Time is counted in *steps*, from the first cycle that is simulated.

    A *site* is a probe in a step, numbered ``step * len(probes) + probe``.
    """

    def __init__(
        self,
        variables: Variables,
        probes: Probes,
        sampler: Sampler,
        settings: Settings,
        workers: Workers | None = None,
        views: Views | None = None,
    ) -> None:
        self.variables, self.logic, self.probes = variables, variables.logic, probes
        self.sampler, self.settings, self.workers = sampler, settings, workers or Workers()
        self.views = views or Views(variables, probes.nodes, transitions=settings.transitions)
        self._twins: dict[int, tuple[Ints, linear.TwinRuns]] = {}
        self._twin_calls = Counter[int]()

    def __getstate__(self) -> dict[str, object]:
        """Another machine only draws samples."""
        kept = ("variables", "logic", "sampler", "settings")
        return {name: getattr(self, name) for name in kept} | {"workers": Workers()}

    @cached_property
    def dependencies(self) -> Dependencies:
        length = self.settings.budget.list_length(len(self.variables))
        return Dependencies.of(self.variables, length)

    @cached_property
    def standing(self) -> Flags:
        """By step and probe, whether it stands. None does before one could see a secret.

        But a mask that is seen earlier may help another probe, if they are combined.
        """
        standing = self.probes.active[self.probes.pattern]
        first = self._first_step_to_show(SECRET)
        if self.settings.combined and first < len(standing):
            first = self._first_step_to_show(SECRET | MASK)
        standing[:first] = False
        return standing

    def step_of(self, sites: Ints) -> Ints:
        return sites // len(self.probes)

    def node_of(self, site: int) -> int:
        return int(self.probes.nodes[site % len(self.probes)])

    def waived(self, step: int) -> Flags:
        """By node, whether a waiver covers it in this step."""
        return self.probes.waived[self.probes.pattern[step]]

    def sites(self, step: int) -> Ints:
        return step * len(self.probes) + np.flatnonzero(self.standing[step])

    def observe(self, sites: Ints, *, transitions: bool) -> Sets:
        """The variables that each site sees, without those that are constant or known."""
        steps, probes = np.divmod(sites, len(self.probes))
        patterns = self.views.pattern[steps]
        groups = [np.flatnonzero(patterns == it) for it in np.unique(patterns)]
        seen = Sets.chain([self._observe(steps[it], probes[it], transitions) for it in groups])
        return seen.take(np.argsort(np.concatenate(groups))) if len(groups) > 1 else seen

    def sample(self, variables: Ints, traces: int, group: Group) -> Words:
        """The values of variables, one row each."""
        known = self.variables
        simulated = self.logic.simulated[known.source]
        if not simulated[variables].all():
            given = known.ancestors(variables, simulated)
            given = given[simulated[given]]
            return known.evaluate(variables, given, self.sample(given, traces, group))
        steps, sources = known.step[variables], known.source[variables]
        rows = self.sampler.values(steps, sources, traces, group)
        rows ^= -(known.literals[steps, sources, None] & 1).astype(np.uint64)
        return rows

    def twin_runs(self, sets: Sets) -> tuple[linear.TwinRuns, Sets, Ints]:
        """Runs for a search in these sets, the sets as rows of them, and each row's variable."""
        variables, rows = sets.renumbered()
        vectors = -(-linear.traces_for(int(sets.sizes.max(initial=0))) // TRACES_PER_VECTOR)
        traces = vectors * TRACES_PER_VECTOR
        self._twin_calls[traces] += 1
        # Each call simulates from the first step on, so a long run keeps those of all variables.
        if self._twin_calls[traces] == _TWIN_CALLS_BEFORE_KEEPING:
            every = np.flatnonzero(self.variables.taint > KNOWN)
            kept = sum(len(it) * size for size, (it, _) in self._twins.items())
            if 2 * (kept + len(every) * traces) <= self.settings.budget.twin_bits:
                self._twins[traces] = every, self._twin_runs(every, traces)
        if traces not in self._twins:
            return self._twin_runs(variables, traces), rows, variables
        held, runs = self._twins[traces]
        return runs.take(np.searchsorted(held, variables)), rows, variables

    def forget(self) -> None:
        """Free the tables that are made again where they are needed."""
        self._twins.clear()
        self._twin_calls.clear()
        vars(self).pop("dependencies", None)

    def _twin_runs(self, variables: Ints, traces: int) -> linear.TwinRuns:
        groups = (Group(0, _TWIN_SEED, False, remask) for remask in (False, True))
        return linear.TwinRuns.of(*(self.sample(variables, traces, it) for it in groups))

    def _first_step_to_show(self, taint: int) -> int:
        variables = self.variables
        for step in range(variables.steps):
            active = self.probes.active[self.probes.pattern[step]]
            for view, when in zip(self.views.of_step(step), (step, step - 1), strict=True):
                seen = variables.literals[when, view.items[active[view.owners]]]
                if (variables.taint[seen >> 1] & taint).any():
                    return step
        return variables.steps

    def _observe(self, steps: Ints, probes: Ints, transitions: bool) -> Sets:
        view = self.views.of_step(int(steps[0]))
        moments: Sequence[tuple[Sets, Ints]] = [(view.now, steps), (view.before, steps - 1)]
        families = []
        for sources, when in moments[: 1 + transitions]:
            own = sources.take(probes)
            seen = self._hidden[np.repeat(when.astype(np.int32), own.sizes), own.items]
            families.append(Sets(own.start, seen))
        if len(families) == 2 and np.array_equal(families[0].start, families[1].start):
            # A bit stays beside its predecessor, for the parts into which a wide set is cut.
            side_by_side = np.stack([it.items for it in families], axis=1).ravel()
            return Sets(2 * families[0].start, side_by_side).merged()
        return Sets.union(families)

    @cached_property
    def _hidden(self) -> NDArray[np.int32]:
        """By step and source, its variable, or -1 where an attacker knows the value anyway."""
        variable = self.variables.literals >> 1
        return np.where(self.variables.taint[variable] > KNOWN, variable, np.int32(-1))
