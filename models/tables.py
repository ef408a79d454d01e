"""Look-ups in a library's tables: bilinear, and extrapolated from the nearest two entries."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from ..netlists.cells import Table

Floats = NDArray[np.float64]
NO_TABLE = -1


def _flatten(table: Table) -> list[float]:
    values = (value for row in table.values for value in row)
    return [len(table.slews), len(table.loads), *table.slews, *table.loads, *values]


class TablePool:
    """Many tables in one array, for kernels. Each is known by its offset."""

    def __init__(self) -> None:
        self._data: list[float] = []
        self._offsets: dict[int, int] = {}

    def add(self, table: Table | None) -> int:
        """The offset of a table, which must outlive the pool."""
        if table is None:
            return NO_TABLE
        if id(table) not in self._offsets:
            self._offsets[id(table)] = len(self._data)
            self._data += _flatten(table)
        return self._offsets[id(table)]

    def array(self) -> Floats:
        return np.array(self._data, np.float64)


@njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _locate(pool: Floats, axis: int, size: int, value: float) -> tuple[int, int, float]:
    if size == 1:
        return 0, 0, 0.0
    low = 0
    while low < size - 2 and value > pool[axis + low + 1]:
        low += 1
    span = pool[axis + low + 1] - pool[axis + low]
    return low, low + 1, (value - pool[axis + low]) / span if span else 0.0


@njit(_nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def pooled_value(pool: Floats, offset: int, slew: float, load: float) -> float:
    """One value of the table at ``offset``. Only kernels can call it."""
    rows, columns = int(pool[offset]), int(pool[offset + 1])
    top, bottom, down = _locate(pool, offset + 2, rows, slew)
    left, right, across = _locate(pool, offset + 2 + rows, columns, load)
    upper = offset + 2 + rows + columns + top * columns
    lower = offset + 2 + rows + columns + bottom * columns
    first = pool[upper + left] + across * (pool[upper + right] - pool[upper + left])
    second = pool[lower + left] + across * (pool[lower + right] - pool[lower + left])
    return first + down * (second - first)


@njit(cache=True, nogil=True, _nrt=False, no_cfunc_wrapper=True)
def _values(pool: Floats, offset: int, slews: Floats, loads: Floats, result: Floats) -> None:
    for index in range(len(slews)):
        result[index] = pooled_value(pool, offset, slews[index], loads[index])


def look_up(table: Table | None, slews: ArrayLike, loads: ArrayLike) -> Floats:
    """A table's values at pairs of slew and load, as a 1-D array. No table gives zeros."""
    rows, columns = np.broadcast_arrays(np.atleast_1d(slews), np.atleast_1d(loads))
    if table is None:
        return np.zeros(len(rows))
    pool, result = np.array(_flatten(table), np.float64), np.empty(len(rows))
    _values(pool, 0, rows.astype(float), columns.astype(float), result)
    return result
