"""Which inputs are secret, known or random, and the stimuli that verification needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ...analysis.probing.sets import Ints, Words, first_appearances, scramble
from ...analysis.probing.unrolling import KNOWN, MASK, SECRET, Leaves
from ...simulator.stimulus import LANES
from ..bench import Bench
from ..design import Input
from ..stimulus.batch import Batch
from ..stimulus.plan import Sharing

_CONSTANT_KEY = np.uint64(0)


def is_secret(spec: Input) -> bool:
    return spec.role == "data" or (spec.role == "key" and spec.shares > 1)


@dataclass(frozen=True, eq=False)
class Scenario:
    """One value of every input, by row of the plan: all ones or all zeros."""

    rows: Words


class Stimuli:
    """Batches in which known values are the same in all traces, so that nothing hides behind them."""

    def __init__(self, bench: Bench, seed: int) -> None:
        self.bench, self.seed = bench, seed
        self.plan = plan = bench.plan(paged=False)
        self.secret: list[Sharing] = []
        self.known: list[Sharing] = []
        self.random: list[Sharing] = []
        for sharing in plan.sharings.values():
            spec = sharing.wired.spec
            earlier = spec.role == "data" and sharing.operation != plan.schedule.tested
            if spec.role == "random" or earlier:
                self.random.append(sharing)
            else:
                (self.secret if is_secret(spec) else self.known).append(sharing)

    def scenario(self, number: int) -> Scenario:
        """The design's fixed values come first, then random ones."""
        listed = number < len(self.bench.fixed_values)
        batch = self._draw([0, number], LANES, lambda rows: None, fixed=number if listed else 0)
        if not listed:
            batch = self.free([0, number], LANES)
        return Scenario(-(batch.rows[:, :1] & np.uint64(1)))

    def free(self, seed: Sequence[int], traces: int) -> Batch:
        """Everything is random that may be, unshared keys too."""
        keys = [it for it in self.known if it.wired.spec.role == "key"]
        return self._draw(
            seed, traces, lambda rows: self._randomise(rows, self.secret + keys, seed)
        )

    def remasked(self, batch: Batch, seed: Sequence[int]) -> Batch:
        """The same unshared values under other masks."""

        def edit(rows: Words) -> None:
            for sharing in self.secret + self.known:
                rows[sharing.value] = batch.rows[sharing.value]

        return self._draw(seed, batch.traces, edit)

    def group(self, scenario: Scenario, seed: Sequence[int], traces: int, *, fixed: bool) -> Batch:
        """The scenario's known values, with its secrets or with random ones."""

        def edit(rows: Words) -> None:
            for sharing in self.known + self.secret * fixed:
                rows[sharing.value] = scenario.rows[sharing.value]
            if not fixed:
                self._randomise(rows, self.secret, seed)

        return self._draw(seed, traces, edit)

    def _draw(
        self, seed: Sequence[int], traces: int, edit: Callable[[Words], None], fixed: int = 0
    ) -> Batch:
        entropy = [self.seed, len(seed), *seed]
        return self.bench.stimulus(entropy, traces, fixed=fixed, groups="fixed", edit=edit)

    def _randomise(self, rows: Words, sharings: list[Sharing], seed: Sequence[int]) -> None:
        """A key keeps its value from one operation to the next."""
        generator = np.random.SFC64([len(seed), *seed, self.seed, 1])
        drawn: dict[str, Words] = {}
        for sharing in sharings:
            name = sharing.wired.name
            if name not in drawn:
                drawn[name] = generator.random_raw(rows[sharing.value].shape)
            rows[sharing.value] = drawn[name]


