"""First- and second-order probing of a small netlist by brute force, to judge `verify` against.

It shares no code with the simulator or with `verify`. Every net gets a probe, which sees each
register and input of its cone in one cycle and in the cycle before. All values of the input bits
that those can depend on are tried, and what the probe sees is counted for each secret.
"""

from functools import cache
from itertools import combinations

import numpy as np

MOST_BITS = 18


class TooLarge(Exception):
    """No leak was found, but some probe depends on more than ``MOST_BITS`` input bits."""


class Oracle:
    """For designs without a reset, of plain flip-flops, and of data, random and control inputs."""

    def __init__(self, bench, transitions=True):
        self.netlist, self.cycles, self.transitions = bench.netlist, bench.cycles, transitions
        self.pins = {}
        for name, wired in bench.wiring.inputs.items():
            for (share, bit), pin in np.ndenumerate(wired.pins):
                self.pins[int(bench.wiring.ports.nets[pin])] = name, wired.spec, share, bit
        self.stable, self.atoms = cache(self._stable), cache(self._atoms)

    def leaks(self, order=1):
        nets = range(2, self.netlist.net_count)
        views = {self.view(net, cycle) for net in nets for cycle in range(self.cycles)}
        if order == 2:
            views |= {first | second for first, second in combinations(views, 2)}
        harmless = []
        for view in sorted(views, key=lambda it: (len(self._bits_of(it)), -len(it), sorted(it))):
            if any(view <= other for other in harmless):
                continue
            if self.tells(view):
                return True
            harmless.append(view)
        return False

    def view(self, net, cycle):
        cycles = {cycle, max(cycle - self.transitions, 0)}
        return frozenset((source, when) for source in self.stable(net) for when in cycles)

    def _stable(self, net):
        cell = self.netlist.driver[net]
        if cell < 0 or self.netlist.type_of(cell).states:
            return frozenset([net])
        return frozenset().union(*(self.stable(int(it)) for it in self.netlist.inputs_of(cell)))

    def _input(self, net, cycle):
        """A constant, or the name of a free bit: (input, bit, share or cycle)."""
        if net not in self.pins:
            return net == 1
        name, spec, share, bit = self.pins[net]
        if spec.role == "control":
            return bool(spec.values[min(cycle, len(spec.values) - 1)] >> bit & 1)
        if spec.role == "random":
            return name, bit, cycle
        last = self.cycles if spec.to_cycle is None else spec.to_cycle
        return (name, bit, share) if spec.from_cycle <= cycle <= last else False

    def _reads(self, net, cycle):
        """A net's function, and the (net, cycle) on each of its pins; no function in cycle -1."""
        cell = self.netlist.driver[net]
        kind = self.netlist.type_of(cell)
        function = kind.outputs[list(self.netlist.outputs_of(cell)).index(net)].function
        if kind.states:
            assert function.table == 0b10, "only a flip-flop's true output is understood"
            function, cycle = kind.states[0].data, cycle - 1
        nets = dict(zip((it.name for it in kind.inputs), self.netlist.inputs_of(cell), strict=True))
        pins = {name: (int(nets[name]), cycle) for name in function.variables()}
        return (function, pins) if cycle >= 0 else (None, {})

    def _atoms(self, net, cycle):
        if self.netlist.driver[net] < 0:
            atom = self._input(net, cycle)
            return frozenset([] if isinstance(atom, bool) else [atom])
        return frozenset().union(*(self.atoms(*it) for it in self._reads(net, cycle)[1].values()))

    def _bits_of(self, view):
        return frozenset().union(*(self.atoms(*it) for it in view))

    def tells(self, view):
        """Whether these (net, cycle) pairs, taken together, depend on the secrets."""
        atoms = self._bits_of(view)
        shares = {
            name: spec.shares for name, spec, _, _ in self.pins.values() if spec.role == "data"
        }
        whole = [
            [(name, bit, share) for share in range(shares[name])]
            for name, bit, share in sorted(atoms)
            if name in shares and share == 0
        ]
        whole = [sharing for sharing in whole if atoms.issuperset(sharing)]
        if not whole:
            return False
        if len(atoms) > MOST_BITS:
            raise TooLarge
        numbers = np.arange(1 << len(atoms))
        bits = {atom: (numbers >> k & 1).astype(np.uint8) for k, atom in enumerate(sorted(atoms))}

        @cache
        def value(net, cycle):
            if self.netlist.driver[net] < 0:
                atom = self._input(net, cycle)
                return np.uint8(atom) if isinstance(atom, bool) else bits[atom]
            function, pins = self._reads(net, cycle)
            if function is None:
                return np.uint8(0)
            rows = range(1 << len(function.args))
            table = np.array([function.table >> row & 1 for row in rows], np.uint8)
            return table[sum(value(*pins[name]) << k for k, name in enumerate(function.args))]

        seen, secret = np.zeros_like(numbers), np.zeros_like(numbers)
        for count, source in enumerate(sorted(view)):
            seen = 2 * seen + value(*source)
            if count % 40 == 39:
                seen = np.unique(seen, return_inverse=True)[1]
        for sharing in whole:
            secret = 2 * secret + sum(bits[share] for share in sharing) % 2
        by_secret = seen[np.lexsort((seen, secret))].reshape(1 << len(whole), -1)
        value.cache_clear()
        return bool((by_secret != by_secret[0]).any())
