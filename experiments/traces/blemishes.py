"""Screen a capture, and say what was found."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ...analysis.files.trace_set import TraceSet, block_size
from ...analysis.screening import Blemish, Screening, screen
from ..core.parallel import ordered_map

EXTREMES = (Blemish.CLIPPED, Blemish.OUTLYING)
"""Traces of these kinds were measured, so their labels mean something."""
_PILOT_PLACES = 16
_PILOT_TRACES = 512
_PILOT_SAMPLES = 1 << 21  # in all, unless that leaves under two traces at each place
_FEWEST_COMPARED = 256  # samples; in a narrower window, honest traces may be flat or equal
_MOST_NAMED = 8


def screen_capture(stored: TraceSet, rows: int, window: range, threads: int) -> Screening:
    """Judge the first ``rows`` traces, of which the stored samples of ``window`` will be used."""
    margin = max(0, _FEWEST_COMPARED - len(window))
    start = max(0, window.start - margin)
    columns = slice(start, max(window.stop, min(window.stop + margin, stored.shortest)))
    tested, width = slice(window.start - start, window.stop - start), columns.stop - start

    step = block_size(width, stored.rows.dtype.itemsize)
    blocks = (stored.unchecked(at, min(at + step, rows), columns) for at in range(0, rows, step))
    each = max(2, min(_PILOT_TRACES, _PILOT_SAMPLES // width) // _PILOT_PLACES)
    places = range(0, rows, max(each, rows // _PILOT_PLACES))
    pilot = np.concatenate([stored.unchecked(at, min(at + each, rows), columns) for at in places])
    simulated = stored.sampling.unit == "fJ"
    screening = screen(blocks, pilot, tested, simulated, partial(ordered_map, threads=threads))
    if "TIMEOUT" in stored.fields and stored.format == "trs":
        timed_out = np.flatnonzero(stored.fields["TIMEOUT"][:rows, :].any(axis=1))
        found = {kind: np.setdiff1d(it, timed_out) for kind, it in screening.found.items()}
        found[Blemish.TIMED_OUT] = timed_out
        screening = replace(screening, found={kind: it for kind, it in found.items() if len(it)})
    return screening


def describe(stored: TraceSet, kind: Blemish, traces: NDArray[np.intp], kept: bool) -> str:
    """Such as ``3 blank traces of a.trs are left out: 7, 98 to 99``."""
    breaks = np.flatnonzero(np.diff(traces) > 1)[:_MOST_NAMED] + 1
    runs = np.split(traces, breaks)
    names = [
        " to ".join(dict.fromkeys(stored.trace_name(int(end)) for end in (run[0], run[-1])))
        for run in runs[:_MOST_NAMED]
    ]
    noun, verb = ("trace", "is") if len(traces) == 1 else ("traces", "are")
    fate = "kept" if kept else "left out"
    listed = ", ".join(names) + ", ..." * (len(runs) > _MOST_NAMED)
    return f"{len(traces):,} {kind} {noun} of {stored.name} {verb} {fate}: {listed}"
