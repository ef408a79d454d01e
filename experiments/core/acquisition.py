"""The simulated traces of one chip and one fixed value, block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...models.annotations import ToggleEnergies
from ...models.measurement import weighted
from ...models.physics import Physics
from ...netlists.errors import InputError
from ...simulator.engine.simulator import Simulator
from ...simulator.engine.stimulus import LANES, unpack_bits
from ...simulator.testbench.bench import Bench
from ...simulator.testbench.stimulus.batch import Batch, Groups
from .chain_file import SavedChain, read_chain
from .chips import annotate, simulator_for
from .measurement import fitted_chain, measurement_chain
from .trace_options import TraceOptions

MAX_SAMPLES = 1_000_000
"""The limit on samples per trace. The smallest block then takes 2 GB."""

_TRACE_CYCLES_PER_BLOCK = 1 << 18
_MEASURED_SAMPLES_PER_BLOCK = 1 << 22  # an oscilloscope may take hundreds in a cycle
_LARGEST_BLOCK = 16384
_STIMULUS, _NOISE, _PILOT, _NETS = range(4)


@dataclass(frozen=True, eq=False)
class TraceBlock:
    """``batch`` is the stimulus. It is whole vectors, so it may hold more traces than are kept."""

    start: int
    traces: NDArray[np.float32]
    groups: NDArray[np.uint8]
    batch: Batch


class Acquisition:
    """Any thread may compute any block: it depends on the seed and on where it starts, no more.

    With ``waive``, nets draw nothing in the cycles in which the design's waivers cover them.
    ``simulator`` may be that of another fixed value on this chip, with what it has compiled.
    """

    def __init__(
        self,
        bench: Bench,
        options: TraceOptions,
        chip: int = 0,
        fixed: int = 0,
        *,
        groups: Groups = "mixed",
        waive: bool = True,
        spread: float = 1.0,
        physics: Physics | None = None,
        simulator: Simulator | None = None,
    ) -> None:
        self.bench, self.options, self.chip, self.fixed = bench, options, chip, fixed
        self._groups, self._waive, self._spread = groups, waive, spread
        self._physics = physics or annotate(bench)
        simulated = bench.cycles * options.samples_per_cycle
        if simulated > MAX_SAMPLES:
            raise InputError(
                f"{bench.cycles:,} cycles of {options.samples_per_cycle} samples pass the limit of "
                f"{MAX_SAMPLES:,} samples a trace; lower --samples-per-cycle, or record a window"
            )
        self._energies = self._physics.energies
        saved = read_chain(options.chain) if options.chain else None
        if saved:
            self._adopt(saved)
        self.simulator = simulator or self._simulator(self._energies)
        settling = self.simulator.settle_time
        if chip == 0 and settling > self.simulator.period:
            raise InputError(
                f"--freq is too fast for {bench.design.name}, which settles in "
                f"{settling * 1e9:.4g} ns; use {int(1e-3 / settling)}kHz or less"
            )
        period, bins = self.simulator.period, options.samples_per_cycle
        self.chain = (
            fitted_chain(saved, options, period, bins, self._pilot)
            if saved
            else measurement_chain(options, period / bins, self._pilot)
        )
        self.samples = self.chain.samples(simulated)
        self.samples_per_cycle = bins / self.chain.step
        if saved and self.samples > MAX_SAMPLES:
            raise InputError(
                f"{options.chain} takes {self.samples:,} samples of {bench.cycles:,} cycles, over "
                f"the limit of {MAX_SAMPLES:,} a trace; record a window, or raise --freq"
            )

    def _adopt(self, saved: SavedChain) -> None:
        """Take a chain's weight of the registers, and its clock unless the user gives one."""
        bench, options = self.bench, self.options
        self._energies = weighted(self._energies, bench.netlist, saved.register_weight)
        notes = [f"The traces pass through the measurement chain of {options.chain}."]
        if saved.clock_hz and not options.freq:
            nominal = simulator_for(bench, options, physics=self._physics)
            if nominal.settle_time * saved.clock_hz <= 1:
                self.options = options.model_copy(update={"freq": saved.clock_hz})
            else:
                notes.append(
                    f"{bench.design.name} does not settle at the chain's clock of "
                    f"{saved.clock_hz / 1e6:.4g} MHz, so it runs at its own; choose with --freq."
                )
        target = bench.netlist.library.name
        if (saved.target or target, saved.delays) != (target, options.delays):
            notes.append(
                f"The chain was fitted with {saved.target or target} and {saved.delays} delays. "
                f"Its noise does not hold for {target} and {options.delays} delays; fit it again."
            )
        bench.notes += [note for note in notes if note not in bench.notes]

    def _pilot(self) -> NDArray[np.float32]:
        return self._energy(self._stimulus(_PILOT, 0, 2 * LANES))

    def spans(self) -> Iterator[tuple[int, int]]:
        """Where each block starts, and how many of its traces are wanted."""
        start = 0
        while start < self.options.traces:
            yield start, min(self._block_size(start), self.options.traces - start)
            start += self._block_size(start)

    def block(self, span: tuple[int, int]) -> TraceBlock:
        start, count = span
        batch = self._stimulus(_STIMULUS, start, self._block_size(start))
        traces = self.chain.apply(self._energy(batch), self._seed(_NOISE, start))
        return TraceBlock(start, traces[:count], unpack_bits(batch.groups)[:count], batch)

    def net_stimulus(self, traces: int, life: Bench | None = None, scenario: int = 0) -> Batch:
        """A batch on which single nets are tested. Each ``scenario`` has its own randomness."""
        seed = self._seed(_NETS, scenario * LANES)
        return (life or self.bench).stimulus(seed, traces, fixed=self.fixed, groups=self._groups)

    def _block_size(self, start: int) -> int:
        """Blocks double from one vector on, so that a short run simulates little that it drops."""
        most = _LARGEST_BLOCK
        if self.options.chain:
            most = min(most, _MEASURED_SAMPLES_PER_BLOCK // self.samples)
        fitting = max(LANES, min(_TRACE_CYCLES_PER_BLOCK // self.bench.cycles, most))
        return min(max(start, LANES), 1 << fitting.bit_length() - 1)

    def _seed(self, purpose: int, start: int) -> list[int]:
        return [purpose, self.chip, self.fixed, start // LANES, self.options.seed]

    def _stimulus(self, purpose: int, start: int, traces: int) -> Batch:
        seed = self._seed(purpose, start)
        return self.bench.stimulus(seed, traces, fixed=self.fixed, groups=self._groups)

    def _simulator(self, energies: ToggleEnergies) -> Simulator:
        simulator = simulator_for(
            self.bench,
            self.options,
            self.chip,
            self.options.samples_per_cycle,
            spread=self._spread,
            physics=self._physics,
            energies=energies,
        )
        simulator.expect(self.options.traces)
        return simulator

    def _energy(self, batch: Batch) -> NDArray[np.float32]:
        if not (self._waive and self.bench.design.waivers):
            return self.simulator.traces(batch)
        bins = self.options.samples_per_cycle
        traces = np.zeros((batch.traces, batch.cycles * bins), np.float32)
        for cycles, simulator in self._waived_simulators:
            np.copyto(traces, simulator.traces(batch), where=np.repeat(cycles, bins))
        return traces

    @cached_property
    def _waived_simulators(self) -> list[tuple[NDArray[np.bool_], Simulator]]:
        """One simulator for each set of waivers that holds in some cycles, with those cycles."""
        design, energies = self.bench.design, self._energies
        cycles = self.bench.first_cycle + np.arange(self.bench.cycles)
        active = [
            [waiver.covers_cycle(int(cycle)) for waiver in design.waivers] for cycle in cycles
        ]
        _, examples, kinds = np.unique(active, axis=0, return_index=True, return_inverse=True)
        simulators = []
        for kind, waived in enumerate(design.waived(self.bench.netlist, cycles[examples].tolist())):
            if not waived.all():
                kept = ToggleEnergies(energies.rise * ~waived, energies.fall * ~waived)
                simulators.append((kinds.ravel() == kind, self._simulator(kept)))
        return simulators
