"""Turn operations into machine code: drop the unused, sort the rest into runs, give out slots."""

import numpy as np
from numpy.typing import NDArray

from .instructions import CARRIES, COPY, FUSED, ONES, READS, STOP, WRITES
from .jit import kernel, subroutine
from .operations import HEADER, NEXT_VALUE, Ints
from .stimulus import WORDS

# An operation's sort key is (chunk * _LEVELS + level) * _OPCODES + opcode. Within a chunk, gates
# start at level 0, adders at _SUMS, and commits come last.
_SUMS, _COMMITS, _LEVELS = 1 << 22, 1 << 23, 1 << 24
_OPCODES = 256
# Where an operation's chunk and its first operand stand, after its opcode.
_CHUNK, _OPERANDS = 1, 2
_SHORTEST_OPERATION = _OPERANDS + 2

Longs = NDArray[np.int64]
Flags = NDArray[np.bool_]


def encode(
    lists: list[Ints], fixed: int, commits: Ints, taps: Ints
) -> tuple[NDArray[np.uint32], NDArray[np.uint32], int]:
    """Returns the code, the word at which each of ``taps`` is left, and the number of slots.

    Values under ``fixed`` keep the slot of their number. Each row of ``commits`` is a value and the
    home in which it ends the cycle. ``taps`` stay readable after the cycle.
    """
    values = int(lists[-1][NEXT_VALUE])
    overwritten = np.zeros(values, bool)
    overwritten[commits[:, 1]] = True
    taps = taps.copy()
    at_risk = np.flatnonzero(overwritten[taps])
    copies = np.stack([taps[at_risk], values + np.arange(len(at_risk))], axis=1)
    taps[at_risk] = copies[:, 1]
    moves = np.concatenate([copies, commits])
    moves = np.hstack([np.tile([COPY, 0], (len(moves), 1)), moves]).astype(np.int32)
    stream = np.concatenate([*(operations[HEADER:] for operations in lists), moves.ravel()])

    pinned = np.zeros(values + len(copies), bool)
    pinned[taps] = True
    starts = _in_order(stream, fixed, pinned)
    carried, left = _carry_commits(stream, starts, fixed, len(pinned))
    code, slot, slots = _allocate(stream, starts[left], carried, fixed, pinned)
    return code, (slot[taps] * WORDS).astype(np.uint32), slots


