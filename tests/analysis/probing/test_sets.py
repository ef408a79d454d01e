import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from togglescope.analysis.probing.sets import Sets

FAMILIES = st.lists(st.lists(st.integers(0, 7), unique=True, max_size=5), min_size=1, max_size=12)


def as_lists(sets):
    return [sets[index].tolist() for index in range(len(sets))]


@given(FAMILIES)
def test_distinct_sets_are_numbered_by_first_appearance(family):
    first, which = Sets.of(family).distinct()
    seen = list(dict.fromkeys(map(frozenset, family)))
    assert [frozenset(family[index]) for index in first] == seen
    assert which.tolist() == [seen.index(frozenset(members)) for members in family]


@given(FAMILIES)
def test_a_cover_includes_its_set_and_is_maximal(family):
    for members, cover in zip(family, Sets.of(family).covers(), strict=True):
        assert set(members) <= set(family[cover])
        assert not members or not any(set(family[cover]) < set(other) for other in family)


@given(FAMILIES)
def test_merging_pairs_keeps_the_order_and_drops_repeats(family):
    chosen = np.array([0, len(family) - 1, 0, 0])
    merged = as_lists(Sets.of(family).take(chosen).merged(2))
    assert merged == [list(dict.fromkeys(family[0] + family[-1])), family[0]]
