"""One life of a design as a ``ProbedCircuit``, and the way back from its nodes to names."""

import re
from functools import cached_property

import numpy as np

from ...analysis.probing.budget import Budget
from ...analysis.probing.logic import HIGH
from ...analysis.probing.probes import FALSE_ALARM, ProbedCircuit, Probes, Settings
from ...analysis.probing.sets import Ints, first_appearances
from ...analysis.probing.unrolling import unroll
from ...simulator.engine.stimulus import LANES
from ...simulator.testbench.life import Life
from ..core.places import short_source
from ..core.progress import Progress
from ..core.resources import Resources
from .extraction import extract
from .generators import Generators
from .inputs import Stimuli
from .leaves import find_leaves, rows_driven
from .memory import room_for_tables
from .options import VerifyOptions, order_to_test
from .sampler import EngineSampler, first_traces
from .workers import LifeWorkers

_PILOT = 1


class BoundLife:
    """``circuit`` holds as many of the life's cycles as the memory allows.

    ``modes`` is the number of lives that share the run's effort and its chance of a false alarm.
    """

    def __init__(
        self,
        life: Life,
        options: VerifyOptions,
        progress: Progress,
        modes: int,
        resources: Resources | None = None,
    ) -> None:
        self.life, self.netlist = life, life.netlist
        stimuli = Stimuli(life, options.seed)
        budget = Budget(options.effort, room_for_tables(options.memory, self.netlist))
        batch = stimuli.free([_PILOT], LANES)
        generators = Generators(life, batch.spanning(0, life.cycles))
        extracted = extract(self.netlist, life.clock, batch.feedback.tolist(), generators.nets)
        self.extracted = extracted
        self.robust_logic = logic = extracted.logic
        steps = min(life.cycles, budget.steps_to_follow(logic))
        inputs = np.append([0, 1], extracted.node[self.netlist.input_nets])
        pilot = batch.spanning(0, steps)
        shown = life.simulator.values(pilot, extracted.net[inputs])
        leaves = find_leaves(
            stimuli,
            batch,
            np.append(inputs, extracted.stand_ins),
            np.concatenate([shown, generators.values[:steps]], axis=1),
            len(generators.nets),
        )
        stored = first_traces(life.simulator, pilot, extracted.net[: logic.sources])
        variables, self.pilot_values = unroll(logic, leaves, stored), stored

        generators.refuse_secrets(variables, extracted.node)
        self.generator_gaps = generators.gaps(variables, extracted)

        budget = budget.beside(variables)
        workers = LifeWorkers(
            life, options.threads, budget.for_threads, progress, resources or Resources()
        )
        sampler = EngineSampler(
            stimuli, extracted, steps, rows_driven(batch, shown[:, 2:]), workers
        )
        settings = Settings(
            budget,
            options.transitions,
            options.traces,
            options.seed,
            FALSE_ALARM / modes,
            idealised=bool(generators.nets),
            combined=order_to_test(options, life.design.order) > 1,
        )
        self.circuit = ProbedCircuit(variables, self._probes(steps), sampler, settings, workers)
        self.whole = steps == life.cycles
        self.handshakes_vary = bool((variables.literals[:steps, logic.watched] > HIGH).any())
        """Whether the inputs' values can change what the stimulus reacts to."""

    def cycle_of(self, step: int | np.integer) -> int:
        return self.life.first_cycle + int(step)

    def net_name(self, node: int) -> str:
        return self.netlist.net_names[self.extracted.net[node]]

    def place_of(self, node: int) -> tuple[str, str]:
        """The instance and source line of a node. An input has those of a cell that reads it."""
        netlist, net = self.netlist, self.extracted.net[node]
        cell = netlist.driver[net]
        if cell < 0:
            readers = netlist.pin_cell[netlist.pin_net == net]
            if not len(readers):
                return "", ""
            cell = readers[0]
        return netlist.cell_instances[cell], netlist.cell_sources[cell]

    def source_of(self, node: int) -> str:
        """A node's source line, as reports show it."""
        return short_source(self.life.design, self.place_of(node)[1])

    @cached_property
    def modules(self) -> tuple[list[str], Ints]:
        """The instances that hold probes, with indices written as ``[*]``, and each probe's."""
        cells = self.netlist.driver[self.extracted.net[self.circuit.probes.nodes]].tolist()
        paths = [self.netlist.cell_instances[cell] if cell >= 0 else "" for cell in cells]
        plain = [re.sub(r"\[\d+\]", "[*]", path) or self.netlist.top for path in paths]
        names, module = np.unique(plain, return_inverse=True)
        return names.tolist(), module

    def _probes(self, steps: int) -> Probes:
        extracted, waivers = self.extracted, self.life.design.waivers
        covered = np.zeros((len(waivers), extracted.logic.nodes), np.bool_)
        in_force = np.zeros((steps, len(waivers)), np.bool_)
        for index, waiver in enumerate(waivers):
            covered[index] = waiver.covers_nets(self.netlist)[extracted.net]
            in_force[:, index] = [waiver.covers_cycle(self.cycle_of(it)) for it in range(steps)]
        examples, pattern = first_appearances(np.unique(in_force, axis=0, return_inverse=True)[1])
        waived = np.array([covered[in_force[step]].any(axis=0) for step in examples])
        return Probes.at_ends_of_cones(
            extracted.logic, extracted.wires, extracted.sinks, pattern, waived
        )
