"""Questions about a netlist's structure: order, cones, loops and clocks."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from .arrays import Digraph, Indices, find_cycle
from .cells import CellType, Function, State
from .errors import InputError
from .netlist import HIGH, LOW, Netlist

Edges = tuple[NDArray[np.int32], NDArray[np.int32]]
Paths = Callable[[State], Iterable[Function | None]]
"""Which of a state's functions a change passes through on its way to the cell's outputs."""


def _no_state(state: State) -> Iterable[Function | None]:
    return ()


def _positions(
    kind: CellType, functions: Iterable[Function | None], names: Iterable[str] = ()
) -> list[int]:
    read = {name for function in functions if function for name in function.variables()}
    read.update(names)
    return [position for position, pin in enumerate(kind.inputs) if pin.name in read]


def net_edges(netlist: Netlist, paths: Paths = _no_state) -> Edges:
    """Each (input net, output net) of a cell whose output's function reads that input."""
    pairs = [np.zeros((2, 0), np.int32)]
    for kind, cells in zip(netlist.types, netlist.cells_by_type, strict=True):
        first = netlist.pin_start[cells]
        for output, pin in enumerate(kind.outputs, len(kind.inputs)):
            functions: list[Function | None] = [pin.function]
            read = set(pin.function.variables())
            for state in kind.states:
                if state.name in read:
                    functions += paths(state)
            for position in _positions(kind, functions, pin.reads()):
                pairs.append(netlist.pin_net[np.stack([first + position, first + output])])
    tails, heads = np.concatenate(pairs, axis=1)
    return tails, heads


def net_levels(netlist: Netlist) -> NDArray[np.int32]:
    """The number of gates on the longest path to each net; 0 for inputs and stored bits.

    Raises InputError, which lists the path, for a combinational loop.
    """
    tails, heads = net_edges(netlist)
    level = Digraph(netlist.net_count, tails, heads).levels()
    if (level < 0).any() and netlist.unsimulated:
        # A loop through a tri-state or a macro is never closed, if the design works.
        unsimulated = np.array([bool(kind.unsimulated) for kind in netlist.types])
        firm = (level[heads] >= 0) | ~unsimulated[netlist.cell_type[netlist.driver[heads]]]
        tails, heads = tails[firm], heads[firm]
        level = Digraph(netlist.net_count, tails, heads).levels()
    if (level < 0).any():
        raise loop_error([place(netlist, net) for net in find_cycle(tails, heads, level)])
    return level


def loop_error(places: Sequence[str]) -> InputError:
    steps = list(dict.fromkeys(places))
    path = " -> ".join([*steps[:8], *["..."] * (len(steps) > 8)])
    return InputError(
        f"combinational loop: {path} -> back to the start. Break it with a register, or write "
        "the storage as a latch"
    )


def place(netlist: Netlist, net: int) -> str:
    """A net's name, with the source line of its driver."""
    cell = netlist.driver[net]
    source = netlist.cell_sources[cell] if cell >= 0 else ""
    return netlist.net_names[net] + (f" ({source})" if source else "")


def fan_in(netlist: Netlist, nets: Sequence[int] | Indices) -> NDArray[np.bool_]:
    """The cone of ``nets``, back to and including inputs and stored bits, as a flag per net."""
    tails, heads = net_edges(netlist)
    return Digraph(netlist.net_count, heads, tails).reach(np.asarray(nets, np.int64))


def fan_out(netlist: Netlist, nets: Sequence[int] | Indices) -> NDArray[np.bool_]:
    """The nets that ``nets`` reach through gates alone, themselves included."""
    return Digraph(netlist.net_count, *net_edges(netlist)).reach(np.asarray(nets, np.int64))


def clock_pins(netlist: Netlist, kinds: Sequence[str] = ("flip-flop", "latch")) -> Indices:
    """The pins that clock a flip-flop or enable a latch, as indices into ``pin_net``."""
    pins = [np.zeros(0, np.int64)]
    for kind, cells in zip(netlist.types, netlist.cells_by_type, strict=True):
        clocks = [state.clock for state in kind.states if state.kind in kinds]
        declared = [pin.name for pin in kind.inputs if pin.is_clock]
        pins += [netlist.pin_start[cells] + x for x in _positions(kind, clocks, declared)]
    return np.concatenate(pins)


def clock_network(netlist: Netlist, clock_net: int | None) -> NDArray[np.bool_]:
    """A flag per net: the clock, and what lies between it and a flip-flop's or latch's clock pin.

    That is the outputs of its buffers, inverters and gates, but not the enables of those gates.
    """
    if clock_net is None:
        return np.zeros(netlist.net_count, bool)
    network = fan_out(netlist, [clock_net]) & fan_in(netlist, netlist.pin_net[clock_pins(netlist)])
    network[clock_net] = True
    return network


def check_clocking(netlist: Netlist, clock_net: int | None, others: Sequence[int] = ()) -> None:
    """Raise InputError, naming the place, unless one clock times every flip-flop.

    That clock may be buffered, inverted, gated and divided, by flip-flops or on the input nets
    ``others``. A combinational loop is refused too.
    """
    net_levels(netlist)
    sources = np.array([] if clock_net is None else [clock_net, *others], np.int64)
    through_clock_pins = net_edges(netlist, lambda state: [state.clock])
    divided = Digraph(netlist.net_count, *through_clock_pins).reach(sources)
    # A register's output that meets another input may just be the enable of another clock.
    foreign = fan_out(netlist, np.setdiff1d(netlist.input_nets, sources))
    timed = fan_out(netlist, sources) | divided & ~foreign
    timed[[LOW, HIGH]] = True
    pins = clock_pins(netlist, ["flip-flop"])
    clocked = np.zeros(netlist.cell_count, bool)
    clocked[netlist.pin_cell[pins[timed[netlist.pin_net[pins]]]]] = True
    for pin in pins[~clocked[netlist.pin_cell[pins]]][:1]:
        raise _unrelated_clock(netlist, int(pin), clock_net)


def _unrelated_clock(netlist: Netlist, pin: int, clock_net: int | None) -> InputError:
    cell, net = netlist.pin_cell[pin], int(netlist.pin_net[pin])
    source = netlist.cell_sources[cell]
    start = f"{source + ': ' if source else ''}flip-flop {netlist.cell_names[cell]} is clocked by"
    cone = fan_in(netlist, [net])
    ports = [netlist.net_names[port] for port in netlist.input_nets if cone[port]]
    if clock_net is None:
        name = ports[0] if ports else "PORT"
        return InputError(
            f'{start} {netlist.net_names[net]}, but the design has no clock; add clock = "{name}" '
            "to the design file"
        )
    origin = f"comes from the input {ports[0]}" if ports else "comes from a register"
    clock, other = netlist.net_names[clock_net], ports[0] if ports else "PORT"
    return InputError(
        f"{start} {place(netlist, net)}, which {origin}, not from the clock {clock}. One clock is "
        f'simulated: give it to both ports with clock = ["{clock}", "{other}"], divide it with '
        f'{{ port = "{other}", divide = 2 }} in that list, or test each clock domain by itself'
    )


def has_divided_clock(netlist: Netlist, clock_net: int | None) -> bool:
    """Whether the clock reaches some flip-flop only through a register, or not at all."""
    timed = fan_out(netlist, [LOW, HIGH] if clock_net is None else [LOW, HIGH, clock_net])
    pins = clock_pins(netlist, ["flip-flop"])
    clocked = netlist.pin_cell[pins[timed[netlist.pin_net[pins]]]]
    return not np.isin(netlist.pin_cell[pins], clocked).all()
