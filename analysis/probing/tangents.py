"""Find the few bits of a wide cone that may leak faintly, from their derivatives at random points.

At one point, that is for one value of all inputs, the chain rule gives each variable's derivative
by each mask and each secret. If masks hide a secret, they can undo what its change does to the
probed bits. So an XOR of those bits is suspect where it is *stationary*: no mask moves it, but a
secret does. A quadratic function of correlation ``c`` is moved by no mask at ``c**2`` of all points
or at none. Gaussian elimination looks at all XORs of a cone at once, whatever its width.

This only nominates. Neither a stationary point nor the lack of one proves anything.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..jit import bare_kernel, subroutine
from .excerpt import Excerpt
from .freedoms import Scenario
from .programs import WORDS_PER_BLOCK, empty_block, run
from .sets import Ints, Sets, Words

POINTS_PER_SEARCH = 64 * WORDS_PER_BLOCK
_ONE, _ALL_ONES = np.uint64(1), ~np.uint64(0)
# Eliminating one member of a set costs about as much as so many parents in the chain rule.
_COST_OF_A_MEMBER = 4
_WORDS_OF_A_LOOP = 8
"""What entering a loop over a row's words costs."""


class _Graph(NamedTuple):
    """The parents of the excerpt's variables, and the members of the sets, as its rows."""

    parent_start: Ints
    parents: Ints
    member_start: Ints
    members: Ints


class _Room(NamedTuple):
    """A tangent has a bit for each mask, and then a word for 64 random changes of the secrets.

    A row of the ``matrix`` is a tangent, followed by the bits that say whose XOR it is.
    """

    tangents: Words
    matrix: Words
    pivot_of_row: Ints
    row_of_pivot: Ints
    found: Ints
    found_sizes: Ints


