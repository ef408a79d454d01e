"""Leaks that one input in billions shows. No sampling meets it, so the proof must object."""

import random
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.probing import without_advice
from tests.experiments.verify.circuits import GATES, bench_of, data, register, verified
from togglescope.analysis.probing import examination, procedure
from togglescope.netlists.builder import NetlistBuilder

BITS, LATENCY = 32, 10
ALL_ONES = 2**BITS - 1
OPTIONS = {"strict": True, "traces": 1 << 16}


@pytest.fixture(autouse=True)
def without_the_long_searches(monkeypatch):
    """They try some hundred values, so they find none of these leaks either."""
    monkeypatch.setattr(procedure, "check_faint_leaks", lambda *_: None)
    monkeypatch.setattr(examination, "values_to_survey", lambda *_: 0)
    with without_advice():
        yield


class Comparator:
    """A sound tree of DOM ANDs. The shares in ``equal`` hold 1 if all bits of the secret are 1."""

    def __init__(self, shares=2):
        self.builder = NetlistBuilder()
        (self.clock,), a = self.builder.input("clk"), self.builder.input("a", shares * BITS)
        self.masks = list(self.builder.input("r", shares * (shares - 1) // 2 * BITS + 8))
        level = [a[bit::BITS] for bit in range(BITS)]
        while len(level) > 1:
            level = list(map(self._product, level[::2], level[1::2]))
        (self.equal,) = level

    def xor(self, *nets):
        return reduce(lambda left, right: self.builder.gate("xor2_x1", left, right), nets)

    def both(self, left, right):
        return self.builder.gate("and2_x1", left, right)

    def stored(self, net):
        return register(self.builder, self.clock, net)

    def bench(self, outputs, fixed=0, cycles=LATENCY + 3):
        self.builder.output("y", outputs)
        tables = data("a", len(self.equal), f"fixed = {fixed}") + '[inputs.r]\nrole = "random"\n'
        return bench_of(self.builder, "idle_cycles = 0\n" + tables, cycles)

    def _product(self, left, right):
        terms = [[self.both(one, other) for other in right] for one in left]
        for i in range(len(left)):
            for j in range(i):
                mask = self.masks.pop()
                terms[i][j], terms[j][i] = self.xor(terms[i][j], mask), self.xor(terms[j][i], mask)
        return [self.stored(self.xor(*map(self.stored, row))) for row in terms]


def recombined(tree):
    return tree.equal


def biased(tree, noise=None):
    """Two halves that add up to ``equal & gate``, under noise that is 1 a quarter of the time."""
    gate, x, y = tree.masks[:3]
    first, second = (tree.both(share, gate) for share in tree.equal)
    return tree.stored(tree.xor(first, noise or tree.both(x, y))), tree.stored(second)


def run(tail, fixed=0, shares=2, **options):
    """The two nets of the tail meet in the net ``flag``."""
    tree = Comparator(shares)
    flag = tree.builder.cell("xor2_x1", tail(tree), [tree.builder.net("flag")])
    return verified(tree.bench(flag, fixed), **OPTIONS | options)


def gaps(outcome):
    return {it["kind"]: it for it in outcome.data["coverage"]["gaps"]}


@pytest.mark.parametrize(("tail", "cycle"), [(recombined, LATENCY), (biased, LATENCY + 1)])
def test_a_rare_leak_is_a_gap_in_its_cycle_and_fails_once_its_input_is_listed(tail, cycle):
    outcome = run(tail)
    assert (outcome.exit_code, list(gaps(outcome))) == (3, ["unconfirmed-leak"])
    assert outcome.data["properties"]["probing"] == "partial"
    assert gaps(outcome)["unconfirmed-leak"]["cycles"][0][0] == cycle
    assert "flag" in gaps(outcome)["unconfirmed-leak"]["message"]
    listed = run(tail, fixed=[0, ALL_ONES])
    assert (listed.exit_code, listed.data["suspects"][0]["cycle"]) == (1, cycle)


def test_without_strict_the_gap_leaves_the_exit_code_at_zero():
    outcome = run(recombined, strict=False)
    assert (outcome.exit_code, outcome.data["coverage"]["complete"]) == (0, False)


@pytest.mark.parametrize("model", ["relaxed", "plain"])
def test_the_other_probe_models_have_the_gap_too(model):
    assert "unconfirmed-leak" in gaps(run(recombined, probe_model=model))


def test_the_mended_twin_has_no_gap():
    assert run(lambda tree: biased(tree, noise=tree.masks[1])).exit_code == 0


def test_two_probes_on_a_rare_value_are_a_gap_at_order_two_only():
    def two_of_three(tree):
        return tree.equal[:2]

    assert run(two_of_three, shares=3).exit_code == 0
    outcome = run(two_of_three, shares=3, order=2, distance=0)
    assert gaps(outcome)["unconfirmed-leak"]["cycles"] == [[LATENCY, LATENCY]]


def tangle(seed, fixed):
    """Random gates and registers behind the comparator."""
    generator, tree = random.Random(seed), Comparator()
    nets, outputs = [*tree.equal, *tree.masks[:3]], []
    for _ in range(generator.randint(3, 8)):
        net = generator.choice(nets)
        for _ in range(generator.randrange(3)):
            kind = tree.builder.library.cells[generator.choice(GATES)]
            net = tree.builder.gate(kind, net, *generator.choices(nets, k=len(kind.inputs) - 1))
        outputs.append(tree.stored(net))
        nets.append(outputs[-1])
    return tree.bench(outputs, fixed, cycles=LATENCY + 6)


@given(st.integers(0, 10**6))
@settings(max_examples=4)
def test_nothing_is_passed_that_fails_once_the_rare_input_is_listed(seed):
    codes = [verified(tangle(seed, it), **OPTIONS).exit_code for it in (0, ALL_ONES)]
    assert codes != [0, 1]