def _in_order(stream: Ints, fixed: int, pinned: Flags) -> Longs:
    """Where the needed operations start, in the order of chunk, level and opcode.

    A run of one opcode has no branch to mispredict. It executes in order, so an operation may
    follow its operand in the same run.
    """
    starts, needed = np.empty(len(stream) // _SHORTEST_OPERATION, np.int64), pinned.copy()
    needed[:fixed] = True
    starts = starts[slice(*_find_needed(stream, needed, starts))]
    keys, made, read = (np.zeros(size, np.int64) for size in (len(starts), len(pinned), fixed))
    _sort_keys(stream, starts, keys, made, read)
    return starts[np.argsort(keys, kind="stable")]


@kernel
def _find_needed(stream: Ints, needed: Flags, starts: Longs) -> tuple[int, int]:
    """Keep the operations that lead to a ``needed`` value. Returns their span in ``starts``."""
    count = at = 0
    while at < len(stream):
        starts[count] = at
        count += 1
        at += _OPERANDS + READS[stream[at]] + WRITES[stream[at]]

    kept = count
    for index in range(count - 1, -1, -1):
        at = starts[index]
        results = at + _OPERANDS + READS[stream[at]]
        wanted = False
        for word in range(results, results + WRITES[stream[at]]):
            wanted |= needed[stream[word]]
        if wanted:
            kept -= 1
            starts[kept] = at
            for word in range(at + _OPERANDS, results):
                needed[stream[word]] = True
    return kept, count


@kernel
def _sort_keys(stream: Ints, starts: Longs, keys: Longs, made: Longs, read: Longs) -> None:
    """``made`` gets the key of a value's operation, and ``read`` that of a home's last reader."""
    fixed = len(read)
    for index in range(len(starts)):
        at = starts[index]
        opcode = stream[at]
        results = at + _OPERANDS + READS[opcode]
        after = 0
        for word in range(at + _OPERANDS, results):
            after = max(after, made[stream[word]])
        level = np.int64(stream[at + _CHUNK]) * _LEVELS + (_SUMS if opcode >= ONES else 0)
        if stream[results] < fixed:
            # A commit waits for the last operation that reads the home's old value.
            chunk = max(after, read[stream[results]]) // _OPCODES // _LEVELS
            keys[index] = (chunk * _LEVELS + _COMMITS) * _OPCODES + opcode
            continue
        # It may share the level of its latest operand, unless its opcode would sort before that.
        level = max(level, after // _OPCODES + (after % _OPCODES > opcode))
        key = keys[index] = level * _OPCODES + opcode
        for word in range(at + _OPERANDS, results):
            if stream[word] < fixed:
                read[stream[word]] = max(read[stream[word]], key)
        for word in range(results, results + WRITES[opcode]):
            made[stream[word]] = key


def _carry_commits(stream: Ints, starts: Longs, fixed: int, values: int) -> tuple[Ints, Flags]:
    """Let tallies make the commits that they can. Returns their targets, and the operations left.

    A tally can commit a waveform's last value if nothing reads the home after that operand. Its
    other copies go to the slot ``fixed``, which nothing reads.
    """
    commit_of, last_read = np.full(values, -1, np.int32), np.zeros(fixed, np.int32)
    carried = np.full(CARRIES[stream[starts]].sum(), fixed, np.int32)
    left = np.ones(len(starts), bool)
    _find_carriers(stream, starts, commit_of, last_read, carried, left)
    return carried, left


@kernel
def _find_carriers(
    stream: Ints, starts: Longs, commit_of: Ints, last_read: Ints, carried: Ints, left: Flags
) -> None:
    """A ``moment`` counts the operands that have been read."""
    fixed, moment = len(last_read), 0
    for index, at in enumerate(starts):
        results = at + _OPERANDS + READS[stream[at]]
        for word in range(at + _OPERANDS, results):
            moment += 1
            if stream[word] < fixed:
                last_read[stream[word]] = moment
        if stream[results] < fixed:
            commit_of[stream[results - 1]] = index

    moment = room = 0
    for at in starts:
        reads, carries = READS[stream[at]], CARRIES[stream[at]]
        for item in range(carries):
            operands = (item + 1) * reads // carries
            commit = commit_of[stream[at + _OPERANDS + operands - 1]]
            home = stream[starts[commit] + _OPERANDS + 1]
            if commit >= 0 and left[commit] and last_read[home] <= moment + operands:
                carried[room + item], left[commit] = home, False
        moment, room = moment + reads, room + carries


def _allocate(
    stream: Ints, starts: Longs, carried: Ints, fixed: int, pinned: Flags
) -> tuple[NDArray[np.uint32], Ints, int]:
    """Give each value a slot, and write the code. Returns it, each value's slot, and their number.

    A value borrows a slot until its last reader, or until it is committed, after which it is read
    from its home. The slot freed last is given out first, as the likeliest to be in the cache.
    """
    code = np.empty(len(stream) + len(carried) + 2, np.uint32)
    slot, last_read = np.arange(len(pinned), dtype=np.int32), np.full(len(pinned), -1, np.int32)
    room = last_read, np.zeros_like(pinned), np.empty_like(slot)
    length, slots = _write_code(stream, starts, carried, fixed, pinned, code, slot, room)
    return code[:length].copy(), slot, slots


@kernel
def _write_code(
    stream: Ints,
    starts: Longs,
    carried: Ints,
    fixed: int,
    pinned: Flags,
    code: NDArray[np.uint32],
    slot: Ints,
    room: tuple[Ints, Flags, Ints],
) -> tuple[int, int]:
    last_read, borrowed, free = room
    for index, at in enumerate(starts):
        for word in range(at + _OPERANDS, at + _OPERANDS + READS[stream[at]]):
            last_read[stream[word]] = index

    slots, free_count, end, header, targets = fixed + 1, 0, 0, -1, 0
    for index, at in enumerate(starts):
        opcode = stream[at]
        if header < 0 or code[header] != opcode:
            header = end
            code[end], code[end + 1] = opcode, 0
            end += 2
        code[header + 1] += 1
        results = at + _OPERANDS + READS[opcode]
        following = results + WRITES[opcode]
        commits = stream[results] < fixed
        # A fused gate stores results before it has loaded all operands, so they share no slot.
        early = FUSED <= opcode < ONES
        if early:
            for word in range(results, following):
                free_count, slots = _borrow(stream[word], slot, free, free_count, slots)
        for word in range(at + _OPERANDS, results):
            value = stream[word]
            code[end] = slot[value] * WORDS
            end += 1
            if borrowed[value] and (commits or last_read[value] == index):
                borrowed[value] = False
                free[free_count] = slot[value]
                free_count += 1
                if commits:
                    slot[value] = stream[results]
        for word in range(results, following):
            value = stream[word]
            if not commits:
                if not early:
                    free_count, slots = _borrow(value, slot, free, free_count, slots)
                borrowed[value] = not pinned[value]
            code[end] = slot[value] * WORDS
            end += 1
        for _ in range(CARRIES[opcode]):
            code[end] = carried[targets] * WORDS
            end, targets = end + 1, targets + 1
        for word in range(results, following):
            if borrowed[stream[word]] and last_read[stream[word]] < 0:
                free[free_count] = slot[stream[word]]
                free_count += 1
    code[end], code[end + 1] = STOP, 0
    return end + 2, slots


@subroutine
def _borrow(value: int, slot: Ints, free: Ints, free_count: int, slots: int) -> tuple[int, int]:
    """Give a value a slot. Returns how many are then free, and how many there are."""
    if free_count:
        slot[value] = free[free_count - 1]
        return free_count - 1, slots
    slot[value] = slots
    return 0, slots + 1
