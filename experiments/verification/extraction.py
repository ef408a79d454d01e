"""A netlist's cells as the plain truth tables that probing works on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...analysis.probing.logic import MAX_PINS, UNKNOWN, Logic
from ...analysis.probing.sets import Ints
from ...netlists.arrays import Digraph
from ...netlists.cells import CellType, Function
from ...netlists.netlist import HIGH, LOW, Netlist

_SAME, _INVERSE, _SELECT = 0b10, 0b01, 0b11001010


@dataclass(frozen=True, eq=False)
class Circuit:
    """``net[node]`` is the net that a node drives or, inside a cell, leads to. ``node`` is by net.

    ``stored`` lists the nodes that storage cells and output ports read. ``hides_state`` says that
    some cell, such as a RAM, stores bits that no net shows.
    """

    netlist: Netlist
    logic: Logic
    net: Ints
    node: Ints
    stored: Ints
    hides_state: bool


class _Builder:
    """Works on all cells of one type at once: a signal is an array with one node per cell."""

    def __init__(self, netlist: Netlist) -> None:
        self.net_of: list[Ints] = [np.arange(netlist.net_count)]
        self.count = netlist.net_count
        self.sources: list[Ints] = [np.array([LOW, HIGH]), netlist.input_nets]
        self.gates: list[Ints] = [np.zeros((0, 1 + MAX_PINS), np.int64)]
        self.tables: list[NDArray[np.uint64]] = [np.zeros(0, np.uint64)]
        self.flops: list[Ints] = [np.zeros((0, 5), np.int64)]
        self.hides_state = False

    def fresh(self, nets: Ints) -> Ints:
        self.net_of.append(nets)
        self.count += len(nets)
        return np.arange(self.count - len(nets), self.count)

    def gate(self, table: int, inputs: list[Ints], nets: Ints, output: Ints | None = None) -> Ints:
        if len(inputs) > MAX_PINS:
            rows = 1 << len(inputs) - 1
            halves = table % (1 << rows), table >> rows
            inputs = [*(self.gate(half, inputs[:-1], nets) for half in halves), inputs[-1]]
            table = _SELECT
        for pin in range(len(inputs), MAX_PINS):
            table |= table << (1 << pin)
        output = self.fresh(nets) if output is None else output
        unused = [np.full(len(nets), -1)] * (MAX_PINS - len(inputs))
        self.gates.append(np.stack([output, *inputs, *unused], axis=1))
        self.tables.append(np.full(len(nets), table, np.uint64))
        return output

    def function(
        self,
        function: Function,
        signals: Mapping[str, Ints],
        nets: Ints,
        output: Ints | None = None,
    ) -> Ints:
        inputs = [
            signals[arg] if isinstance(arg, str) else self.function(arg, signals, nets)
            for arg in function.args
        ]
        if output is None and len(inputs) == 1 and function.table == _SAME:
            return inputs[0]
        return self.gate(function.table, inputs, nets, output)

    def cells(self, kind: CellType, pins: Ints) -> None:
        """Add the cells of one type; ``pins`` has one row per pin."""
        signals = {pin.name: nets for pin, nets in zip(kind.inputs, pins, strict=False)}
        states = {state.name: state for state in kind.states}
        shown: dict[str, tuple[Ints, bool]] = {}
        computed = []
        for pin, nets in zip(kind.outputs, pins[len(kind.inputs) :], strict=True):
            name, *others = pin.function.variables() or ("",)
            if others or name not in states or name in shown:
                computed.append((pin.function, nets))
                continue
            inverted = bool(pin.function.evaluate({name: 0}))
            shown[name] = nets, inverted
            signals[name] = self.gate(_INVERSE, [nets], nets) if inverted else nets
            self.sources.append(nets)
        for function, nets in computed:
            if set(function.variables()) <= set(signals):
                self.function(function, signals, nets, nets)
            else:
                self._hidden([signals[it] for it in function.variables() if it in signals], nets)
        for name, (nets, inverted) in shown.items():
            state = states[name]
            parts = [state.data, state.clock, state.clear, state.preset]
            read = {variable for part in parts if part for variable in part.variables()}
            if state.kind == "flip-flop" and read <= set(signals):
                data, *controls = (
                    self.function(part, signals, nets) if part else np.full(len(nets), LOW)
                    for part in parts
                )
                data = self.gate(_INVERSE, [data], nets) if inverted else data
                self.flops.append(np.stack([nets, data, *controls], axis=1))

    def _hidden(self, inputs: list[Ints], nets: Ints) -> None:
        """An output that reads hidden state: a source, in a cone that also holds those pins."""
        self.hides_state = True
        value = self.fresh(nets)
        self.sources.append(value)
        for signal in inputs:
            value = self.gate(0b1010, [value, signal], nets)
        self.gate(_SAME, [value], nets, nets)


def extract(netlist: Netlist, clock: int | None) -> Circuit:
    builder = _Builder(netlist)
    stored = [
        np.array(it.nets, np.int32) for it in netlist.ports.values() if it.direction != "input"
    ]
    for kind, cells in zip(netlist.types, netlist.cells_by_type, strict=True):
        offsets = np.arange(len(kind.inputs) + len(kind.outputs))[:, None]
        pins = netlist.pin_net[netlist.pin_start[cells] + offsets]
        builder.cells(kind, pins)
        if kind.states:
            stored.append(pins[: len(kind.inputs)].ravel())
    sources, gates = np.concatenate(builder.sources), np.concatenate(builder.gates)
    reader, pin = np.nonzero(gates[:, 1:] >= 0)
    level = Digraph(builder.count, gates[reader, pin + 1], gates[reader, 0]).levels()
    order = np.argsort(level[gates[:, 0]], kind="stable")
    original = np.concatenate([sources, gates[order, 0]])
    # The extra last entry keeps the -1 of unused pins.
    node = np.zeros(builder.count + 1, np.int32)
    node[original], node[-1] = np.arange(len(original)), -1
    flops = node[np.concatenate(builder.flops)]
    following = np.full(len(sources), UNKNOWN, np.int32)
    controls = np.zeros((len(sources), 3), np.int32)
    following[flops[:, 0]], controls[flops[:, 0]] = flops[:, 1], flops[:, 2:]
    logic = Logic(
        len(sources),
        np.ascontiguousarray(node[gates[order, 1:]]),
        np.concatenate(builder.tables)[order],
        following,
        controls,
        -1 if clock is None else int(node[clock]),
    )
    net = np.concatenate(builder.net_of)[original]
    read = np.unique(node[np.concatenate([np.zeros(0, np.int32), *stored])])
    return Circuit(netlist, logic, net, node[: netlist.net_count], read, builder.hides_state)
