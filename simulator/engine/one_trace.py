"""Run a single trace without delays, with a byte for each slot.

The vector machine would move 512 equal bits for each gate. Bytes stay in the nearest cache.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .circuit import Circuit
from .expand import Expansion
from .instructions import LOGIC_FUNCTIONS, READS, STOP, WRITES
from .jit import kernel
from .operations import HEADER
from .program import Addresses, Program, compile_values
from .stimulus import WORDS

Values = NDArray[np.uint8]
"""Each is 0 or 1."""

_RESULT, _TABLE = 3, 4


def _compile_state(circuit: Circuit, cycle: Expansion) -> Program:
    """Like ``compile_values``, but it keeps only the homes that the next cycle reads."""
    operations, operands, at = cycle.operations.tolist(), cycle.final.tolist(), HEADER
    reads, writes = READS.tolist(), WRITES.tolist()
    while at < len(operations):
        opcode, first = operations[at], at + 2
        operands += operations[first : first + reads[opcode]]
        at = first + reads[opcode] + writes[opcode]
    is_read = np.isin(circuit.home, operands)
    return compile_values(
        circuit, replace(cycle, final=np.where(is_read, cycle.final, cycle.start))
    )


def _gates(program: Program) -> Addresses:
    """A row per operation: the slots of three operands and of the result, and a truth table."""
    code, at, runs = program.code, 0, [np.zeros((0, _TABLE + 1), np.uint32)]
    while code[at] != STOP:
        (arity, table), count = LOGIC_FUNCTIONS[code[at]], int(code[at + 1])
        end = at + 2 + count * (arity + 1)
        slots = code[at + 2 : end].reshape(count, -1) // WORDS
        rows = np.zeros((count, _TABLE + 1), np.uint32)
        rows[:, :arity], rows[:, _RESULT], rows[:, _TABLE] = slots[:, :arity], slots[:, -1], table
        runs.append(rows)
        at = end
    return np.concatenate(runs)


@kernel
def _run(gates: Addresses, slots: Values, first_input: int, inputs: Values) -> None:
    for cycle in range(len(inputs)):
        for entry in range(inputs.shape[1]):
            slots[first_input + entry] = inputs[cycle, entry]
        for at in range(len(gates)):
            row = slots[gates[at, 0]] + 2 * slots[gates[at, 1]] + 4 * slots[gates[at, 2]]
            slots[gates[at, _RESULT]] = gates[at, _TABLE] >> (row & 7) & 1


class OneTrace:
    """A circuit without RAMs, which goes on from the values ``homes``."""

    def __init__(self, circuit: Circuit, cycle: Expansion, homes: Values) -> None:
        state, values = _compile_state(circuit, cycle), compile_values(circuit, cycle)
        self._state, self._values = _gates(state), _gates(values)
        self._slots = np.zeros(max(state.slots, values.slots), np.uint8)
        self.homes = self._slots[: len(homes)]
        self.homes[:] = homes

    def run(self, inputs: Values) -> None:
        """A cycle for each row. Only the last needs to leave every net's value in its home."""
        _run(self._state, self._slots, len(self.homes), inputs[:-1])
        _run(self._values, self._slots, len(self.homes), inputs[-1:])
