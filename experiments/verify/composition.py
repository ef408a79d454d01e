"""Settle every order at once, for a design of PINI gadgets and share-wise logic.

Each gadget is decided alone, for any shares in every cycle, with glitches. Logic that reads one
share index only is PINI as it stands. With randomness of its own for each gadget the whole is PINI,
and so withstands any probes that are fewer than the shares (Cassiers and Standaert, IEEE TIFS 2020;
with glitches, Cassiers, Grégoire, Levi and Standaert, IEEE TC 2021).
"""

from dataclasses import dataclass

import networkx as nx
import numpy as np

from ...analysis.probing.composition import Timing, timing_of
from ...analysis.probing.notions import BeyondReachError, Gadget, NotionCheck
from ...analysis.probing.sets import Flags, Ints
from ...analysis.probing.unrolling import KNOWN, MASK, SECRET
from ...netlists.coverage import Coverage
from ...simulator.testbench.bench import Bench
from ...simulator.testbench.life import lives
from ..core.progress import Progress
from .binding import BoundLife
from .domains import Connections, guess_domains, index_of, port_domains
from .modules import (
    Module,
    cells_by_path,
    literals_of,
    module_of,
    moves_with_the_rising_edge,
    netlist_of,
    on_its_own,
    output_sites,
    pins_named,
)
from .options import VerifyOptions
from .result import Property

_LARGEST_GADGET = 1500
"""In cells."""
_STEPS_OF_A_FIRST_LOOK = 6
_OF_UNDECIDED_PROBES = (
    "effort",
    "test-power",
    "wide-cone",
    "public-values",
    "unconfirmed-leak",
    "sampling",
)
BY_COMPOSITION = Property("pass", "proved by the composition of PINI gadgets")


@dataclass(frozen=True)
class Composition:
    """``obstacle`` is None if the design composes, and else says why not.

    ``domains`` is by net, as ``guess_domains`` gives it.
    """

    order: int
    gadgets: tuple[str, ...]
    obstacle: str | None
    domains: list[int]

    @property
    def holds(self) -> bool:
        return self.obstacle is None

    @property
    def statement(self) -> str:
        count = len(self.gadgets)
        gadgets = f"{count:,} gadget{'s' * (count != 1)} that {'are' if count != 1 else 'is'}"
        if not self.holds:
            return f"The design has {gadgets} PINI, but does not compose: {self.obstacle}."
        return (
            f"The design is built of share-wise logic and {gadgets} PINI at order {self.order}, "
            "with fresh randomness for each. That proves this order for the whole."
        )


class _NoCompositionError(Exception):
    """Its text completes the sentence "The design does not compose:"."""


def compose(bound: BoundLife, order: int) -> Composition:
    """``bound`` must be in the robust model. What holds there holds in the others."""
    composer = _Composer(bound, order)
    try:
        composer.check()
    except _NoCompositionError as error:
        return Composition(order, tuple(composer.gadgets), str(error), composer.domains)
    return Composition(order, tuple(composer.gadgets), None, composer.domains)


def compose_modes(
    bench: Bench, order: int, options: VerifyOptions, progress: Progress
) -> Composition | None:
    """That of the first mode which does not compose, or of the last. None without any gadget."""
    if order < 2 or not any(bench.netlist.cell_instances):
        return None
    modes = lives(bench)
    for life in modes:
        progress.start("Looking for gadgets")
        if not (
            composition := compose(BoundLife(life, options, progress, len(modes)), order)
        ).holds:
            break
    return composition if composition.gadgets else None


def without_undecided(coverage: Coverage) -> Coverage:
    """What is left of an examination's coverage once all its probes are proved in another way."""
    return Coverage(
        tuple(it for it in coverage.gaps if it.kind not in _OF_UNDECIDED_PROBES),
        tuple(it for it in coverage.assumptions if it.kind not in _OF_UNDECIDED_PROBES),
    )


