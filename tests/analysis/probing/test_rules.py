"""The rules of a proof, each against the distribution that trying all inputs gives."""

import random
import tracemalloc
from collections import Counter
from contextlib import suppress
from functools import reduce
from itertools import combinations, product
from operator import and_, xor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from togglescope.analysis.probing.algebra import ONE, Algebra, ExhaustedError, Room, sum_of
from togglescope.analysis.probing.cutting import cut, forget
from togglescope.analysis.probing.dependence import Dependence
from togglescope.analysis.probing.derivatives import HIGHEST_DEGREE
from togglescope.analysis.probing.independence import is_harmless
from togglescope.analysis.probing.pairs import Pairs

SEEDS = st.integers(0, 10**9)


def distributions(algebra, values):
    """By known bits and then by secrets, how often the values come out each way, as fractions."""
    variables = algebra.variables_of(frozenset().union(*values))
    masks, secrets = sorted(variables & algebra.masks), sorted(variables & algebra.secrets)
    known = sorted(variables.difference(masks, secrets))
    assert not any(map(algebra.is_opaque, variables))

    def of(value, bits):
        for term in value - bits.keys():
            bits[term] = reduce(and_, (of(it, bits) for it in algebra.terms[term].factors))
        return reduce(xor, (bits[term] for term in value), 0)

    def choices(names):
        return [dict(zip(names, it, strict=True)) for it in product((0, 1), repeat=len(names))]

    def distribution(given):
        inputs = ({0: 1} | given | it for it in choices(masks))
        counts = Counter(tuple(of(value, bits) for value in values) for bits in inputs)
        return frozenset((it, count / 2 ** len(masks)) for it, count in counts.items())

    return [[distribution(it | secret) for secret in choices(secrets)] for it in choices(known)]


def tells(algebra, values):
    return any(len(set(by_secret)) > 1 for by_secret in distributions(algebra, values))


def tangle(seed):
    """Sums, products, selections and shared ANDs of two sharings, three masks and a known bit."""
    generator, algebra = random.Random(seed), Algebra()
    sharings = [
        (mask, mask ^ algebra.variable(secret=True)) for mask in (algebra.mask(), algebra.mask())
    ]
    masks = [algebra.mask() for _ in range(3)]
    values = [*sharings[0], *sharings[1], *masks, algebra.variable(secret=False)]
    for _ in range(generator.randint(2, 6)):
        a, b, c = generator.choices(values, k=3)
        (a0, a1), (b0, b1) = generator.sample(sharings, 2)
        mask = generator.choice(masks)
        left = algebra.product([a0, b0]) ^ algebra.product([a0, b1]) ^ mask
        right = algebra.product([a1, b1]) ^ algebra.product([a1, b0]) ^ mask
        new = generator.choice(
            [
                [a ^ b],
                [a ^ mask ^ ONE],
                [algebra.product([a, b]) ^ c],
                [algebra.product([a, b, c]) ^ mask],
                [algebra.product([a, b ^ c]), algebra.product([a ^ ONE, c])],
                [algebra.product([a, b ^ mask]), algebra.product([a, mask]) ^ mask],
                [left, right],
            ]
        )
        values += new
        sharings += [new] * (new == [left, right])
    return algebra, [*values[8:], *generator.sample(values[:8], generator.randrange(4))], generator


@given(SEEDS)
@settings(max_examples=150)
def test_no_values_that_tell_of_a_secret_are_called_harmless(seed):
    algebra, values, generator = tangle(seed)
    seen = generator.sample(values, min(len(values), generator.randint(1, 5)))
    assert not (is_harmless(algebra, seen) and tells(algebra, seen))


def test_most_values_that_tell_nothing_are_proved():
    cases = [(algebra, values[:4]) for algebra, values, _ in map(tangle, range(60))]
    proved = [is_harmless(*it) for it in cases if not tells(*it)]
    assert 15 < len(proved) < 55
    assert sum(proved) >= 0.9 * len(proved)


@given(SEEDS)
@settings(max_examples=60)
def test_a_cut_gives_the_distributions_that_there_were(seed):
    algebra, values, _ = tangle(seed)
    before, after = (distributions(algebra, it) for it in (values, cut(algebra, values)))
    assert set().union(*before) == set().union(*after)


@given(SEEDS)
@settings(max_examples=60)
def test_forgetting_hides_no_leak(seed):
    algebra, values, generator = tangle(seed)
    state = forget(algebra, cut(algebra, values))
    for _ in range(4):
        places = generator.sample(range(len(values)), min(len(values), generator.randint(1, 4)))
        if is_harmless(Algebra(state.terms), [state.values[it] for it in places]):
            assert not tells(algebra, [values[it] for it in places])


