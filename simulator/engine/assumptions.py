"""Facts about a cycle that let a shorter program run it: what is constant, and what rests.

A *source* is an input or a stored bit. Each fact says that two slots are equal in all traces of a
vector. The machine checks a program's facts before each cycle and falls back on the program that
assumes nothing, so the choice of facts can change the speed, but never a result.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .circuit import Circuit
from .gates import DATA, FLIP_FLOP, LATCH, LOGIC
from .jit import kernel
from .operations import ONE, ZERO, Ints

IS_ZERO, IS_ONE, BECOMES_ZERO, BECOMES_ONE, RESTS = range(5)
Facts = NDArray[np.bool_]
"""Which of the five facts hold of each source, with shape ``(sources, 5)``."""

# The share of the logic after a source that each fact is expected to save. Being and becoming a
# constant are each half of resting.
_WORTH = np.array([0.5, 0.5, 0.5, 0.5, 1.0])
_PATTERNS_TRIED = 256


@dataclass(frozen=True, eq=False)
class Assumptions:
    """Facts as the unrolling needs them.

    ``start`` is each signal's value before the cycle, ``arriving`` each input's in it, and
    ``resting`` marks the flip-flops whose data equals what they hold.
    """

    start: Ints
    arriving: Ints
    resting: NDArray[np.bool_]


def fact_slots(circuit: Circuit) -> Ints:
    """The two slots that each fact compares, with shape ``(sources, 5, 2)``. Inputs come first."""
    gates, states = circuit.gates, _state_gates(circuit)
    now = circuit.home[np.concatenate([circuit.inputs, gates.output[states]])]
    data = np.where(
        gates.kind[states] == FLIP_FLOP, gates.operands[states, DATA], gates.output[states]
    )
    coming = np.concatenate([circuit.inbox, circuit.home[data]])
    zero, one = np.full_like(now, ZERO), np.full_like(now, ONE)
    pairs = [(now, zero), (now, one), (coming, zero), (coming, one), (now, coming)]
    return np.array(pairs, np.int32).transpose(2, 0, 1)


def assume(circuit: Circuit, facts: Facts | None = None) -> Assumptions:
    """With no facts, every input may change and only the clock's level is known."""
    inputs, slots = len(circuit.inputs), fact_slots(circuit)
    facts = np.zeros(slots.shape[:2], bool) if facts is None else facts
    value = np.arange(circuit.home_count + inputs, dtype=np.int32)
    constants = slots[:, :RESTS][facts[:, :RESTS]]
    value[constants[:, 0]] = constants[:, 1]
    start = circuit.with_constants(value[circuit.home])
    arriving = np.where(facts[:inputs, RESTS], start[circuit.inputs], value[circuit.inbox])
    resting = np.zeros(len(circuit.gates.kind), bool)
    resting[_state_gates(circuit)] = facts[inputs:, RESTS]
    return Assumptions(start, arriving, resting & (circuit.gates.kind == FLIP_FLOP))


def group_cycles(
    circuit: Circuit, holds: Facts, events: NDArray[np.intp], most: int, saving: float
) -> tuple[Ints, list[Facts]]:
    """Sort cycles into at most ``most`` groups that share many weighty facts.

    ``holds`` has the facts of each cycle, and ``events`` counts each signal's in a cycle. A further
    group must save the work of ``saving`` whole cycles. Returns each cycle's group, and each
    group's facts.
    """
    gates = circuit.gates
    sources = np.concatenate([circuit.inputs, gates.output[_state_gates(circuit)]])
    work = np.zeros(len(circuit.home))
    work[sources[~holds[:, :, RESTS].all(axis=0)]] = 1
    # A latch rests by its facts, which cannot foresee what will pass through it.
    work[gates.output[gates.kind == LATCH]] = 1
    logic = circuit.logic_order[gates.kind[circuit.logic_order] == LOGIC]
    _share_work(gates.operands[logic], gates.output[logic], events, work)
    worth = np.outer(work[sources], _WORTH).ravel()
    # Facts that hold in the same cycles form one pattern, which weighs what they do together.
    columns = np.packbits(holds.reshape(len(holds), -1), axis=0).T.copy()
    _, example, pattern = np.unique(
        columns.view(f"V{columns.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    weight = np.bincount(pattern, worth)
    tried = np.argsort(-weight)[:_PATTERNS_TRIED]
    table, weight = holds.reshape(len(holds), -1)[:, example[tried]], weight[tried]

    def best_split(cycles: NDArray[np.intp]) -> tuple[float, NDArray[np.intp], NDArray[np.bool_]]:
        """A group saves its size times the weight of the facts that hold in all its cycles."""
        part = table[cycles]
        broken = np.packbits(~part, axis=0).T
        sides = np.stack([np.packbits(part, axis=0).T, broken])
        kept = ~(sides[:, :, None] & broken).any(axis=3)
        sizes = np.stack([part.sum(axis=0), (~part).sum(axis=0)])
        saved = (sizes * (kept * weight).sum(axis=2)).sum(axis=0)
        gain = saved.max() - len(cycles) * weight[part.all(axis=0)].sum()
        return float(gain), cycles, part[:, saved.argmax()]

    groups = [best_split(np.arange(len(holds)))]
    while len(groups) < most:
        groups.sort(key=lambda group: group[0])
        if groups[-1][0] <= saving * work[sources].sum():
            break
        _, cycles, side = groups.pop()
        groups += [best_split(cycles[side]), best_split(cycles[~side])]
    group_of = np.empty(len(holds), np.int32)
    for index, (_, cycles, _) in enumerate(groups):
        group_of[cycles] = index
    return group_of, [np.logical_and.reduce(holds[cycles]) for _, cycles, _ in groups]


def _state_gates(circuit: Circuit) -> NDArray[np.intp]:
    return np.flatnonzero(circuit.gates.kind != LOGIC)


@kernel
def _share_work(
    operands: Ints, output: Ints, events: NDArray[np.intp], work: NDArray[np.float64]
) -> None:
    """Add to each signal's ``work`` the events after it. It comes in as 1 for sources that move.

    The gates are in order, and each is shared among those of its operands that move.
    """
    for gate in range(len(output)):
        for position in range(3):
            if work[operands[gate, position]]:
                work[output[gate]] = events[output[gate]]
    for gate in range(len(output) - 1, -1, -1):
        sharers = 0
        for position in range(3):
            sharers += work[operands[gate, position]] > 0
        for position in range(3):
            if work[operands[gate, position]]:
                work[operands[gate, position]] += work[output[gate]] / sharers
