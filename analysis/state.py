"""An accumulator's arrays by name, so that a checkpoint holds numbers and never code."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from .moments import CentredSums

State = dict[str, NDArray]


def _arrays(accumulator: object, prefix: str) -> Iterator[tuple[str, NDArray]]:
    for name, value in vars(accumulator).items():
        key = f"{prefix}.{name.lstrip('_')}"
        if isinstance(value, np.ndarray):
            yield key, value
        elif isinstance(value, CentredSums):
            yield from _arrays(value, key)


def state_of(accumulator: object, prefix: str) -> State:
    """The arrays themselves, not copies."""
    return dict(_arrays(accumulator, prefix))


def restore_state(accumulator: object, prefix: str, state: Mapping[str, NDArray]) -> None:
    """Fill an empty accumulator. Raises ``KeyError`` or ``ValueError`` for another's state."""
    for key, array in _arrays(accumulator, prefix):
        if (state[key].shape, state[key].dtype) != (array.shape, array.dtype):
            raise ValueError(f"{key} has another shape or type")
        array[...] = state[key]
