"""One cycle of a circuit as truth tables, and its cones."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from .sets import Ints, Sets, Words

MAX_PINS = 6
UNKNOWN = -1
"""In ``Logic.next``: an input, or storage whose next value is not one gate's."""


@dataclass(frozen=True, eq=False)
class Logic:
    """Nodes are the ``sources`` (0, 1, inputs and stored bits), then gates after what they read.

    Gate ``g`` is node ``sources + g``. It reads ``pins[g]``, which is padded with -1, and its table
    has 64 rows. A flip-flop ``s`` takes node ``next[s]`` when node ``controls[s, 0]`` rises, unless
    its asynchronous ``controls[s, 1:]`` say otherwise. ``clock`` is a source, or -1.
    """

    sources: int
    pins: NDArray[np.int32]
    tables: Words
    next: NDArray[np.int32]
    controls: NDArray[np.int32]
    clock: int

    @property
    def nodes(self) -> int:
        return self.sources + len(self.tables)

    def cones(self, roots: Ints) -> Sets:
        """For each root, the nodes that it reads through gates, each after those that it reads."""
        return self._walk(roots, self.nodes)

    def supports(self, roots: Ints) -> Sets:
        """The sources in each root's cone. Those that meet early stand close together."""
        return self._walk(roots, self.sources)

    @cached_property
    def next_cones(self) -> Sets:
        return self.cones(np.maximum(self.next, 0))

    def _walk(self, roots: Ints, below: int) -> Sets:
        return Sets(*_depth_first(self.sources, self.pins, roots.astype(np.int64), below))


@njit(cache=True, nogil=True)
def _depth_first(sources: int, pins: Any, roots: Any, below: int) -> tuple[Any, Any]:
    nodes = sources + len(pins)
    seen_in, next_pin = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    path, start = np.zeros(nodes, np.int64), np.zeros(len(roots) + 1, np.int64)
    found, visit = np.empty(0, np.int32), 0
    # The first round only counts.
    for filling in range(2):
        count = 0
        for index in range(len(roots)):
            visit += 1
            depth, path[0], next_pin[0] = 0, roots[index], 0
            while depth >= 0:
                node, pin = path[depth], next_pin[depth]
                if node >= sources and pin < MAX_PINS and pins[node - sources, pin] >= 0:
                    child = pins[node - sources, pin]
                    next_pin[depth] += 1
                    if seen_in[child] != visit:
                        seen_in[child] = visit
                        depth += 1
                        path[depth], next_pin[depth] = child, 0
                else:
                    if node < below:
                        if filling:
                            found[count] = node
                        count += 1
                    depth -= 1
            start[index + 1] = count
        if not filling:
            found = np.empty(count, np.int32)
    return start, found
