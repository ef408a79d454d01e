"""What a library says of its cells: function, state, timing and energy, in SI units."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from .ram import Ram

WireLoad = tuple[tuple[float, float], ...]
"""Points of a wire-load model: a fan-out, and the farads of a net that has it."""


@dataclass(frozen=True)
class Function:
    """A Boolean function as a truth table.

    Bit ``i`` of ``table`` is the result when argument ``k`` equals bit ``k`` of ``i``.
    An argument is the name of an input pin or of a state, or another function: wide functions
    such as a RAM's read port nest, so that no table has more than 12 arguments.
    """

    table: int
    args: tuple["str | Function", ...] = ()

    def variables(self) -> tuple[str, ...]:
        """The pins and states that it reads, each once, in order of appearance."""
        return self._variables

    @cached_property
    def _variables(self) -> tuple[str, ...]:
        names: dict[str, None] = {}
        for arg in self.args:
            names.update(dict.fromkeys((arg,) if isinstance(arg, str) else arg.variables()))
        return tuple(names)

    def evaluate(self, values: Mapping[str, int]) -> int:
        """The result for one value, 0 or 1, of each variable."""
        bits = (values[arg] if isinstance(arg, str) else arg.evaluate(values) for arg in self.args)
        return self.table >> sum(bit << position for position, bit in enumerate(bits)) & 1


@dataclass(frozen=True)
class State:
    """One stored bit.

    A flip-flop takes ``data`` when ``clock`` rises; a latch follows ``data`` while ``clock`` is 1.
    ``clear`` and ``preset`` are asynchronous and active at 1. ``data`` may read states.
    """

    name: str
    kind: Literal["flip-flop", "latch"]
    clock: Function
    data: Function
    clear: Function | None = None
    preset: Function | None = None
    clear_wins: bool = True


@dataclass(frozen=True)
class Table:
    """Values by input slew (rows, seconds) and load (columns, farads); an axis may be one long."""

    slews: tuple[float, ...]
    loads: tuple[float, ...]
    values: tuple[tuple[float, ...], ...]


@dataclass(frozen=True)
class Arc:
    """Delay and output slew from one input pin; rise and fall are the output's."""

    pin: str
    kind: Literal["combinational", "rising_edge", "falling_edge", "clear", "preset"]
    sense: Literal["positive", "negative", "both"]
    rise_delay: Table | None
    fall_delay: Table | None
    rise_slew: Table | None
    fall_slew: Table | None
    when: Function | None = None


@dataclass(frozen=True)
class InternalEnergy:
    """Joules spent inside the cell when a pin rises or falls, caused by ``pin`` if it is named.

    The entries of different ``supply`` pins add up. Within one, the entry with no ``when`` covers
    the states that the others leave.
    """

    pin: str | None
    rise: Table | None
    fall: Table | None
    when: Function | None = None
    supply: str = ""


@dataclass(frozen=True)
class InputPin:
    """An input. In the set-up tables, rows are this pin's slew and columns the clock's.

    A cell with no ``states``, such as a macro, tells its clocks by ``is_clock``. ``setup_before``
    lists the clock pins that this one is set up against, each with whether its rise is meant.
    ``min_period`` is the shortest period, in seconds, of a clock on this pin.
    """

    name: str
    rise_capacitance: float
    fall_capacitance: float
    energies: tuple[InternalEnergy, ...] = ()
    rise_setup: Table | None = None
    fall_setup: Table | None = None
    is_clock: bool = False
    setup_before: tuple[tuple[str, bool], ...] = ()
    min_period: float = 0.0


@dataclass(frozen=True)
class OutputPin:
    """An output, as a function of the cell's inputs and states.

    It swings by ``voltage``, or else by the library's supply, and floats while ``three_state`` is
    1. If it is ``opaque``, as a macro's is, its value is unknown and ``function`` means nothing.
    """

    name: str
    function: Function
    arcs: tuple[Arc, ...] = ()
    energies: tuple[InternalEnergy, ...] = ()
    capacitance: float = 0.0
    voltage: float | None = None
    three_state: Function | None = None
    opaque: bool = False

    def reads(self) -> tuple[str, ...]:
        """The pins and states whose changes pass straight to this output."""
        if self.opaque:
            return tuple(dict.fromkeys(x.pin for x in self.arcs if x.kind == "combinational"))
        enables = self.three_state.variables() if self.three_state else ()
        return tuple(dict.fromkeys(self.function.variables() + enables))


