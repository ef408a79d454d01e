"""A bench's delays and energies: the library's, with what the design file adds to them."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from ..models.annotations import Delays, ToggleEnergies
from ..models.electrical import Electrical, analyze
from ..models.energy import trace_weights
from ..models.paths import CriticalPath, critical_path
from ..models.timing import delays_of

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


def annotate(bench: "Bench") -> Physics:
    """The nominal chip of a bench."""
    return Physics(analyze(bench.netlist, bench.clock), ())
