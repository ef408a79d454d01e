"""A bench's delays and energies: the library's, with what the design file adds to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..models.annotations import Delays, ToggleEnergies
from ..models.electrical import Electrical, analyze, estimate_wires, pin_capacitances
from ..models.energy import trace_weights
from ..models.paths import CriticalPath, critical_path
from ..models.timing import back_annotate, delays_of
from ..models.wires import Wires, no_wires
from ..netlists.spef import read_spef

if TYPE_CHECKING:
    from .bench import Bench


@dataclass(frozen=True, eq=False)
class Physics:
    """``notes`` are sentences that a report must show."""

    electrical: Electrical
    notes: tuple[str, ...]

    @cached_property
    def delays(self) -> Delays:
        return delays_of(self.electrical)

    @cached_property
    def energies(self) -> ToggleEnergies:
        return trace_weights(self.electrical)

    @cached_property
    def critical_path(self) -> CriticalPath | None:
        return critical_path(self.electrical)


def _wires(bench: "Bench", estimated: bool) -> tuple[Wires, tuple[str, ...]]:
    netlist, path = bench.netlist, bench.design.spef
    wires = estimate_wires(netlist) if estimated else no_wires(netlist)
    if path is None:
        return wires, ()
    spef = read_spef(path, netlist)
    farads = spef.capacitance
    if spef.includes_pins:
        pins = np.bincount(netlist.pin_net, pin_capacitances(netlist).mean(axis=1), len(farads))
        farads = np.maximum(farads - pins, 0.0)
    farads = np.where(np.isnan(farads), wires.capacitance, farads)
    return Wires(farads, wires.delay, f"{path.name}, elsewhere {wires.origin}"), (spef.coverage,)


def annotate(bench: "Bench", *, estimated_wires: bool = True) -> Physics:
    """The nominal chip of a bench. Raises InputError for a faulty SPEF or SDF file."""
    wires, notes = _wires(bench, estimated_wires)
    electrical = analyze(bench.netlist, bench.clock, wires)
    if bench.design.sdf is None:
        return Physics(electrical, notes)
    from ..netlists.sdf import read_sdf

    sdf = read_sdf(bench.design.sdf, bench.netlist)
    return Physics(back_annotate(electrical, sdf.arc, sdf.wire), (*notes, sdf.coverage))
