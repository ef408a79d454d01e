"""A bench and the options of a run into the simulator of one chip."""

from weakref import WeakValueDictionary

from ...models.annotations import ToggleEnergies
from ...models.physics import Physics, nominal_chip
from ...models.variation import chip_delays
from ...simulator.engine.simulator import Simulator
from ...simulator.engine.ticks import DelayModel
from ...simulator.testbench.bench import Bench
from .options import SimulationOptions

# An entry holds its netlist, whose id is therefore not reused.
_annotated = WeakValueDictionary[tuple[object, ...], Physics]()


def annotate(bench: Bench, *, estimated_wires: bool = True) -> Physics:
    """The nominal chip of a bench, which is shared for as long as it is held.

    Raises ``InputError`` for a faulty SPEF or SDF file.
    """
    given = bench.clock, bench.design.spef, bench.design.sdf
    key = id(bench.netlist), *given, estimated_wires
    physics = _annotated.get(key) or nominal_chip(
        bench.netlist, *given, estimated_wires=estimated_wires
    )
    _annotated[key] = physics
    return physics


def simulator_for(
    bench: Bench,
    options: SimulationOptions,
    chip: int = 0,
    samples_per_cycle: int = 8,
    *,
    spread: float = 1.0,
    physics: Physics | None = None,
    energies: ToggleEnergies | None = None,
) -> Simulator:
    """Chip 0 has the nominal delays. ``physics`` saves annotating the bench again."""
    physics = physics or annotate(bench)
    delays: DelayModel = (
        chip_delays(physics.delays, options.seed, chip, spread)
        if options.delays == "timed"
        else options.delays
    )
    return Simulator(
        bench.netlist,
        bench.clock,
        delays,
        energies or physics.energies,
        period=1 / options.freq if options.freq else None,
        samples_per_cycle=samples_per_cycle,
    )
