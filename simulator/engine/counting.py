"""Operations that count each net's toggles in a cycle."""

import numpy as np

from .adders import MOST_WAITING, add, thin
from .expand import EVENT_CHUNK, NEW, OLD, PHASE, SIGNAL, TICK
from .instructions import READS, TOGGLES3, TOGGLES7, WRITES
from .jit import kernel
from .operations import CHUNK, END, ZERO, Ints, emit, emit_logic, new_list, simplify
from .weights import PLANES

_WORDS_PER_EVENT = 16  # of the list of operations, at most
_XOR = 0b01100110


def join_events(events: Ints, bins: Ints, inertia: Ints) -> tuple[Ints, Ints]:
    """Join a net's events within one bin and one inertial delay: it toggles there only once."""
    joined, joined_bins = np.empty_like(events), np.empty_like(bins)
    count = _join(events, bins, inertia, joined, joined_bins)
    return joined[:count], joined_bins[:count]


@kernel
def _join(events: Ints, bins: Ints, inertia: Ints, joined: Ints, joined_bins: Ints) -> int:
    last = -1
    for index in range(len(events)):
        signal = events[index, SIGNAL]
        if (
            last >= 0
            and joined[last, SIGNAL] == signal
            and joined[last, PHASE] == events[index, PHASE]
            and joined_bins[last] == bins[index]
            and events[index, TICK] < joined[last, TICK] + inertia[signal]
        ):
            joined[last, NEW] = events[index, NEW]
            continue
        last += 1
        joined_bins[last] = bins[index]
        for column in range(events.shape[1]):
            joined[last, column] = events[index, column]
    return last + 1


def count_toggles(events: Ints, nets: int, value: int) -> tuple[Ints, Ints, Ints]:
    """Count each net's toggles. Returns operations, where each net's planes start, and those."""
    events = events[events[:, SIGNAL] < nets]
    events = events[np.argsort(events[:, SIGNAL], kind="stable")]
    changes = np.bincount(events[:, SIGNAL], minlength=nets).astype(np.int32)
    first = np.concatenate([[0], np.cumsum(np.frexp(changes)[1])]).astype(np.int32)
    operations = new_list(_WORDS_PER_EVENT * len(events), value)
    planes, waveform = np.zeros(first[-1], np.int32), np.empty(READS[TOGGLES7], np.int32)
    words, counts = np.empty((PLANES, MOST_WAITING), np.int32), np.zeros(PLANES, np.int32)
    _count_toggles(operations, events, changes, first, planes, (words, counts, waveform))
    return operations[: operations[END]], first, planes


@kernel
def _count_toggles(
    operations: Ints,
    events: Ints,
    changes: Ints,
    first: Ints,
    planes: Ints,
    room: tuple[Ints, Ints, Ints],
) -> None:
    words, counts, waveform = room
    event = 0
    for net in range(len(changes)):
        tree = words, counts, np.int32(first[net + 1] - first[net])
        end = event + changes[net]
        while event < end:
            opcode = TOGGLES7 if end - event > 3 else TOGGLES3
            steps = min(end - event, READS[opcode] - 1)
            operations[CHUNK] = events[event, EVENT_CHUNK]
            if steps == 1:
                toggle = simplify(_XOR, events[event, NEW], events[event, OLD], ZERO)
                add(operations, tree, 0, emit_logic(operations, toggle, waveform), 1)
            else:
                waveform[0] = events[event, OLD]
                for step in range(len(waveform) - 1):
                    waveform[step + 1] = events[event + min(step, steps - 1), NEW]
                add(operations, tree, 0, emit(operations, opcode, waveform), WRITES[opcode])
            event += steps
        for level in range(tree[2]):
            if thin(operations, tree, level, 1):
                planes[first[net] + level] = words[level, 0]
            counts[level] = 0
