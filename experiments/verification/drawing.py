"""Figures for the report: a suspect's cone, and where and when probes leak."""

import re
from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from ...analysis.probing.sets import Ints
from .subject import Subject
from .suspects import Suspect, net_name, place_of

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.figure import Figure

_MOST_NODES, _MOST_MODULES, _LONGEST_NAME = 40, 16, 26
_LEAKING, _PROBED, _OTHER = "#f4a6a0", "#ffd27f", "#e4e8ee"


def cone_graph(subject: Subject, suspect: Suspect) -> "nx.DiGraph":
    """The suspect's cone. A large one is cut to the shortest paths from the bits that leak."""
    import networkx as nx

    logic = subject.logic
    roots = [suspect.node, *(suspect.partner or ())[:1]]
    graph = nx.DiGraph()
    graph.add_nodes_from(roots)
    for node in logic.cones(np.array(roots)).items.tolist():
        if node >= logic.sources:
            graph.add_edges_from((it, node) for it in logic.pins[node - logic.sources] if it > 1)
    if len(graph) <= _MOST_NODES:
        return graph
    kept = set(roots)
    for root in roots:
        paths = nx.shortest_path(graph, target=root)
        leaking = [paths[node] for node, _ in suspect.observed if node in paths and node != root]
        for path in leaking or sorted(paths.values(), key=len):
            if len(kept) < _MOST_NODES:
                kept.update(path)
    return graph.subgraph(kept).copy()


def draw_cone(subject: Subject, suspect: Suspect, figure: "Figure") -> None:
    import networkx as nx

    graph = cone_graph(subject, suspect)
    position: dict[int, tuple[float, float]] = {}
    layers = list(nx.topological_generations(graph))
    for depth, layer in enumerate(layers):
        heights = {
            node: np.mean([position[it][1] for it in graph.pred[node]] or [-node]) for node in layer
        }
        for rank, node in enumerate(sorted(layer, key=heights.__getitem__)):
            position[node] = depth, (rank + 0.5) / len(layer) + 0.03 * (depth % 2)
    axes = figure.subplots()
    axes.set(xlim=(-0.6, len(layers) - 0.4), ylim=(-0.05, 1.08))
    axes.set_axis_off()
    nx.draw_networkx_edges(graph, position, ax=axes, edge_color="#8a93a0", node_size=500)
    leaking = {node for node, _ in suspect.observed}
    probed = {suspect.node, *(suspect.partner or ())[:1]}
    netlist = subject.circuit.netlist
    for node, (x, y) in position.items():
        label = _shortened(net_name(subject, node))
        if node >= subject.logic.sources:
            kind = netlist.type_of(netlist.driver[subject.circuit.net[node]]).name
            line = _shortened(place_of(subject, node)[1].rpartition("/")[2])
            label = f"{label}\n{kind}, {line}" if node in probed else kind
        colour = _LEAKING if node in leaking else _PROBED if node in probed else _OTHER
        box = {"boxstyle": "round", "facecolor": colour, "edgecolor": "none"}
        axes.text(x, y, label, ha="center", va="center", fontsize=7, bbox=box, parse_math=False)


def draw_map(subject: Subject, sites: Ints, figure: "Figure") -> None:
    step, probe = np.divmod(sites, len(subject.probes))
    module = {
        it: re.sub(r"\[\d+\]", "[*]", place_of(subject, subject.probes[it])[0]) or "(top)"
        for it in np.unique(probe).tolist()
    }
    modules = [module[it] for it in probe.tolist()]
    row = {name: k for k, (name, _) in enumerate(Counter(modules).most_common(_MOST_MODULES))}
    counts = np.zeros((len(row), len(subject.steps)))
    for name, when in zip(modules, step.tolist(), strict=True):
        if name in row:
            counts[row[name], when - subject.steps.start] += 1
    axes, first = figure.subplots(), subject.bench.first_cycle
    image = axes.imshow(
        np.ma.masked_equal(counts, 0),
        cmap="OrRd",
        vmin=0,
        aspect="auto",
        interpolation="nearest",
        extent=(first - 0.5, first + counts.shape[1] - 0.5, len(row) - 0.5, -0.5),
    )
    axes.set_yticks(range(len(row)), map(_shortened, row), fontsize=7, parse_math=False)
    axes.set_xlabel("cycle")
    axes.locator_params(axis="x", integer=True)
    figure.colorbar(image, label="probes")


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]