def find_leaves(stimuli: Stimuli, batch: Batch, inputs: Ints, values: Words) -> Leaves:
    """Match what the sources ``inputs`` showed, by cycle, with the rows of a ``free`` batch.

    Matching by value needs no knowledge of streams or scripts. What matches no row is taken as
    secret, with an unknown distribution.
    """
    row_keys, row_signs = _keys(batch.rows)
    keys, signs = _keys(values)
    distinct, first = np.unique(keys, return_index=True)

    def first_cycle(wanted: Words) -> Ints:
        place = np.searchsorted(distinct, wanted).clip(max=len(distinct) - 1)
        return np.where(distinct[place] == wanted, first[place] // keys.shape[1], -1)

    table = _describe_rows(stimuli, row_keys)
    table = table[first_appearances(row_keys[table["row"]])[0]]
    cycle = first_cycle(row_keys[table["row"]])
    table, cycle = (it[(cycle >= 0) | (table["taint"] != MASK)] for it in (table, cycle))
    strangers = np.setdiff1d(distinct, row_keys[table["row"]])
    rank = np.select([table["taint"] <= KNOWN, table["taint"] == SECRET], [-2, -1], cycle)
    rank = np.concatenate([rank, np.full(len(strangers), -1)])
    order = np.argsort(rank, kind="stable")

    def arranged(of_rows: Ints, of_strangers: Ints | int) -> Ints:
        rest = np.broadcast_to(of_strangers, len(strangers)).astype(of_rows.dtype)
        return np.concatenate([of_rows, rest])[order]

    leaf_keys = arranged(row_keys[table["row"]], strangers)
    by_key = np.argsort(leaf_keys)
    leaf = by_key[np.searchsorted(leaf_keys[by_key], keys)]
    inverted = signs ^ arranged(row_signs[table["row"]], 0)[leaf]
    sharing = arranged(table["sharing"], -1)
    shares = np.flatnonzero(sharing >= 0)
    siblings = np.zeros((len(order), 2), np.int32)
    for column, side in enumerate(("left", "right")):
        place = np.searchsorted(sharing[shares], sharing[shares], side)  # type: ignore[call-overload]
        siblings[shares, column] = shares[:1] + place
    return Leaves(
        inputs=inputs,
        literals=(2 * leaf + inverted).astype(np.int32),
        taint=arranged(table["taint"], SECRET).astype(np.uint8),
        plain=arranged(table["plain"], 0).astype(np.bool_),
        siblings=siblings,
        secret=arranged(table["secret"], 0),
        later_masks=np.searchsorted(rank[order], np.arange(len(values)), "right"),
    )


_ROW = np.dtype(
    [("row", "i8"), ("taint", "u1"), ("plain", "u1"), ("sharing", "i8"), ("secret", "u8")]
)


def _describe_rows(stimuli: Stimuli, keys: Words) -> np.ndarray:
    """The rows that may reach a pin and vary. The constant is first; shares stand together."""
    parts = [np.array([(0, 0, True, -1, 0)], _ROW)]

    def add(rows: Ints, taint: int, plain: bool) -> np.ndarray:
        part = np.zeros(rows.size, _ROW)
        part["row"], part["taint"], part["plain"], part["sharing"] = rows.ravel(), taint, plain, -1
        parts.append(part)
        return part

    for sharing in stimuli.known:
        spec = sharing.wired.spec
        alone = spec.shares == 1
        add(sharing.shares, KNOWN if alone else MASK, alone and not spec.choices)
    for sharing in stimuli.secret:
        rows, boolean = sharing.shares.T, sharing.wired.spec.encoding == "boolean"
        part = add(rows, SECRET, boolean)
        value = np.repeat(np.arange(sharing.value.start, sharing.value.stop), rows.shape[1])
        part["sharing"], part["secret"] = value, keys[value]
    specs = stimuli.bench.design.inputs
    for sharing in stimuli.random:
        add(sharing.shares, MASK, not sharing.wired.spec.nonzero)
    for variable in stimuli.plan.variables:
        if variable.kind == "random":
            rows = np.arange(variable.rows.start, variable.rows.stop)
            add(rows, MASK, not specs[variable.input].nonzero)
    table = np.concatenate(parts)
    return table[(keys[table["row"]] != _CONSTANT_KEY) | (table["row"] == 0)]


def _keys(values: Words) -> tuple[Words, Ints]:
    """A hash of each row that its complement shares and that is 0 for constants, and its first bit."""
    signs = values[..., 0] & np.uint64(1)
    keys = np.zeros(signs.shape, np.uint64)
    zero = scramble(np.zeros(1, np.uint64))
    for word in range(values.shape[-1]):
        keys = scramble(keys ^ values[..., word] ^ -signs) ^ zero
    return keys, signs.astype(np.int64)
