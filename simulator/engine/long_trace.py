"""Fold one long trace into batches, so that each lane simulates another stretch of its time.

In a design without races, the state after a cycle does not depend on delays. So one run without
them finds the state in which each stretch begins, and the costly run takes 512 stretches at once.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .compiler import Compiler
from .one_trace import OneTrace
from .operations import Ints
from .program import compile_values
from .ram_kernels import Store
from .run import Resumed
from .stimulus import LANES, WORDS, Drive, Words, pack_bits

Bits = NDArray[np.uint8]
"""A row per cycle, with the inputs of a ``Drive`` packed eight to a byte, the first lowest."""

_MOST_INPUT_BITS = 1 << 25
"""Of one batch. It bounds the memory, however long the trace."""
_LONGEST_STRETCH = 256
_CONSTANT_ROWS = np.repeat(np.array([[0], [2**64 - 1]], np.uint64), WORDS, axis=1)


@dataclass(frozen=True, eq=False)
class Fold:
    """Lane ``k`` holds the cycles from ``first + k * stimulus.cycles`` on.

    Only the first ``lanes`` lanes belong to the trace. They make up the random group.
    """

    first: int
    lanes: int
    stimulus: Resumed


@dataclass(eq=False)
class _EqualTraces:
    """The same inputs in every lane. Each drive lasts until cycle ``pause``."""

    inputs: Bits
    width: int
    pause: int = 1
    lead_in: int = 0
    groups: Words = field(default_factory=lambda: np.zeros(WORDS, np.uint64))
    feedback: Ints = field(default_factory=lambda: np.zeros(0, np.int32))

    @property
    def cycles(self) -> int:
        return len(self.inputs)

    def bits(self, start: int, stop: int) -> NDArray[np.uint8]:
        return np.unpackbits(self.inputs[start:stop], axis=1, count=self.width, bitorder="little")

    def drive(self, step: int, seen: Words | None) -> Drive:
        stop = min(self.pause, step + _LONGEST_STRETCH)
        return Drive(_CONSTANT_ROWS, self.bits(step, stop).astype(np.int32))


def _side_by_side(bits: NDArray[np.uint8], lanes: int) -> Drive:
    """Cut rows of inputs into ``lanes`` stretches of equal length."""
    length, width = len(bits) // lanes, bits.shape[1]
    by_lane = np.zeros((length, width, LANES), np.uint8)
    by_lane[..., :lanes] = bits.reshape(lanes, length, width).transpose(1, 2, 0)
    select = np.arange(length * width, dtype=np.int32).reshape(length, width)
    return Drive(pack_bits(by_lane).reshape(-1, WORDS), select)


def fold(untimed: Compiler, inputs: Bits, first: int) -> Iterator[Fold]:
    """The cycles from ``first`` on, which is at least 1: the design settles in cycle 0."""
    circuit = untimed.circuit
    trace = _EqualTraces(inputs, circuit.driven)
    run = untimed.start(trace)
    # Without a lead-in, the cycle in which the design settles is yielded like any other.
    stretches = untimed.recorded(compile_values, run, "general")
    run.execute(*next(stretches))
    reached = 1
    # Only the vector machine knows RAMs.
    alone = None if circuit.rams else OneTrace(circuit, untimed.any_cycle, run.first_trace())

    def save(cycle: int, lane: int, state: Words, store: Store | None) -> None:
        """Give a lane the state in which that cycle begins."""
        nonlocal reached
        trace.pause = cycle
        while reached < cycle:
            stop = min(cycle, reached + _LONGEST_STRETCH)
            if alone:
                alone.run(trace.bits(reached, stop))
            else:
                run.execute(*next(stretches))
            reached = stop
        if alone:
            state[:, lane // 64] |= alone.homes.astype(np.uint64) << np.uint64(lane % 64)
        else:
            run.save_trace(lane, state, store)

    longest = int(np.clip(_MOST_INPUT_BITS // (LANES * max(trace.width, 1)), 1, _LONGEST_STRETCH))
    while first < len(inputs):
        left = len(inputs) - first
        lanes, length = min(left, LANES), int(np.clip(left // LANES, 1, longest))
        state = np.zeros((circuit.home_count, WORDS), np.uint64)
        store = circuit.ram_layout.new_store(WORDS) if circuit.rams else None
        for lane in range(lanes):
            save(first + lane * length, lane, state, store)
        drive = _side_by_side(trace.bits(first, first + lanes * length), lanes)
        groups = pack_bits(np.arange(LANES) < lanes)
        yield Fold(first, lanes, Resumed(state, drive, groups, store))
        first += lanes * length
