"""A design under verification: its variables, its probes, and samples of their values."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...analysis.probing import linear
from ...analysis.probing.sets import Flags, Ints, Sets, Words
from ...analysis.probing.shrinking import Dependencies
from ...analysis.probing.unrolling import KNOWN, SECRET, unroll
from ...netlists.errors import NoVerdictError
from ...simulator.stimulus import LANES, Stimulus
from ..bench import Bench
from ..parallel import ordered_map
from ..progress import Progress
from ..stimulus.batch import Batch
from .budget import Budget
from .extraction import extract
from .inputs import Replay, Stimuli
from .leaves import find_leaves, rows_driven
from .options import VerifyOptions

_LARGEST_BATCH = 32 * LANES
_BATCH_BYTES = 16 << 20
_PILOT, _TWIN, _OTHER_TWIN = range(1, 4)
_REACTION_COST = 200

Draw = Callable[[int, int], Batch]
"""Makes the batch that begins at some trace and has so many traces."""


class Subject:
    """Time is counted in *steps*, from the first cycle of reset. ``steps`` are those to probe.

    A *site* is a probe in a step, numbered ``step * len(probes) + probe``.
    """

    def __init__(self, bench: Bench, options: VerifyOptions, progress: Progress) -> None:
        self.bench, self.options, self.progress = bench, options, progress
        self.budget = Budget(options.effort, options.memory << 20)
        self.circuit = circuit = extract(bench.netlist, bench.clock)
        self.logic = logic = circuit.logic
        self.stimuli = Stimuli(bench, options.seed)
        if not self.stimuli.secret:
            raise bench.design.error(
                ("inputs",), 'verify needs a secret: an input with role = "data", or a shared key'
            )
        batch = self.stimuli.free([_PILOT], LANES)
        self.steps = range(batch.lead_in, batch.lead_in + batch.cycles)
        followed = min(self.steps.stop, self.budget.steps_to_follow(logic, self.steps.start))
        pilot = bench.simulator.values(batch.spanning(0, followed), circuit.net[: logic.sources])
        inputs = np.append([0, 1], circuit.node[bench.netlist.input_nets])
        leaves = find_leaves(self.stimuli, batch, inputs, pilot[:, inputs])
        self._replay = rows_driven(batch, pilot[:, inputs[2:]])
        self.variables = variables = unroll(logic, leaves, pilot)
        self.pilot_word = pilot[variables.cycle, variables.source, 0] ^ self._signs(slice(None))
        self.followed = range(self.steps.start, followed)
        self._place_probes()
        if not self.exposed.any() and followed == self.steps.stop:
            raise NoVerdictError(
                f"{bench.design.path}: no secret reaches any gate or register in the recorded "
                "cycles; check the inputs' roles and cycles, the reset and the start signal"
            )

    def cycle_of(self, step: int) -> int:
        return step - self.steps.start + self.bench.first_cycle

    @cached_property
    def dependencies(self) -> Dependencies:
        return Dependencies.of(self.variables, self.budget.list_length(len(self.variables)))

    @cached_property
    def exposed(self) -> Flags:
        """Per followed step, whether any source that something reads depends on a secret."""
        read = np.union1d(self.logic.pins, self.circuit.stored)
        read = read[(read >= 0) & (read < self.logic.sources)]
        literals = self.variables.literals[self.steps.start :, read]
        return (self.variables.taint[literals >> 1] & SECRET).any(axis=1)

    def waived(self, step: int) -> Flags:
        """Per node, whether a waiver covers it in this step."""
        return self._waived[self._pattern[step - self.steps.start]]

    def sites(self, steps: Sequence[int]) -> Ints:
        """The sites of these steps that no waiver covers."""
        probes = len(self.probes)
        found = [
            step * probes + np.flatnonzero(self._active[self._pattern[step - self.steps.start]])
            for step in steps
        ]
        return np.concatenate([np.zeros(0, np.int64), *found])

    def count_sites(self, steps: Sequence[int]) -> int:
        patterns = self._pattern[np.asarray(steps, np.int64) - self.steps.start]
        return int(self._active.sum(axis=1)[patterns].sum())

    def observe(self, sites: Ints, *, transitions: bool) -> Sets:
        """The variables that each site sees, without those that are constant or known."""
        step, probe = np.divmod(sites, len(self.probes))
        supports = self.supports.take(probe)
        steps = np.repeat(step.astype(np.int32), supports.sizes)
        seen = self._hidden[steps, supports.items]
        if not transitions:
            return Sets(supports.start, seen).merged()
        before = self._hidden[np.maximum(steps - 1, 0), supports.items]
        return Sets(2 * supports.start, np.stack([seen, before], axis=1).ravel()).merged()

    def sample(self, variables: Ints, traces: int, draw: Draw) -> Words:
        """The values of variables, one row each."""
        where = self.variables.cycle[variables], self.variables.source[variables]
        rows = self.sample_nodes(*where, traces, draw)
        rows ^= self._signs(variables)[:, None]
        return rows

    def sample_nodes(self, steps: Ints, nodes: Ints, traces: int, draw: Draw) -> Words:
        """The settled value of each node in its step."""
        rows = np.empty((len(nodes), traces // 64), np.uint64)
        if not len(nodes):
            return rows
        spans = []
        for part in _split_at_gap(steps):
            nets, column = np.unique(self.circuit.net[nodes[part]], return_inverse=True)
            first = int(steps[part].min())
            spans.append((part, first, int(steps[part].max()) + 1 - first, nets, column))
        bits = self.stimuli.plan.rows + max(count * len(nets) for _, _, count, nets, _ in spans)
        size = min(max(8 * _BATCH_BYTES // bits // LANES, 1) * LANES, _LARGEST_BATCH)

        def fill(trace: int) -> None:
            batch = draw(trace, min(size, traces - trace))
            words = slice(trace // 64, (trace + batch.traces) // 64)
            for part, first, count, nets, column in spans:
                stimulus: Stimulus = batch.spanning(first, count)
                if self._replay is not None:
                    stimulus = Replay(batch, self._replay, first, count)
                values = self.bench.simulator.values(stimulus, nets)
                rows[part, words] = values[steps[part] - first, column]

        for _ in ordered_map(fill, range(0, traces, size), self.options.threads):
            pass
        return rows

    def group_of(self, scenario: int, seed: Sequence[int], *, fixed: bool) -> Draw:
        """The traces of one group of a test."""
        values = self.stimuli.scenario(scenario)
        return lambda trace, count: self.stimuli.group(values, [*seed, fixed, trace], count, fixed)

    def twin_runs(self, sets: Sets) -> tuple[linear.TwinRuns, Sets, Ints]:
        """Runs for a search in these sets, the sets as rows of them, and each row's variable."""
        variables, rows = renumber(sets)
        traces = -(-linear.traces_for(int(sets.sizes.max(initial=0))) // LANES) * LANES
        first = self.group_of(0, [_TWIN], fixed=False)

        def second(trace: int, count: int) -> Batch:
            return self.stimuli.remasked(first(trace, count), [_OTHER_TWIN, trace])

        runs = (self.sample(variables, traces, draw) for draw in (first, second))
        return linear.TwinRuns.of(*runs), rows, variables

    @property
    def simulation_cost(self) -> float:
        """Operations per trace."""
        per_step = self.logic.nodes / 256 + self.logic.sources / 64
        if self.stimuli.plan.reactive and self._replay is None:
            per_step += _REACTION_COST
        return 20 + self.followed.stop * per_step + self.stimuli.plan.rows / 32

    @cached_property
    def _hidden(self) -> NDArray[np.int32]:
        """By step and source, its variable, or -1 where an attacker knows the value anyway."""
        variable = self.variables.literals >> 1
        return np.where(self.variables.taint[variable] > KNOWN, variable, np.int32(-1))

    def _signs(self, variables: Ints | slice) -> Words:
        """All ones where a variable's source shows its complement."""
        where = self.variables.cycle[variables], self.variables.source[variables]
        return -(self.variables.literals[where] & 1).astype(np.uint64)

    def _place_probes(self) -> None:
        """A probe sees all that one inside its cone would, so only the ends of cones get one."""
        logic, circuit, waivers = self.logic, self.circuit, self.bench.design.waivers
        covered = [waiver.covers_nets(circuit.netlist)[circuit.net] for waiver in waivers]
        in_force = [
            tuple(waiver.covers_cycle(self.cycle_of(step)) for waiver in waivers)
            for step in self.steps
        ]
        patterns = {pattern: number for number, pattern in enumerate(dict.fromkeys(in_force))}
        self._pattern = np.array([patterns[pattern] for pattern in in_force])
        self._waived = np.zeros((len(patterns), logic.nodes), np.bool_)
        ends = np.zeros_like(self._waived)
        # Nodes inside a flip-flop are not wires.
        wire = circuit.node[circuit.net] >= np.arange(logic.nodes)
        unread = np.setdiff1d(self.variables.leaves.inputs, np.union1d(logic.pins, circuit.stored))
        for pattern, number in patterns.items():
            for nodes, applies in zip(covered, pattern, strict=True):
                self._waived[number] |= nodes & applies
            probed = wire & ~self._waived[number]
            read = logic.pins[probed[logic.sources :]]
            ends[number] = probed
            ends[number, np.setdiff1d(read[read >= 0], circuit.stored)] = False
            ends[number, np.concatenate([[0, 1], unread])] = False
        self.probes = np.flatnonzero(ends.any(axis=0))
        self._active = ends[:, self.probes]
        self.supports = logic.supports(self.probes)


def renumber(sets: Sets) -> tuple[Ints, Sets]:
    """The items that occur, and the sets as positions among those."""
    occurs = np.zeros(int(sets.items.max(initial=0)) + 1, np.bool_)
    occurs[sets.items] = True
    return np.flatnonzero(occurs), sets.mapped(np.cumsum(occurs, dtype=np.int32) - 1)


def _split_at_gap(steps: Ints) -> list[Ints]:
    """Positions in one part, or in two if most steps between the first and last are unwanted."""
    wanted = np.flatnonzero(np.bincount(steps))
    gaps = np.diff(wanted, prepend=wanted[0])
    if 2 * gaps.max() <= wanted[-1] - wanted[0] + 16:
        return [np.arange(len(steps))]
    late = steps >= wanted[gaps.argmax()]
    return [np.flatnonzero(~late), np.flatnonzero(late)]