class Tangents:
    """Searches ``sets`` of the excerpt's variables."""

    def __init__(self, excerpt: Excerpt, sets: Sets, scenario: Scenario) -> None:
        self._excerpt, self._scenario = excerpt, scenario
        parents, self._widest = excerpt.parents, int(sets.sizes.max())
        rows = (excerpt.rows_of(it.items).astype(np.int32) for it in (parents, sets))
        self._graph = _Graph(parents.start, next(rows), sets.start, next(rows))
        self._child = parents.owners + excerpt.inputs + 1
        spans = (np.searchsorted(self._child, [it.start, it.stop]) for _, it in excerpt.stages)
        self._flips = [_apart(self._graph.parents, self._child, np.arange(*it)) for it in spans]
        # Many sets hold the same bits, so a point is tried on some only, and there are more points.
        share = len(parents.items) / (_COST_OF_A_MEMBER * len(sets.items))
        self._sets, self._chosen = len(sets), int(np.clip(share * len(sets), 1, len(sets)))

    @property
    def bytes(self) -> int:
        """What one search takes."""
        rows = self._excerpt.rows + 2 * len(self._child) + 2 * len(self._excerpt.variables)
        return empty_block(1).nbytes * rows + 256 * len(self._graph.members)

    def search(self, seed: tuple[int, ...]) -> tuple[Sets, int]:
        """The distinct stationary XORs at one block of random points, and the work in words."""
        excerpt, random = self._excerpt, np.random.default_rng(seed)
        block = empty_block(excerpt.rows)
        free = self._scenario.draw(random.bit_generator, WORDS_PER_BLOCK)
        block[1 : excerpt.inputs + 1] = excerpt.freedoms.leaves(free)
        room, found, work = self._room(random), [], 0
        for slopes in self._slopes(block):
            chosen = random.permuted(np.tile(np.arange(self._sets), (64, 1)), axis=1)
            work += _search(self._graph, slopes, chosen[:, : self._chosen].copy(), room)
            sizes = room.found_sizes[room.found_sizes > 0]
            xors = Sets.of_sizes(sizes, excerpt.variables[room.found[: sizes.sum()] - 1])
            found.append(xors.take(xors.distinct()[0]))
        return Sets.chain(found), work

    def _slopes(self, block: Words) -> Words:
        """By word of points and entry of the parents, where the child changes with that parent.

        Gate by gate, the chain rule would depend on how synthesis built an XOR.
        """
        slopes = np.empty((len(self._child), block.shape[1]), np.uint64)
        for (operations, made), flips in zip(self._excerpt.stages, self._flips, strict=True):
            run(operations, block)
            values = block[made].copy()
            for parents, entries in flips:
                block[parents] ^= _ALL_ONES
                run(operations, block)
                block[parents] ^= _ALL_ONES
                children = self._child[entries]
                slopes[entries] = block[children] ^ values[children - made.start]
            block[made] = values
        return np.ascontiguousarray(slopes.T)

    def _room(self, random: np.random.Generator) -> _Room:
        excerpt, freedoms = self._excerpt, self._excerpt.freedoms
        masks = len(freedoms.masks)
        words = masks // 64 + 2
        free = np.zeros((len(freedoms), words), np.uint64)
        # The newest masks are the first pivots, since few variables share them.
        column = np.arange(masks, dtype=np.uint64)[::-1]
        free[np.arange(masks), column // 64] = _ONE << column % 64
        free[masks : masks + freedoms.secrets, -1] = random.bit_generator.random_raw(
            freedoms.secrets
        )
        tangents = np.zeros((len(excerpt.variables) + 1, words), np.uint64)
        tangents[1 : excerpt.inputs + 1] = freedoms.leaves(free)
        return _Room(
            tangents,
            matrix=np.zeros((self._widest, words + self._widest // 64 + 1), np.uint64),
            pivot_of_row=np.zeros(self._widest, np.int64),
            row_of_pivot=np.full(64 * words, -1, np.int64),
            found=np.empty(64 * len(self._graph.members), np.int32),
            found_sizes=np.zeros((64, self._chosen), np.int64),
        )


def _apart(parent: Ints, child: Ints, entries: Ints) -> list[tuple[Ints, Ints]]:
    """Groups of parents with no child in common, which can flip together, and their entries."""
    children: dict[int, list[int]] = {}
    for row, reader in zip(parent[entries].tolist(), child[entries].tolist(), strict=True):
        children.setdefault(row, []).append(reader)
    groups_read, group = dict[int, int](), dict[int, int]()
    for row, readers in children.items():
        taken = 0
        for reader in readers:
            taken |= groups_read.get(reader, 0)
        group[row] = (~taken & taken + 1).bit_length() - 1
        for reader in readers:
            groups_read[reader] = groups_read.get(reader, 0) | 1 << group[row]
    of_entry = np.array([group[it] for it in parent[entries].tolist()], np.int64)
    members = (entries[of_entry == it] for it in np.unique(of_entry))
    return [(np.unique(parent[it]), it) for it in members]


@subroutine
def _propagate(graph: _Graph, slopes: Any, point: int, tangents: Any) -> int:
    """The chain rule, for the rows of ``tangents`` that are no leaves. Returns the work."""
    start, words = graph.parent_start, tangents.shape[1]
    first = len(tangents) - len(start) + 1
    for index in range(len(start) - 1):
        own = tangents[first + index]
        for word in range(words):
            own[word] = 0
        for entry in range(start[index], start[index + 1]):
            if slopes[entry] >> np.uint64(point) & _ONE:
                theirs = tangents[graph.parents[entry]]
                for word in range(words):
                    own[word] ^= theirs[word]
    return int(len(graph.parents) * (words + _WORDS_OF_A_LOOP) // 2)


@subroutine
def _reduce(row: Any, room: _Room) -> tuple[int, int]:
    """Subtract earlier rows. Returns the first mask that is no pivot or -1, and the rows used."""
    used = 0
    for word in range(room.tangents.shape[1] - 1):
        while row[word]:
            pivot = 64 * word + np.int64(trailing_zeros(row[word]))
            if room.row_of_pivot[pivot] < 0:
                return int(pivot), used
            earlier = room.matrix[room.row_of_pivot[pivot]]
            for other in range(len(row)):
                row[other] ^= earlier[other]
            used += 1
    return -1, used


@subroutine
def _stationary(members: Any, found: Any, room: _Room) -> tuple[int, int]:
    """Leave in ``found`` the members of one stationary XOR. Returns their number, and the work."""
    words, rank, size, rows = room.tangents.shape[1], 0, 0, 0
    for place in range(len(members)):
        row, tangent = room.matrix[rank], room.tangents[members[place]]
        for word in range(words):
            row[word] = tangent[word]
        for word in range(words, len(row)):
            row[word] = 0
        row[words + (place >> 6)] = _ONE << np.uint64(place & 63)
        pivot, used = _reduce(row, room)
        rows += 1 + used
        if pivot >= 0:
            room.pivot_of_row[rank], room.row_of_pivot[pivot] = pivot, rank
            rank += 1
        elif row[words - 1]:
            for other in range(place + 1):
                if row[words + (other >> 6)] >> np.uint64(other & 63) & _ONE:
                    found[size] = members[other]
                    size += 1
            break
    for pivot in room.pivot_of_row[:rank]:
        room.row_of_pivot[pivot] = -1
    return size, rows * (room.matrix.shape[1] + _WORDS_OF_A_LOOP)


@bare_kernel
def _search(graph: _Graph, slopes: Any, chosen: Any, room: _Room) -> int:
    """At 64 points, each with its ``chosen`` sets. Returns the work."""
    work = count = 0
    for point in range(64):
        work += _propagate(graph, slopes, point, room.tangents)
        for position, index in enumerate(chosen[point]):
            members = graph.members[graph.member_start[index] : graph.member_start[index + 1]]
            size, spent = _stationary(members, room.found[count:], room)
            room.found_sizes[point, position] = size
            count, work = count + size, work + spent
    return work
