"""Show that some values do depend on the secrets of their algebra.

After a cut those secrets are inner values, such as carries, and may be anything. A dependence on
them is a leak if some input brings such values about. There may be no such input, so this is no
verdict. But it keeps sampling, which misses rare inputs and faint leaks, from giving a pass.
"""

from collections.abc import Collection

from .algebra import NOTHING, ZERO, Algebra, Value, eliminate
from .independence import alike_for_all_secrets, without_masked


class Dependence:
    """Remembers its answers, since the probes of a step see the same groups again and again."""

    def __init__(self, algebra: Algebra) -> None:
        self._algebra = algebra
        self._answers: dict[frozenset[Value], bool] = {}

    def is_shown(self, values: Collection[Value]) -> bool:
        """Whether the values' distribution is sure to differ between two values of the secrets."""
        algebra = self._algebra
        groups = algebra.independent_parts(without_masked(algebra, values))
        return any(self._of_group(it) for it in groups if any(map(algebra.has_secret, it)))

    def _of_group(self, group: list[Value]) -> bool:
        if (key := frozenset(group)) not in self._answers:
            whole = self._differs(group)
            self._answers[key] = self._of_pieces(group) if whole is None else whole
        return self._answers[key]

    def _of_pieces(self, group: list[Value]) -> bool:
        """A group that is too large to try: each of its values, and each whole sharing in it."""
        algebra = self._algebra
        masked = {it for it in NOTHING.union(*group) if algebra.terms[it].masks}
        unshared = eliminate(algebra, group, masked, lambda value: ZERO)
        pieces = filter(algebra.has_secret, [*unshared, *group])
        return len(group) > 1 and any(self._of_group([it]) for it in pieces)

    def _differs(self, values: list[Value]) -> bool | None:
        """None if that cannot be told."""
        if any(map(self._algebra.is_blurred, values)):
            return None
        alike = alike_for_all_secrets(self._algebra, values)
        return None if alike is None else not alike
