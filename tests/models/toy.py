"""A library of round numbers, whose delays and energies can be worked out on paper."""

from togglescope.netlists.builder import NetlistBuilder
from togglescope.netlists.cells import (
    Arc,
    CellType,
    Function,
    InputPin,
    InternalEnergy,
    Library,
    OutputPin,
    State,
    Table,
)

PS, FF, FJ = 1e-12, 1e-15, 1e-15


def flat(value):
    return Table((0.0,), (0.0,), ((value,),))


def plane(base, per_slew, per_farad):
    slews, loads = (0.0, 100 * PS), (0.0, 10 * FF)
    rows = tuple(tuple(base + per_slew * s + per_farad * c for c in loads) for s in slews)
    return Table(slews, loads, rows)


def high(name):
    return Function(0b10, (name,))


def low(name):
    return Function(0b01, (name,))


def energy(pin, rise, fall, when=None):
    return InternalEnergy(pin, flat(rise * FJ), flat(fall * FJ), when)


def pins(names, **extra):
    return tuple(InputPin(name, 2 * FF, 2 * FF, **extra.get(name, {})) for name in names)


def arc(pin, rise, fall, sense="positive", kind="combinational"):
    return Arc(pin, kind, sense, flat(rise * PS), flat(fall * PS), flat(20 * PS), flat(20 * PS))


# It rises in 10 ps + slew / 2 + 3 ps per fF, falls in 5 ps + 1 ps per fF, and slews 4 ps per fF.
_INVERTING = Arc(
    "A",
    "combinational",
    "negative",
    plane(10 * PS, 0.5, 3 * PS / FF),
    plane(5 * PS, 0, PS / FF),
    *[plane(0, 0, 4 * PS / FF)] * 2,
)
INV = CellType(
    "INV", pins("A"), (OutputPin("Y", low("A"), (_INVERTING,), (energy("A", 3, -1),)),), area=1
)
AND = CellType(
    "AND",
    pins("AB"),
    (
        OutputPin(
            "Y",
            Function(0b1000, ("A", "B")),
            (arc("A", 30, 50), arc("B", 60, 80)),
            (energy("A", 10, 10), energy("B", 20, 20)),
        ),
    ),
    static_power=9e-9,
    static_power_when=((high("Y"), 1e-9),),
)


def _flip_flop(name, clock, edge):
    extra = {
        "C": {"energies": (energy(None, 4, 6, high("Q")), energy(None, 1, 1))},
        "D": {"rise_setup": flat(15 * PS), "fall_setup": flat(25 * PS)},
    }
    output = OutputPin("Q", high("S"), (arc("C", 100, 120, "both", edge),), (energy("C", 7, 7),))
    state = State("S", "flip-flop", clock, high("D"))
    return CellType(name, pins("CD", **extra), (output,), (state,))


DFF = _flip_flop("DFF", high("C"), "rising_edge")
DFFN = _flip_flop("DFFN", low("C"), "falling_edge")
LIBRARY = Library(
    "toy",
    "asic",
    2.0,
    25.0,
    {it.name: it for it in (INV, AND, DFF, DFFN)},
    1.0,
    ((1, FF), (2, 3 * FF)),
)


def builder_with_clock():
    builder = NetlistBuilder("toy", LIBRARY)
    return builder, builder.input("clk")[0]