@dataclass(frozen=True, eq=False)
class CellType:
    """A library cell, or a primitive with its parameters filled in (a LUT with its table).

    ``area`` is in µm² and ``static_power`` in watts. A ``when`` condition may also read outputs.
    ``other_pins`` are supplies and the like, which a netlist may connect to no effect. Synthesis
    never picks a cell marked ``dont_use``. ``unsimulated`` says why the cell cannot be simulated,
    if so. ``notes`` say what its library entry holds or lacks that the models do not follow; each
    completes a sentence that begins "For this cell,". The functions of a cell with a ``ram`` also
    read that array's looked-up bits.
    """

    name: str
    inputs: tuple[InputPin, ...]
    outputs: tuple[OutputPin, ...]
    states: tuple[State, ...] = ()
    area: float = 0.0
    static_power: float = 0.0
    static_power_when: tuple[tuple[Function, float], ...] = ()
    parameters: tuple[tuple[str, str], ...] = ()
    other_pins: tuple[str, ...] = ()
    dont_use: bool = False
    category: Literal["standard", "macro", "pad", "black box"] = "standard"
    unsimulated: str = ""
    notes: tuple[str, ...] = ()
    ram: Ram | None = None

    @property
    def registers(self) -> tuple[State, ...]:
        """The states that count as flip-flops and latches: none of a RAM, and none that was added
        to load a memory."""
        return () if self.ram else tuple(it for it in self.states if not it.name.startswith("$"))

    @property
    def pin_names(self) -> tuple[str, ...]:
        """The inputs, then the outputs: the order of a cell's pins in a netlist."""
        return tuple(pin.name for pin in self.inputs) + tuple(pin.name for pin in self.outputs)

    def output_before(self, output: OutputPin) -> str | None:
        """The other output from which this one has a delay, as an adder's sum has from its carry.

        Only a cell with no states has one. Its arc takes the place of that from the states.
        """
        inputs = {pin.name for pin in self.inputs}
        return next((x.pin for x in output.arcs if x.pin not in inputs and not self.states), None)


@dataclass(frozen=True, eq=False)
class Library:
    """A target's cells and corner.

    ``wire_capacitance`` lists (fan-out, farads) from the default wire-load model, and is empty
    where the library has none. ``gate_area`` is the smallest two-input NAND's, in µm².
    ``static_power`` is that of a whole device, in watts, and replaces the sum over its cells;
    ``dynamic_scale`` multiplies all dynamic energy. ``unsupported`` says why a cell of the file is
    not in ``cells``, and ``fingerprint`` identifies the file's content. ``unsimulated`` holds those
    of them that still have an area, a timing and an energy: macros, tri-states and the like.
    ``wire_loads_by_area`` has models that replace the default one, each with the largest design
    that it serves, in µm². ``notes`` are sentences on what the files hold that is not followed;
    ``wire_load_note`` is one that matters only where the wire loads are used.
    ``time_unit`` and ``capacitance_unit`` are those of the file, which an SDC file takes over.
    """

    name: str
    kind: Literal["asic", "fpga"]
    voltage: float
    temperature: float
    cells: Mapping[str, CellType]
    gate_area: float
    wire_capacitance: WireLoad = ()
    static_power: float | None = None
    dynamic_scale: float = 1.0
    time_unit: float = 1e-9
    capacitance_unit: float = 1e-12
    unsupported: Mapping[str, str] = field(default_factory=dict)
    fingerprint: str = ""
    unsimulated: Mapping[str, CellType] = field(default_factory=dict)
    wire_loads_by_area: tuple[tuple[float, WireLoad], ...] = ()
    wire_load_note: str = ""
    notes: tuple[str, ...] = ()
    dont_use: tuple[str, ...] = ()

    def may_use(self, cell: CellType) -> bool:
        """Whether synthesis may pick a cell: neither the library nor the user has ruled it out."""
        return not cell.dont_use and cell.name not in self.dont_use
