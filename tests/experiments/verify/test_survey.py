"""Leaks that only a few values of the secrets show."""

import pytest

from benchmarks.probing import sampling_alone, without_advice
from tests.experiments.verify.circuits import bench_of, data, register, verified
from togglescope.analysis.probing import examination
from togglescope.netlists.builder import NetlistBuilder

FACTORS = 5
OPTIONS = {"strict": True, "traces": 1 << 16, "transitions": False}


@pytest.fixture(autouse=True)
def deep_in_a_cipher():
    """Neither enumeration nor the search for faint leaks reaches a flaw there."""
    with sampling_alone(), without_advice():
        yield


def rarely_biased(*, mended):
    """The output is 1 half of the time for one secret in 32, and a quarter of it for the others."""
    builder = NetlistBuilder()
    (clock,), a = builder.input("clk"), builder.input("a", 2 * FACTORS)
    *refresh, gate, x, y, z = builder.input("r", FACTORS + 3)

    def xor(left, right):
        return builder.gate("xor2_x1", left, right)

    def both(left, right):
        return builder.gate("and2_x1", left, right)

    def stored(net):
        return register(builder, clock, net)

    product, *factors = zip(a[:FACTORS], a[FACTORS:], strict=True)
    for factor, mask in zip(factors, refresh, strict=True):
        product = [
            stored(xor(stored(both(share, own)), stored(xor(both(share, other), mask))))
            for share, own, other in zip(product, factor, factor[::-1], strict=True)
        ]
    noise = builder.gate("mux2_x1", x, y, z) if mended else both(x, y)
    halves = stored(xor(both(product[0], gate), noise)), stored(both(product[1], gate))
    builder.output("y", [xor(*halves)])
    return bench_of(builder, data("a", 2) + '[inputs.r]\nrole = "random"\n')


def test_a_few_fixed_values_miss_a_leak_that_the_survey_finds(monkeypatch):
    bench = rarely_biased(mended=False)
    outcome = verified(bench, **OPTIONS)
    assert (outcome.exit_code, outcome.data["suspects"][0]["kind"]) == (1, "value")
    monkeypatch.setattr(examination, "values_to_survey", lambda *_: 0)
    assert verified(bench, **OPTIONS).exit_code == 0


def test_the_mended_twin_passes_and_its_assumption_counts_the_values():
    outcome = verified(rarely_biased(mended=True), **OPTIONS)
    assert outcome.exit_code == 0
    assumptions = {it["kind"]: it["message"] for it in outcome.data["coverage"]["assumptions"]}
    assert "with 128 more, on 1,024 traces each" in assumptions["sampling"]