class _Composer:
    def __init__(self, bound: BoundLife, order: int) -> None:
        self._bound, self._order, self._netlist = bound, order, bound.netlist
        self._connections = Connections(bound.netlist)
        self._ports = port_domains(bound)
        self.domains = guess_domains(self._connections, self._ports)
        self._paths = cells_by_path(bound.netlist)
        self._decided: dict[tuple[object, ...], Timing | None] = {}
        self.gadgets: dict[str, tuple[Module, Timing]] = {}

    def check(self) -> None:
        variables = self._bound.circuit.variables
        first, end = variables.leaves.siblings[variables.leaves.taint == SECRET].T
        if not (self._bound.whole and variables.plain.all() and (end - first > self._order).all()):
            raise _NoCompositionError("its inputs are not all uniform, with shares enough")
        if None in map(index_of, self._ports.values()):
            raise _NoCompositionError("one port carries several shares")
        self._find_gadgets()
        self._check_randomness()
        self._check_loops()

    def _find_gadgets(self) -> None:
        """Around each cell in which shares meet, the smallest instance that is PINI."""
        waived = self._bound.circuit.probes.waived.min(axis=0)[self._bound.extracted.node]
        mixing = {cell for cell in range(self._netlist.cell_count) if self._mixes(cell)}
        # Shares may be put together where no probe stands, if none stands on what follows either.
        mixing = {it for it in mixing if not self._leads_only_to(it, waived)}
        waiting = {self._netlist.cell_instances[cell] for cell in mixing}
        while waiting:
            small = [it for it in waiting if it and len(self._paths[it]) <= _LARGEST_GADGET]
            if not small:
                covered = {cell for path in self.gadgets for cell in self._paths[path]}
                net = self._connections.drives[min(mixing - covered)][0]
                name = self._netlist.net_names[net]
                raise _NoCompositionError(f"shares meet in {name}, in no PINI gadget")
            depth = max(it.count(".") for it in small)
            paths = sorted(it for it in small if it.count(".") == depth)
            waiting = waiting.difference(paths).union(map(self._parent, self._decide(paths)))
        inner = {it for it in self.gadgets if not self.gadgets.keys().isdisjoint(self._above(it))}
        self.gadgets = {path: it for path, it in self.gadgets.items() if path not in inner}

    def _mixes(self, cell: int) -> bool:
        nets = self._connections.reads[cell] + self._connections.drives[cell]
        domains = {self.domains[net] for net in nets} - {0}
        return bool(self._connections.drives[cell]) and (
            len(domains) > 1 or None in map(index_of, domains)
        )

    def _leads_only_to(self, cell: int, allowed: Flags) -> bool:
        seen, waiting = {cell}, [cell]
        while waiting:
            for net in self._connections.drives[waiting.pop()]:
                if not allowed[net]:
                    return False
                waiting += (new := set(self._connections.readers[net]) - seen)
                seen |= new
        return True

    def _above(self, path: str) -> list[str]:
        parts = path.split(".")
        prefixes = (".".join(parts[:length]) for length in range(len(parts) - 1, 0, -1))
        return [it for it in prefixes if it in self._paths]

    def _parent(self, path: str) -> str:
        return next(iter(self._above(path)), "")

    def _decide(self, paths: list[str]) -> list[str]:
        """Adds the instances that are PINI to the gadgets, and returns the others."""
        bound = self._bound
        modules = [module_of(bound, self._connections, it, self._paths[it]) for it in paths]
        modules = [it for it in modules if self._has_clean_ports(it)]
        plain = sorted({net for it in modules for net in it.inputs if not self.domains[net]})
        literals, taints = literals_of(bound, np.array(plain, np.int64))
        shown = {net: (literals[:, k], taints[:, k]) for k, net in enumerate(plain)}
        for module in modules:
            if timing := self._timing_if_pini(module, shown):
                self.gadgets[module.path] = module, timing
        return [it for it in paths if it not in self.gadgets]

    def _has_clean_ports(self, module: Module) -> bool:
        domains = {self.domains[net] for net in module.inputs + module.outputs} - {0}
        aligned = moves_with_the_rising_edge(self._bound, np.array(module.inputs, np.int64))
        return None not in map(index_of, domains) and bool(aligned.all())

    def _timing_if_pini(self, module: Module, shown: dict[int, tuple[Ints, Ints]]) -> Timing | None:
        """Shares are new in every step. Controls and masks come as they do in the design."""
        steps = self._bound.circuit.variables.steps
        numbers: dict[int, int] = {0: 0}
        described, columns = [(0, -1)], []
        for net in module.inputs:
            if (share := index_of(self.domains[net])) is not None:
                columns.append((2 * (len(described) + np.arange(steps))).tolist())
                described += [(SECRET, share)] * steps
                continue
            columns.append([])
            for literal, taint in zip(*(it.tolist() for it in shown[net]), strict=True):
                if (leaf := numbers.setdefault(literal >> 1, len(described))) == len(described):
                    described.append((KNOWN if taint <= KNOWN else MASK, -1))
                columns[-1].append(2 * leaf + literal % 2)
        netlist, literals = netlist_of(self._bound, module), np.array(columns).T
        taint_of, index = np.array(described).T
        own_outputs = zip(netlist.ports["outputs"].nets, module.outputs, strict=True)
        domains = {own: self.domains[net] for own, net in own_outputs}
        arrays = netlist.cell_type, netlist.pin_net, literals, taint_of, index
        key = netlist.types, *(it.tobytes() for it in arrays), *domains.items()
        key += (tuple(netlist.initial.items()),)
        if key not in self._decided:
            # What is no gadget mostly shows so at once, and may cost minutes over a whole cipher.
            for length in sorted({min(_STEPS_OF_A_FIRST_LOOK, steps), steps}):
                alone = on_its_own(self._bound, module, literals[:length], taint_of)
                self._decided[key] = self._check_gadget(alone, index, domains)
                if self._decided[key] is None:
                    break
        return self._decided[key]

    def _check_gadget(
        self, alone: BoundLife, index: Ints, domains: dict[int, int]
    ) -> Timing | None:
        circuit = alone.circuit
        steps = np.arange(circuit.variables.steps)
        others = output_sites(alone, {net: 0 for net, it in domains.items() if not it}, steps)
        if others and len(circuit.observe(np.array(list(others)), transitions=False).items):
            # An output that is no share shows a mask, which is then not the gadget's alone.
            return None
        shares = {net: it.bit_length() - 1 for net, it in domains.items() if it}
        gadget = Gadget(circuit, np.minimum(index, 0), index, output_sites(alone, shares, steps))
        check = NotionCheck(gadget, "pini")
        try:
            # Most instances that fail do so at once, and need not be counted at the full order.
            holds = check.decide(1).holds and check.decide(self._order).holds
        except BeyondReachError:
            return None
        return timing_of(gadget, check) if holds else None

    def _check_randomness(self) -> None:
        """Each mask comes from a port that leads to one gadget, through buffers at most."""
        bound, names, connections = self._bound, self._netlist.net_names, self._connections
        leaves = bound.circuit.variables.leaves
        inputs = [(path, net) for path, (it, _) in self.gadgets.items() for net in it.inputs]
        inputs = [(path, net) for path, net in inputs if not self.domains[net]]
        _, taints = literals_of(bound, np.array([net for _, net in inputs], np.int64))
        owner_of_port: dict[int, str] = {}
        for (path, net), hidden in zip(inputs, taints.max(axis=0) > KNOWN, strict=True):
            while hidden and (cell := int(self._netlist.driver[net])) >= 0:
                if not self._is_buffer(cell):
                    raise _NoCompositionError(f"the randomness {names[net]} comes from no port")
                (net,) = connections.reads[cell]
            if hidden:
                owner_of_port[net] = path
                self._check_readers(net, path)
        owner_of_leaf: dict[int, str | None] = {}
        for source, shown in zip(leaves.inputs.tolist(), leaves.literals.T >> 1, strict=True):
            net = int(bound.extracted.net[source])
            owner = owner_of_port.get(net)
            for leaf in np.unique(shown[leaves.taint[shown] == MASK]).tolist():
                if owner_of_leaf.setdefault(leaf, owner) != owner:
                    raise _NoCompositionError(f"the bits of {names[net]} come on another port too")

    def _check_readers(self, port: int, path: str) -> None:
        inside, waiting = set(self._paths[path]), [port]
        while waiting:
            for cell in set(self._connections.readers[waiting.pop()]) - inside:
                if not self._is_buffer(cell):
                    other = self._netlist.cell_instances[cell] or self._netlist.top
                    name = self._netlist.net_names[port]
                    raise _NoCompositionError(f"{path} shares the randomness {name} with {other}")
                waiting += self._connections.drives[cell]

    def _is_buffer(self, cell: int) -> bool:
        return len(self._connections.reads[cell]) == 1 and not self._netlist.type_of(cell).states

    def _check_loops(self) -> None:
        """See ``analysis.probing.composition``. An edge weighs the cycles that it surely takes."""
        netlist, graph = self._netlist, nx.DiGraph()
        inside = {cell for path in self.gadgets for cell in self._paths[path]}
        aligned = moves_with_the_rising_edge(self._bound, np.arange(netlist.net_count))
        for cell in set(range(netlist.cell_count)) - inside:
            kinds = {state.kind for state in netlist.type_of(cell).states}
            delayed = set(pins_named(netlist, cell, "data")) if "latch" not in kinds else set()
            for role in ("clock", "clear", "preset") if delayed else ():
                delayed -= set(pins_named(netlist, cell, role))
            for net in (it for it in self._connections.reads[cell] if self.domains[it]):
                for driven in self._connections.drives[cell]:
                    stored = self._bound.extracted.node[driven] < self._bound.circuit.logic.sources
                    weight = net in delayed and stored and aligned[driven]
                    graph.add_edge(net, driven, weight=int(weight))
        for path, (module, timing) in self.gadgets.items():
            graph.add_edges_from(((net, (path, "in")) for net in module.inputs), weight=0)
            graph.add_edges_from((((path, "out"), net) for net in module.outputs), weight=0)
            graph.add_edge((path, "in"), (path, "out"), weight=max(timing.latency, 0))
        for part in nx.strongly_connected_components(graph):
            looped = {path: it for path, (_, it) in self.gadgets.items() if (path, "in") in part}
            if len(part) == 1 or not looped:
                continue
            longest = self._order * max(it.span for it in looped.values())
            for path, timing in looped.items():
                cutoff = max(longest - timing.latency, 0)
                near = nx.single_source_dijkstra_path_length(graph, (path, "out"), cutoff)
                back = near.get((path, "in"), longest + 1)
                if timing.latency < 0 or back + timing.latency <= longest:
                    raise _NoCompositionError(
                        f"the outputs of {path} may come back to it so soon that transitions "
                        "join a result to its own operands"
                    )
