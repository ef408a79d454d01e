"""The random circuits and planted faults hold flaws and sound twins for `verify` to tell apart."""

from collections import Counter

import pytest

from benchmarks import differential, planted_faults
from benchmarks.random_circuits import FAMILIES, circuit_of
from togglescope.experiments.core.opening import open_bench
from togglescope.netlists.verilog import write_verilog


# The gating circuits are made to fail in the robust model, and are told apart in the relaxed one.
@pytest.mark.parametrize("family", [it for it in FAMILIES if it != "gating"])
def test_a_family_has_leaking_and_sound_circuits(family):
    benches = (circuit_of(seed, family).bench() for seed in range(16))
    rulings = Counter(differential.ruling(bench, 1)[0] for bench in benches)
    assert min(rulings["leak"], rulings["sound"]) >= 4


def test_a_seed_fixes_its_circuit():
    first, again, other = (write_verilog(circuit_of(seed).netlist) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("verdict", "probing", "complete", "answer"),
    [
        ("leak", "fail", False, "leak"),
        ("no-leak-detected", "pass", True, "pass"),
        ("no-leak-detected", "pass", False, "incomplete"),
    ],
)
def test_only_a_complete_run_is_a_pass(verdict, probing, complete, answer):
    data = {"verdict": verdict, "properties": {"probing": probing}}
    assert differential.answer_of(data | {"coverage": {"complete": complete}}) == answer


def test_a_verify_that_passes_everything_is_found_out(monkeypatch):
    passing = {"verdict": "no-leak-detected", "properties": {}, "orders": {}, "suspects": []}
    monkeypatch.setattr(differential, "verify_json", lambda bench, order: passing)
    findings = {differential.trial(seed, "crossings").finding for seed in range(10)}
    assert {"wrong pass", None} <= findings


def test_planted_faults_leak_and_the_control_does_not():
    sound = open_bench("present80-ti")
    planted = [planted_faults.plant(sound, seed) for seed in (0, 1, 5, 7)]
    assert {it.fault: it.real for it in planted} == {
        "harmless": False,
        "meeting": True,
        "in_turn": True,
        "non_uniform": True,
    }


def test_the_reference_sees_a_bias_that_random_data_dilutes():
    planted = planted_faults.plant(open_bench("present80-ti"), 1104)
    assert (planted.fault, planted.real) == ("non_uniform", True)
