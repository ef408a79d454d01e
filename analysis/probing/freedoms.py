"""The bits that may be chosen freely behind some leaves: masks, secrets and known bits."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .sets import Ints, Words, scramble
from .unrolling import Leaves


class Sharing(NamedTuple):
    """The ``last`` share is the XOR of the ``others`` and of the secret with this number."""

    last: int
    others: list[int]
    secret: int


@dataclass(frozen=True, eq=False)
class Freedoms:
    """Leaves are given by their places among those that are used.

    A share whose sibling is not used is a mask. ``names`` tell the secrets and then the known bits
    apart, whichever leaves are used.
    """

    masks: list[int]
    secrets: int
    known: list[int]
    sharings: list[Sharing]
    names: Words

    @classmethod
    def of(cls, leaves: Leaves, used: Ints) -> "Freedoms":
        place = {leaf: row for row, leaf in enumerate(used.tolist())}
        siblings, first_share = {}, leaves.known
        for leaf in place:
            first, end = leaves.siblings[leaf].tolist()
            if leaf == end - 1 and all(share in place for share in range(first, end)):
                siblings[leaf] = [place[share] for share in range(first, leaf)]
        secrets, number = np.unique(leaves.secret[list(siblings)], return_inverse=True)
        return cls(
            masks=[place[it] for it in place if it >= first_share and it not in siblings],
            secrets=len(secrets),
            known=[place[it] for it in place if it < first_share],
            sharings=[
                Sharing(place[last], others, secret)
                for (last, others), secret in zip(siblings.items(), number.tolist(), strict=True)
            ],
            names=np.append(scramble(secrets), scramble(used[used < first_share])),
        )

    def __len__(self) -> int:
        return len(self.masks) + self.secrets + len(self.known)

    def leaves(self, free: Words) -> Words:
        """The leaves' rows, from a row for each mask, then each secret, then each known bit."""
        masks, secrets, known = np.split(free, np.cumsum([len(self.masks), self.secrets]))
        count = len(self.masks) + len(self.known) + len(self.sharings)
        rows = np.empty((count, free.shape[1]), np.uint64)
        rows[self.masks], rows[self.known] = masks, known
        for last, others, secret in self.sharings:
            rows[last] = secrets[secret] ^ np.bitwise_xor.reduce(rows[others], axis=0)
        return rows


class Scenario:
    """One value of each known bit, which follows from its name and the ``seed``.

    The secrets' values follow from the scenario's ``number`` too. With none, they are random.
    """

    def __init__(self, freedoms: Freedoms, seed: int, number: int | None = None) -> None:
        secret = np.arange(len(freedoms.names)) < freedoms.secrets
        salts = np.random.SeedSequence(seed).generate_state(2 + (number or 0), np.uint64)
        bits = scramble(freedoms.names ^ np.where(secret, salts[-1], salts[0])) >> np.uint64(63)
        self._fixed = -bits[freedoms.secrets if number is None else 0 :, None]
        self._drawn = len(freedoms) - len(self._fixed)

    def draw(self, random: np.random.BitGenerator, words: int) -> Words:
        """A row for each of the freedoms."""
        fixed = np.broadcast_to(self._fixed, (len(self._fixed), words))
        return np.concatenate([random.random_raw((self._drawn, words)), fixed])
