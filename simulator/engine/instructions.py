"""The machine's instruction set.

Code is a row of 32-bit words, made of runs: an opcode, a count, then that many operations, each
its operands, its results and its ``CARRIES``. ``STOP`` ends it.
"""

from itertools import permutations

import numpy as np

STOP = 0


def _logic_instructions() -> tuple[list[tuple[int, int]], np.ndarray]:
    """One instruction per function of up to three inputs, leaving aside the inputs' order."""
    orders = list(permutations(range(3)))
    bits = np.arange(256)[:, None] >> np.arange(8) & 1
    rows = np.arange(8)
    used = np.stack([(bits != bits[:, rows ^ 1 << k]).any(axis=1) for k in range(3)], axis=1)
    permuted = np.stack(
        [
            (bits[:, sum((rows >> k & 1) << order[k] for k in range(3))] << rows).sum(axis=1)
            for order in orders
        ],
        axis=1,
    ).tolist()
    functions: list[tuple[int, int]] = [(0, 0), (1, 0b10101010)]
    lookup = []
    for table, uses in enumerate(used.tolist()):
        arity = sum(uses)
        canonical, order = min(
            (permuted[table][index], order)
            for index, order in enumerate(orders)
            if all(uses[k] for k in order[:arity])
        )
        if arity and (arity, canonical) not in functions:
            functions.append((arity, canonical))
        lookup.append((functions.index((arity, canonical)) if arity else STOP, *order))
    return functions, np.array(lookup, np.int32)


LOGIC_FUNCTIONS, LOGIC_LOOKUP = _logic_instructions()
"""By opcode, (inputs, truth table); and by truth table, the opcode and the order of its operands.

A constant function has the opcode ``STOP``.
"""

COPY = 1
LONGEST_SLIDE, SLIDE_TICKS = 8, 4
FILTER2 = len(LOGIC_FUNCTIONS)
"""``FILTERn`` keeps its first operand unless the other n agree, which makes a delay inertial."""
SLIDE2 = FILTER2 + 3
"""``SLIDEn`` is ``FILTERn`` for ``SLIDE_TICKS`` ticks in a row, with an operand for each tick."""
FUSED = SLIDE2 + LONGEST_SLIDE - 1
FUSED_TICKS, LONGEST_FUSED = 8, 5
FUSED_GATES = [
    (arity, table, window)
    for arity, table in ((2, 0x88), (2, 0xEE), (2, 0x66), (2, 0x22), (3, 0xF8), (3, 0xE0))
    for window in range(2, LONGEST_FUSED + 1)
]
"""From ``FUSED`` on, a gate with its filter for ``FUSED_TICKS`` ticks: inputs, table and window.

The gates are AND, OR, XOR, AND-NOT, AND-OR and OR-AND. The operands are the held value, a word
that inverts the gate, and then the inputs at each tick.
"""
SUM_SIZES = (1, 3, 7, 15)
ONES, ZEROS, ONE_STEP, TWO_STEPS, TOGGLES3 = (
    FUSED + len(FUSED_GATES) + family * len(SUM_SIZES) for family in range(5)
)
"""Four families that count into bit planes. Member ``k`` takes ``SUM_SIZES[k]`` items.

``ONES`` and ``ZEROS`` count words. ``ONE_STEP`` counts the rises, then the falls, of waveforms of
two values, and ``TWO_STEPS`` of three.
"""
TOGGLES7 = TOGGLES3 + 1
"""``TOGGLESn`` counts the toggles in n steps of one waveform."""

READS, WRITES = np.array(
    [
        *((arity, 1) for arity, _ in LOGIC_FUNCTIONS),
        *((1 + window, 1) for window in (2, 3, 4)),
        *((window + SLIDE_TICKS, SLIDE_TICKS) for window in range(2, LONGEST_SLIDE + 1)),
        *(
            (2 + arity * (window + FUSED_TICKS - 1), FUSED_TICKS)
            for arity, _, window in FUSED_GATES
        ),
        *(
            (values * size, sums * size.bit_length())
            for values, sums in ((1, 1), (1, 1), (2, 2), (3, 2))
            for size in SUM_SIZES
        ),
        *((4, 2), (8, 3)),
    ],
    np.int32,
).T.copy()

CARRIES = np.zeros_like(READS)
"""The longest tallies leave the CPU's memory ports idle, so they also copy the last value of each
waveform. Those targets follow their results, and this is how many there are."""
CARRIES[[TWO_STEPS - 1, TOGGLES3 - 1]] = SUM_SIZES[-1]
SIZES = READS + WRITES + CARRIES


def _fused_instructions() -> np.ndarray:
    lookup = np.full((256, 6), STOP, np.int32)
    for opcode, (arity, table, window) in enumerate(FUSED_GATES, FUSED):
        if window > 2:
            continue
        for order in permutations(range(3)):
            rows = (sum((row >> order[k] & 1) << k for k in range(3)) for row in range(8))
            permuted = sum((table >> source & 1) << row for row, source in enumerate(rows))
            for invert in (0, 1):
                lookup[permuted ^ 0xFF * invert] = opcode, invert, arity, *order
    # An inverter is an XNOR whose second input is one that the table does not read, and so is 0.
    for position, table in enumerate((0x55, 0x33, 0x0F)):
        lookup[table] = *lookup[0x99, :3], position, (position + 1) % 3, 0
    return lookup


FUSED_LOOKUP = _fused_instructions()
"""By truth table: the opcode for a window of 2, or else ``STOP``; the inverting value; the number
of inputs; and their order."""
