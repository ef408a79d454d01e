"""A first-order model of running a library at another supply than its own."""

from dataclasses import dataclass

from ..netlists.cells import Library
from ..netlists.errors import InputError

THRESHOLD_SHARE = 0.3
ALPHA = 1.3
LOWEST, HIGHEST = 0.4, 1.5

METHOD = (
    "Away from the library's own supply, energy and static power are scaled with V², and delay "
    f"with V / (V − Vt)^{ALPHA}, where Vt is taken as {THRESHOLD_SHARE:.0%} of that supply. A "
    "library characterised at the other supply is more exact."
)


@dataclass(frozen=True)
class Supply:
    """Factors on the library's figures: ``energy`` also applies to static power."""

    voltage: float
    energy: float
    delay: float


def supply_at(library: Library, voltage: float | None) -> Supply:
    """Scale by the alpha-power law of Sakurai and Newton. Raises InputError far from the corner."""
    ratio = 1.0 if voltage is None else voltage / library.voltage
    if not LOWEST <= round(ratio, 9) <= HIGHEST:
        raise InputError(
            f"{voltage:g} V is too far from the {library.voltage:g} V of {library.name} to be "
            f"scaled: choose {LOWEST * library.voltage:g} to {HIGHEST * library.voltage:g} V, or a "
            "library for that supply"
        )
    overdrive = (ratio - THRESHOLD_SHARE) / (1 - THRESHOLD_SHARE)
    return Supply(voltage or library.voltage, ratio * ratio, ratio / overdrive**ALPHA)
