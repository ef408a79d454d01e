"""What the proofs of one run remember, from step to step and from mode to mode.

Each entry is a function of its key alone, so it holds wherever that key comes up again. Keys name
nodes by their numbers, and so nothing is carried over to another logic.
"""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from .algebra import bytes_of
from .cutting import State
from .logic import Logic
from .sets import Flags, Ints, Words
from .updates import KnownUpdates

Answer = TypeVar("Answer")


@dataclass(frozen=True, eq=False)
class Proofs:
    """What was shown for one step. Steps that repeat it get the same object.

    ``harmless`` is by probe. ``uniform`` says that the registers were a uniform sharing, or plain
    masks, in the step before. ``pairs`` counts the pairs of probes within the step, if all of them
    were proved. ``telling`` lists placements, of one probe or two, that were shown to depend on the
    secrets of the cut.
    """

    harmless: Flags
    uniform: bool
    pairs: int | None
    telling: list[list[int]]


class Answers(Generic[Answer]):
    """Each answer keeps a state alive. The oldest go when those outgrow their room."""

    def __init__(self) -> None:
        self._entries: dict[Hashable, tuple[Answer, int]] = {}
        self._size = 0

    def get(self, question: Hashable) -> Answer | None:
        entry = self._entries.get(question)
        return None if entry is None else entry[0]

    def add(self, question: Hashable, answer: Answer, state: State, room: float) -> None:
        size = bytes_of([*state.values, *(it.factors for it in state.terms)])
        size += bytes_of([it.masks for it in state.terms])
        self._entries[question] = answer, size
        self._size += size
        while self._size > room:
            self._size -= self._entries.pop(next(iter(self._entries)))[1]


class Memo:
    """``steps`` has the next state and the proofs, and ``pairs`` the count of proved pairs."""

    def __init__(self) -> None:
        self._begin(b"")

    def turn_to(self, logic: Logic) -> None:
        name = digest_of(logic.pins, logic.tables, logic.next, logic.first)
        if name != self._logic:
            self._begin(name)

    def _begin(self, logic: bytes) -> None:
        self._logic = logic
        self.updates = KnownUpdates({}, {})
        self.steps = Answers[tuple[State, Proofs]]()
        self.pairs = Answers[int]()


def digest_of(*arrays: Ints | Words) -> bytes:
    parts = (hashlib.sha256(it.tobytes()).digest() for it in arrays)
    return hashlib.sha256(b"".join(parts)).digest()
