"""The loops that run a schedule over the vectors of a batch, cycle after cycle."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import kernel, subroutine
from .machine import count_common, differ, execute, move
from .operations import Ints
from .program import Addresses, Schedule
from .ram_kernels import Accesses, Store, access
from .samples import TILE, TILE_PLACES, TRACE_OF, unslice, write_tile
from .stimulus import LANES, WORDS, Words

TOGGLES, SQUARES, RISES, ONES, CHANGES = range(5)


class Outputs(NamedTuple):
    """What the kernel fills, from cycle ``first_cycle`` on. It skips the arrays that are empty.

    - ``watched[cycle, i]`` gets the slot ``watch[i]`` after the cycle.
    - ``holds[cycle, i]`` is cleared where the slots ``facts[i]`` differ before it.
    - ``traces`` gets ``unit`` times the schedule's sums, plus each bin's ``clock_energy``.
    - ``activity[cycle, net]`` gets five sums, over all traces and over those marked in ``groups``.
    """

    first_cycle: int = 0
    watch: Addresses = np.zeros(0, np.uint32)
    watched: Words = np.zeros((0, 0, 0), np.uint64)
    facts: Addresses = np.zeros((0, 2), np.uint32)
    holds: NDArray[np.bool_] = np.zeros((0, 0), np.bool_)
    traces: NDArray[np.float32] = np.zeros((0, 0), np.float32)
    unit: float = 0.0
    clock_energy: NDArray[np.float32] = np.zeros(0, np.float32)
    activity: NDArray[np.int64] = np.zeros((0, 0, 5, 2), np.int64)
    groups: Words = np.zeros(0, np.uint64)


@kernel
def run_cycles(
    schedule: Schedule,
    cycle_zero: int,
    rows: Words,
    select: Ints,
    homes: Words,
    home_count: int,
    scratch: Words,
    counts: Ints,
    outputs: Outputs,
    rams: tuple[Accesses, Store] | None,
) -> None:
    """Run the cycles of ``select``, of which the first is number ``cycle_zero``.

    ``homes`` has a row per vector, which keeps its values between calls. The code runs on a copy in
    ``scratch``, or in that row itself if ``scratch`` is empty. ``counts`` is scratch too.
    Without ``rams``, none of their code is compiled.
    """
    words, home_words, bins = rows.shape[1], home_count * WORDS, schedule.offsets.shape[1]
    for vector in range(len(homes)):
        lane_word = vector * WORDS
        memory = scratch if len(scratch) else homes[vector]
        for word in range(0, min(home_words, len(scratch)), WORDS):
            move(scratch, word, homes[vector], word)
        written = buffered = program = 0
        for step in range(len(select)):
            cycle = cycle_zero + step
            row = cycle - outputs.first_cycle
            inherits = program > 0
            program = schedule.choice[cycle] if 0 <= cycle < len(schedule.choice) else 0
            for entry in range(select.shape[1]):
                if step == 0 or select[step, entry] != select[step - 1, entry]:
                    source = select[step, entry] * words + lane_word
                    move(memory, home_words + entry * WORDS, rows, source)
                    if program > 0 and schedule.steady[program, entry]:
                        inherits = False
            if rams is not None:
                access(rams[0], rams[1], memory, lane_word)
            for fact in range(len(outputs.facts)):
                if outputs.holds[row, fact] and differ(memory, outputs.facts[fact]):
                    outputs.holds[row, fact] = False

            guards = schedule.guard_start[2 * program :]
            if differ(memory, schedule.guards[guards[0] : guards[1 if inherits else 2]]):
                program = 0
            execute(schedule.code[schedule.code_start[program] :], memory)

            for entry in range(len(outputs.watch)):
                target = (row * len(outputs.watch) + entry) * words + lane_word
                move(outputs.watched, target, memory, outputs.watch[entry])
            index = schedule.tap_index[program]
            if len(outputs.activity):
                sums = outputs.activity[row]
                _add_activity(sums, memory, schedule.taps, index, outputs.groups, lane_word)
            for time_bin in range(bins):
                planes = schedule.taps[index[time_bin] : index[time_bin + 1]]
                unslice(counts, buffered, memory, planes, schedule.offsets[program, time_bin])
                buffered += 1
                if buffered == len(counts) or written + buffered == len(select) * bins:
                    first = (cycle_zero - outputs.first_cycle) * bins + written
                    _write_samples(outputs, vector * LANES, first, counts[:buffered])
                    written += buffered
                    buffered = 0
        for word in range(0, min(home_words, len(scratch)), WORDS):
            move(homes[vector], word, scratch, word)


@subroutine
def _write_samples(outputs: Outputs, first_trace: int, first_sample: int, counts: Ints) -> None:
    """Write whole tiles with vector shuffles, and a last short one sample by sample."""
    unit, clock = np.float32(outputs.unit), outputs.clock_energy[first_sample:]
    if len(counts) == TILE:
        for place in TILE_PLACES:
            traces = outputs.traces[first_trace + TRACE_OF[place] :]
            write_tile(traces, first_sample, counts, place, unit, clock)
        return
    for lane in range(LANES):
        for sample in range(len(counts)):
            energy = np.float32(counts[sample, lane]) * unit + clock[sample]
            outputs.traces[first_trace + TRACE_OF[lane], first_sample + sample] = energy


@subroutine
def _add_activity(
    sums: NDArray[np.int64], memory: Words, taps: Addresses, index: Ints, groups: Words, word: int
) -> None:
    for net in range(len(sums)):
        first, end = index[net], index[net + 1]
        if first == end:
            continue
        last = taps[first]
        ones = count_common(memory, last, last, groups, word)
        odd = taps[first + 1] if end > first + 1 else np.uint32(0)
        changes = count_common(memory, odd, odd, groups, word)
        # Of an odd number of toggles, the one without a partner leads to the last value.
        rose = count_common(memory, odd, last, groups, word)
        for side in range(2):
            sums[net, ONES, side] += ones[side]
            sums[net, CHANGES, side] += changes[side]
            sums[net, RISES, side] += rose[side]
            sums[net, TOGGLES, side] += changes[side]
            sums[net, SQUARES, side] += changes[side]
        for high in range(1, end - first - 1):
            plane = taps[first + 1 + high]
            bit = count_common(memory, plane, plane, groups, word)
            if bit[0] == 0:
                continue
            for side in range(2):
                sums[net, RISES, side] += bit[side] << high - 1
                sums[net, TOGGLES, side] += bit[side] << high
                sums[net, SQUARES, side] += bit[side] << 2 * high
            for low in range(high):
                both = count_common(memory, plane, taps[first + 1 + low], groups, word)
                for side in range(2):
                    sums[net, SQUARES, side] += both[side] << high + low + 1
