"""One batch on its way through the cycles of its stimulus."""

import threading
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .circuit import Circuit
from .kernels import Outputs, run_cycles
from .operations import Ints
from .program import Schedule
from .ram_accesses import RamProgram
from .ram_kernels import Store
from .ram_store import copy_of
from .samples import COUNTS_ROW, TILE
from .stimulus import WORDS, Drive, Stimulus, Words

NOTHING = Outputs()
_NO_SCRATCH = np.zeros(0, np.uint64)
_MOST_SLOTS_IN_PLACE = 1 << 22
_HUGE_PAGE = 2 << 20
_scratch = threading.local()


def _aligned_zeros(words: int, boundary: int) -> Words:
    """They begin at a multiple of ``boundary`` bytes."""
    room = np.zeros(words + boundary // 8, np.uint64)
    return room[-room.ctypes.data % boundary // 8 :][:words]


def _zeros(rows: int, slots: int) -> Words:
    """Rows of slots, aligned to cache lines."""
    return _aligned_zeros(rows * slots * WORDS, 8 * WORDS).reshape(rows, -1)


def _reused(name: str, slots: int) -> Words:
    """This thread's scratch memory. Reuse spares the page faults."""
    if len(getattr(_scratch, name, ())) < slots * WORDS:
        # numpy asks for huge pages from 4 MB on. They spare the TLB, and fill the caches evenly.
        pages = slots * WORDS * 8 // _HUGE_PAGE + 1
        setattr(_scratch, name, _aligned_zeros(pages * _HUGE_PAGE // 8, _HUGE_PAGE))
    return getattr(_scratch, name)[: slots * WORDS]


@dataclass(frozen=True, eq=False)
class Resumed:
    """A stimulus for one vector of traces, each of which goes on from a state of its own.

    ``state`` has shape ``(homes, WORDS)`` and stands for the lead-in, which is not run.
    ``store`` has what the RAMs hold then.
    """

    state: Words
    inputs: Drive
    groups: Words
    store: Store | None = None
    lead_in: int = 1
    feedback: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    @property
    def cycles(self) -> int:
        return len(self.inputs.select)

    def drive(self, step: int, seen: Words | None) -> Drive:
        return Drive(self.inputs.rows, self.inputs.select[step - self.lead_in :])


class Run:
    """``stretches`` names the cycles to run next; the caller then ``execute``s them.

    Cycles count from the first recorded one, so those of the lead-in are negative. A circuit with
    RAMs needs ``rams``: their program for the very first cycle, and that for the others.
    """

    def __init__(
        self, circuit: Circuit, stimulus: Stimulus, rams: tuple[RamProgram, RamProgram] | None
    ) -> None:
        self._circuit, self.stimulus, self._rams = circuit, stimulus, rams
        self.words = len(stimulus.groups)
        if not self.words or self.words % WORDS:
            raise ValueError(f"a batch must hold a multiple of 512 traces, got {self.words * 64}")
        self._homes = _zeros(self.words // WORDS, circuit.home_count)
        self._slots[:, circuit.homes_at_one] = ~np.uint64(0)
        self._store = None
        if isinstance(stimulus, Resumed):
            self._slots[0] = stimulus.state
            self._store = stimulus.store and copy_of(stimulus.store)
        elif rams:
            cycles = stimulus.lead_in + stimulus.cycles
            self._store = circuit.ram_layout.new_store(self.words, cycles)
        self._rows = np.zeros((0, self.words), np.uint64)

    @property
    def _slots(self) -> Words:
        return self._homes.reshape(len(self._homes), -1, WORDS)

    def narrow(self) -> None:
        """Run only the first vector, unless the stimulus needs to see them all."""
        if not len(self.stimulus.feedback):
            self._homes = self._homes[:1]

    def settled(self, nets: Ints) -> Words:
        """The values of nets after the cycles run so far, with shape ``(nets, words)``."""
        values = self._slots[:, self._circuit.home[nets]]
        return values.transpose(1, 0, 2).reshape(len(nets), self.words)

    def first_trace(self) -> NDArray[np.uint8]:
        """What each home holds in trace 0."""
        return (self._slots[0, : self._circuit.home_count, 0] & np.uint64(1)).astype(np.uint8)

    def save_trace(self, trace: int, state: Words, store: Store | None) -> None:
        """Add all that a trace of the first vector holds to these fields of a ``Resumed``."""
        word, bit = divmod(trace, 64)
        state[:, word] |= self._slots[0, : len(state), word] & np.uint64(1 << bit)
        if self._store and store:
            self._circuit.ram_layout.copy_trace(self._store, store, trace)

    def stretches(self) -> Iterator[tuple[int, Ints]]:
        """Each stretch's first cycle, and its rows of ``select``.

        The very first cycle comes alone, and no stretch crosses the end of the lead-in.
        """
        stimulus = self.stimulus
        step = stimulus.lead_in if isinstance(stimulus, Resumed) else 0
        total = stimulus.lead_in + stimulus.cycles
        while step < total:
            drive = stimulus.drive(step, self.settled(stimulus.feedback) if step else None)
            self._rows = np.require(drive.rows, np.uint64, ("C", "W"))
            select = np.require(drive.select[: total - step], np.int32, ("C", "W"))
            self._check(select)
            first, end = step, step + len(select)
            for stop in (1, stimulus.lead_in, end):
                if step < stop <= end:
                    yield step - stimulus.lead_in, select[step - first : stop - first]
                    step = stop

    def execute(
        self, schedule: Schedule, cycle: int, select: Ints, outputs: Outputs = NOTHING
    ) -> None:
        """Run the cycles of ``select``, of which the first is ``cycle``."""
        vectors, homes = len(self._homes), self._circuit.home_count
        rams, slots = None, schedule.slots
        if self._rams and self._store:
            program = self._rams[cycle + self.stimulus.lead_in > 0]
            rams, slots = (program.accesses, self._store), max(slots, program.slots)
        # A stimulus that reacts stops after each cycle, too often to copy all homes in and out.
        in_place = len(self.stimulus.feedback) and vectors * slots <= _MOST_SLOTS_IN_PLACE
        if in_place and self._homes.shape[1] < slots * WORDS:
            kept, self._homes = self._homes[:, : homes * WORDS], _zeros(vectors, slots)
            self._homes[:, : homes * WORDS] = kept
        memory = _NO_SCRATCH if in_place else _reused("memory", slots)
        counts = (
            _reused("counts", TILE * COUNTS_ROW // (2 * WORDS)).view(np.int32).reshape(TILE, -1)
        )
        run_cycles(
            schedule, cycle, self._rows, select, self._homes, homes, memory, counts, outputs, rams
        )

    def _check(self, select: Ints) -> None:
        """The kernels trust their indices, so a faulty stimulus must stop here."""
        expected = self._circuit.driven, self.words
        if not len(select) or (select.shape[1], self._rows.shape[1]) != expected:
            raise ValueError(
                f"a drive needs cycles of {expected[0]} inputs and rows of {expected[1]} "
                f"words, got select {select.shape} and rows {self._rows.shape}"
            )
        if select.size and not 0 <= select.min() <= select.max() < len(self._rows):
            raise ValueError(f"a drive selects a row outside its {len(self._rows)} rows")
