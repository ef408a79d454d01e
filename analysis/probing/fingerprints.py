"""64-bit names for Boolean functions, such that equal names mean equal functions.

The constants have the fingerprints 0 and 1, and a XOR has the XOR of its operands' fingerprints.
So complements differ in the lowest bit, and ``(a ^ r) ^ r`` is recognised as ``a``. Any other gate
gets a hash of its table and operands. Two different functions share a name with a chance of about
2**-63; equal functions that are built differently may well have two names, which costs only work.
"""

import numpy as np

from ..jit import bare_kernel, subroutine
from .logic import HIGH, MAX_PINS
from .sets import Flags, Ints, Words

UNUSED, LINEAR, NONLINEAR = range(3)
"""How a result depends on an operand: not at all, by XOR alone, or in some other way."""

ONE, ALL_ONES = np.uint64(1), ~np.uint64(0)
_ROWS_WITH_PIN = np.array(
    [sum(1 << row for row in range(64) if row >> pin & 1) for pin in range(MAX_PINS)], np.uint64
)


@subroutine
def mix(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64, as a hash."""
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@subroutine
def _fix_pin(table: np.uint64, pin: int, value: np.uint64) -> np.uint64:
    shift = np.uint64(1 << pin)
    half = (table >> shift if value else table) & ~_ROWS_WITH_PIN[pin]
    return half | half << shift


@bare_kernel
def fingerprint_gates(
    pins: Ints, tables: Words, prints: Words, roles: Ints, public: Flags, round_constants: bool
) -> None:
    """Given the sources' ``prints``, fill in those of the gates, and the role of each pin.

    A gate that reads ``public`` nodes alone is marked so too, and is named after its own number:
    how a public value was computed makes no difference to a proof. With ``round_constants``, the
    same goes for a constant that is XORed onto something hidden, so that rounds look alike.
    """
    sources = len(prints) - len(tables)
    for gate in range(len(tables)):
        table, count, added, offset = tables[gate], 0, 0, np.uint64(0)
        while count < MAX_PINS and pins[gate, count] >= 0:
            value = prints[pins[gate, count]]
            if value <= ONE:
                low, high = _fix_pin(table, count, np.uint64(0)), _fix_pin(table, count, ONE)
                if round_constants and low == ~high and pins[gate, count] > HIGH:
                    added |= 1 << count
                    offset ^= value ^ _name_of_public(pins[gate, count])
                table = high if value else low
            count += 1
        linear = product = np.uint64(0)
        only_public = True
        for pin in range(count):
            low = _fix_pin(table, pin, np.uint64(0))
            change = low ^ _fix_pin(table, pin, ONE)
            roles[gate, pin] = UNUSED
            if change == ALL_ONES:
                roles[gate, pin], table = LINEAR, low
                linear ^= prints[pins[gate, pin]]
            elif change:
                roles[gate, pin] = NONLINEAR
                product = mix(product + prints[pins[gate, pin]])
            only_public &= public[pins[gate, pin]] or not change
        name = linear ^ (mix(product ^ table) if product else table & ONE)
        node = sources + gate
        public[node] = only_public and name > ONE
        if public[node]:
            name = _name_of_public(node)
        elif added and name > ONE:
            name ^= offset
            for pin in range(count):
                if added >> pin & 1:
                    roles[gate, pin] = LINEAR
        prints[node] = name


@subroutine
def _name_of_public(node: int) -> np.uint64:
    return mix(np.uint64(node))
