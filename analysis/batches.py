"""Checks on a batch of traces, shared by every accumulator."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import TraceError

# Kernels are compiled per sample type. Rarer types go through float64.
_NATIVE = tuple(np.dtype(name) for name in ("f4", "f8", "i2", "u2", "i1", "u1"))
# The sixth powers of larger values, summed, could overflow.
LARGEST_SAMPLE = 1e40


def as_traces(traces: ArrayLike, samples: int) -> NDArray:
    """A contiguous, read-only view or copy of shape ``(traces, samples)`` that kernels accept."""
    array = np.asarray(traces)
    if array.ndim != 2 or array.shape[1] != samples or array.dtype.kind not in "biuf":
        raise TraceError(
            f"traces must be real numbers of shape (traces, {samples}), "
            f"got {array.dtype} of shape {array.shape}"
        )
    dtype = array.dtype if array.dtype in _NATIVE else np.float64
    view = np.require(array, dtype, ["C", "A"]).view()
    view.flags.writeable = False
    return view


def group_rows(groups: ArrayLike, traces: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows of group 0 (fixed) and of group 1 (random)."""
    labels = np.asarray(groups)
    if labels.shape != (traces,):
        raise TraceError(f"{traces} traces need {traces} group labels, got shape {labels.shape}")
    fixed, random = np.flatnonzero(labels == 0), np.flatnonzero(labels == 1)
    if len(fixed) + len(random) != traces:
        row = np.flatnonzero((labels != 0) & (labels != 1))[0]
        raise TraceError(
            f"trace {row} has the group label {labels[row]}; use 0 for fixed and 1 for random"
        )
    return fixed, random


def require_finite(traces: NDArray, first_trace: int = 0, first_sample: int = 0) -> None:
    """Refuse NaN, infinite and absurdly large samples, naming the first."""
    if traces.dtype.kind != "f" or not traces.size:
        return
    if float(traces.min()) >= -LARGEST_SAMPLE and float(traces.max()) <= LARGEST_SAMPLE:
        return
    row, column = np.argwhere(~(np.abs(traces.astype(np.float64)) <= LARGEST_SAMPLE))[0]
    value = float(traces[row, column])
    raise TraceError(
        f"trace {first_trace + row}, sample {first_sample + column} is "
        f"{'NaN' if np.isnan(value) else value}; samples must be finite and under "
        f"{LARGEST_SAMPLE:g}, so repair or remove that trace"
    )