@given(SEEDS)
@settings(max_examples=60)
def test_a_dependence_is_shown_just_where_there_is_one(seed):
    algebra, values, generator = tangle(seed)
    seen = generator.sample(values, min(len(values), generator.randint(1, 5)))
    assert Dependence(algebra).is_shown(seen) == tells(algebra, seen)


def test_in_a_group_too_large_to_try_a_whole_sharing_and_a_biased_value_are_found():
    algebra = Algebra()
    first, secret = algebra.mask(), algebra.variable(secret=True)
    wide = [algebra.product([first, algebra.mask()]) for _ in range(20)]
    assert Dependence(algebra).is_shown([*wide, first, first ^ secret])
    assert Dependence(algebra).is_shown([*wide, algebra.product([first, first ^ secret])])
    assert not Dependence(algebra).is_shown([*wide, first ^ secret ^ algebra.mask()])


def test_masks_that_were_given_up_are_not_taken_for_a_secret_that_shows():
    algebra = Algebra()
    noise = algebra.product(algebra.mask() for _ in range(HIGHEST_DEGREE + 1))
    secret = algebra.product(algebra.variable(secret=True) for _ in "ab")
    values = [noise ^ secret, noise, secret]
    for _ in range(2):
        state = forget(algebra, values)
        algebra, values = Algebra(state.terms), state.values
        assert not any(is_harmless(algebra, [it]) for it in values)
        assert [Dependence(algebra).is_shown([it]) for it in values[1:]] == [False, True]


def probed(seed):
    algebra, values, generator = tangle(seed)
    seen = [frozenset(generator.choices(values, k=generator.randint(1, 3))) for _ in range(4)]
    return algebra, [it for it in dict.fromkeys(seen) if not tells(algebra, list(it))]


@given(SEEDS)
@settings(max_examples=60)
def test_no_pair_that_tells_of_a_secret_is_proved_or_passed_over(seed):
    algebra, seen = probed(seed)
    everyone = list(combinations(range(len(seen)), 2))
    leaking = {(a, b) for a, b in everyone if tells(algebra, list(seen[a] | seen[b]))}
    pairs = Pairs(algebra, seen)
    unproved = pairs.unproved(np.array(everyone, np.int64).reshape(-1, 2))
    assert leaking <= set(map(tuple, unproved.tolist()))
    assert not leaking or len(pairs.unproved(pairs.distinct()))


def test_a_pair_is_tested_only_on_the_parts_that_meet():
    algebra = Algebra()
    first, second, other = algebra.mask(), algebra.mask(), algebra.mask()
    third = first ^ second ^ algebra.variable(secret=True)
    seen = [frozenset(it) for it in ([first, other], [second], [third], [first, second])]
    pairs = Pairs(algebra, seen)
    assert pairs.meeting(0, 2) == {first, third}
    assert pairs.unproved(pairs.distinct()).tolist() == [[2, 3]]


@pytest.mark.parametrize("selects", [True, False])
def test_the_registers_of_hpc2_are_harmless_only_since_one_side_is_always_zero(selects):
    """So many lanes hang on one share that their values cannot all be tried."""
    algebra, seen = Algebra(), []
    a0 = algebra.mask()
    for _ in range(12):
        b0, mask = algebra.mask(), algebra.mask()
        b1 = b0 ^ algebra.variable(secret=True)
        other_side = a0 ^ ONE if selects else a0
        seen += [b0, algebra.product([a0, b1 ^ mask]), algebra.product([other_side, mask])]
    assert is_harmless(algebra, seen) == selects
    assert tells(algebra, seen[:3]) != selects


def test_masks_cancel_from_the_sum_of_a_gadgets_shares():
    algebra = Algebra()
    a, b, a0, b0 = (*(algebra.variable(secret=True) for _ in "ab"), algebra.mask(), algebra.mask())
    total = sum_of(algebra.product([x, y]) for x in (a0, a0 ^ a) for y in (b0, b0 ^ b))
    assert cut(algebra, [total]) == [algebra.product([a, b])]


def test_an_algebra_refuses_to_outgrow_its_capacity():
    algebra = Algebra(capacity=3)
    masks = algebra.mask(), algebra.mask()
    with pytest.raises(ExhaustedError):
        algebra.product(masks)


def test_a_cut_that_multiplies_out_large_products_keeps_within_its_room():
    def peak(room):
        algebra, generator = Algebra(room=Room(room)), random.Random(0)
        masks = [algebra.mask() for _ in range(60)]
        factors = [sum_of(generator.sample(masks, 12)) for _ in range(30)]
        values = [algebra.product(factors[it::10]) for it in range(10)]
        tracemalloc.start()
        try:
            with suppress(ExhaustedError):
                cut(algebra, values)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    room = 4 << 20
    assert room / 3 < peak(room) < room < peak(1 << 40) / 3
