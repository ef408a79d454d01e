"""One batch on its way through the cycles of its stimulus."""

import threading
from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from .circuit import Circuit
from .kernels import run_cycles
from .operations import Ints
from .program import Addresses, Program
from .stimulus import WORDS, Stimulus, Words

_NO_ADDRESSES = np.zeros(0, np.uint32)
_NO_WORDS = np.zeros((0, 0, 0), np.uint64)
_NO_TRACES = np.zeros((0, 0), np.float32)
_NO_ACTIVITY = np.zeros((0, 0, 0, 2), np.int64)
_SHORTEST_STEADY_RUN = 3

_scratch = threading.local()


def _memory(slots: int) -> Words:
    """This thread's machine memory, aligned to cache lines. Reuse spares the page faults."""
    words = slots * WORDS
    if len(getattr(_scratch, "memory", ())) < words:
        room = np.zeros(words + WORDS, np.uint64)
        _scratch.memory = room[-room.ctypes.data // 8 % WORDS :][:words]
    return _scratch.memory


class Run:
    """``stretches`` names the cycles to run next; the caller then ``execute``s them."""

    def __init__(self, circuit: Circuit, stimulus: Stimulus) -> None:
        self._circuit, self._stimulus = circuit, stimulus
        self._groups = np.require(stimulus.groups, np.uint64, "CW")
        self.words = len(self._groups)
        if not self.words or self.words % WORDS:
            raise ValueError(f"a batch must hold a multiple of 512 traces, got {self.words * 64}")
        self._homes = np.zeros((self.words // WORDS, circuit.home_count, WORDS), np.uint64)
        self._homes[:, circuit.homes_at_one] = ~np.uint64(0)
        self._rows = np.zeros((0, self.words), np.uint64)

    def settled(self, nets: Ints) -> Words:
        """The values of nets after the cycles run so far, with shape ``(nets, words)``."""
        values = self._homes[:, self._circuit.home[nets]]
        return values.transpose(1, 0, 2).reshape(len(nets), self.words)

    def stretches(
        self, unrecorded: Callable[[bool], Program]
    ) -> Iterator[tuple[int, Ints, NDArray[np.bool_] | None, bool]]:
        """Run the lead-in, then yield stretches of recorded cycles.

        Each is its first cycle, its rows of ``select``, the inputs that change in it (None in a
        cycle that only settles), and whether it is steady: only the ever-changing inputs do.
        """
        stimulus, inputs = self._stimulus, self._circuit.inputs
        step, total = 0, stimulus.lead_in + stimulus.cycles
        while step < total:
            drive = stimulus.drive(step, self.settled(stimulus.feedback) if step else None)
            self._rows = np.require(drive.rows, np.uint64, "CW")
            select = np.require(drive.select[: total - step], np.int32, "CW")
            self._check(select)
            changed = np.ones(select.shape, bool)
            changed[1:] = select[1:] != select[:-1]
            if step:
                changed[0] = (self._rows[select[0]] != self.settled(inputs)).any(axis=1)
            begin = int(step == 0)
            if begin and stimulus.lead_in == 0:
                yield 0, select[:1], None, False
            elif begin:
                self.execute(unrecorded(True), select[:1])
            recorded = min(max(begin, stimulus.lead_in - step), len(select))
            if recorded > begin:
                self.execute(unrecorded(False), select[begin:recorded])
            for first, last, changing, steady in _split(changed[recorded:]):
                cycle = step + recorded + first - stimulus.lead_in
                yield cycle, select[recorded + first : recorded + last], changing, steady
            step += len(select)

    def execute(
        self,
        program: Program,
        select: Ints,
        *,
        watch: Addresses = _NO_ADDRESSES,
        watched: Words = _NO_WORDS,
        traces: NDArray[np.float32] = _NO_TRACES,
        first_sample: int = 0,
        unit: float = 0.0,
        activity: NDArray[np.int64] = _NO_ACTIVITY,
    ) -> None:
        """Run cycles; see ``run_cycles``."""
        index = program.index.ravel()
        run_cycles(
            (program.code, program.inputs, program.inbox, program.taps, index, program.offsets),
            _memory(program.slots),
            self._homes.reshape(len(self._homes), -1),
            self._rows,
            select,
            watch,
            watched,
            traces,
            first_sample,
            unit,
            self._groups,
            activity,
        )

    def _check(self, select: Ints) -> None:
        """The kernels trust their indices, so a faulty stimulus must stop here."""
        expected = len(self._circuit.inputs), self.words
        if not len(select) or (select.shape[1], self._rows.shape[1]) != expected:
            raise ValueError(
                f"a drive needs cycles of {expected[0]} inputs and rows of {expected[1]} "
                f"words, got select {select.shape} and rows {self._rows.shape}"
            )
        if select.size and not 0 <= select.min() <= select.max() < len(self._rows):
            raise ValueError(f"a drive selects a row outside its {len(self._rows)} rows")


def _split(changed: NDArray[np.bool_]) -> Iterator[tuple[int, int, NDArray[np.bool_], bool]]:
    """Once the operands are loaded, most inputs rest, and a shorter program will do."""
    if not len(changed):
        return
    usual = 2 * changed.sum(axis=0) > len(changed)
    quiet = ~(changed & ~usual).any(axis=1)
    bounds = [0, *np.flatnonzero(quiet[1:] != quiet[:-1]) + 1, len(changed)]
    begin = 0
    for first, last in pairwise(bounds):
        if quiet[first] and last - first >= _SHORTEST_STEADY_RUN:
            if begin < first:
                yield begin, int(first), changed[begin:first].any(axis=0), False
            yield int(first), int(last), usual, True
            begin = int(last)
    if begin < len(changed):
        yield begin, len(changed), changed[begin:].any(axis=0), False
