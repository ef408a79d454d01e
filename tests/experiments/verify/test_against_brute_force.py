import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import mutations
from benchmarks.probing import sampling_alone
from benchmarks.probing_oracle import Oracle
from tests.experiments.verify.circuits import random_bench
from togglescope.analysis.probing import examination
from togglescope.analysis.probing.examination import check_probes
from togglescope.analysis.probing.findings import Examination
from togglescope.analysis.probing.induction import Induction
from togglescope.analysis.probing.memo import Memo
from togglescope.analysis.probing.placements import listed
from togglescope.analysis.probing.procedure import induction_of, prove_singles
from togglescope.analysis.probing.sets import Sets
from togglescope.analysis.probing.shrinking import Dependencies
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.verify.binding import BoundLife
from togglescope.experiments.verify.options import VerifyOptions

SEEDS = st.integers(0, 10**6)


def bound_and_oracle(seed, mode=0, **options):
    """One operation, which is all that this oracle knows."""
    bench = random_bench(seed, mode)
    bench.mode = {}
    return BoundLife(bench, VerifyOptions(jobs=1, **options), Progress(), 1), Oracle(bench)


def really_leaking(bound, oracle):
    steps, probes = np.nonzero(bound.circuit.standing)
    nets = bound.extracted.net[bound.circuit.probes.nodes[probes]]
    truth = np.zeros_like(bound.circuit.standing)
    truth[steps, probes] = [
        oracle.tells(oracle.view(int(net), int(step)))
        for net, step in zip(nets, steps, strict=True)
    ]
    return truth


def leaking_sites(bound, oracle):
    """As the methods that work on the real inputs find them, and as brute force does."""
    circuit = bound.circuit
    sites = np.flatnonzero(circuit.standing)[:, None]
    found = Examination.of(1, len(sites), circuit.standing)
    check_probes(circuit, listed(circuit, sites, transitions=True), found, circuit.settings.budget)
    return set(np.flatnonzero(found.leaking)), set(np.flatnonzero(really_leaking(bound, oracle)))


@given(SEEDS)
def test_induction_proves_no_probe_that_leaks_and_nearly_all_others(seed):
    bound, oracle = bound_and_oracle(seed)
    circuit = bound.circuit
    induction = Induction(circuit.variables, circuit.views, np.inf)
    proved = np.array([induction.of_step(it).harmless for it in range(circuit.variables.steps)])
    leaking = really_leaking(bound, oracle)
    assert not (proved & leaking).any()
    assert (proved & circuit.standing).sum() >= 0.8 * (circuit.standing & ~leaking).sum()


@given(SEEDS, st.integers(1, 15))
@settings(max_examples=8)
def test_what_other_modes_left_in_the_memo_proves_no_leak_and_spares_work(seed, mode):
    memo, work = Memo(), []
    for own in ((seed + 1, 0), (seed, 0), (seed, mode), (seed, 0)):
        bound, oracle = bound_and_oracle(*own)
        induction = induction_of(bound.circuit, memo=memo)
        proved = prove_singles(bound.circuit, induction)
        assert not (proved & really_leaking(bound, oracle)).any()
        assert (proved == prove_singles(bound.circuit, induction_of(bound.circuit))).all()
        work.append(induction.work)
    assert work[-1] == 0 < work[1]


@given(SEEDS)
def test_every_probe_is_decided_as_by_brute_force(seed):
    found, truth = leaking_sites(*bound_and_oracle(seed))
    assert found == truth


@given(SEEDS)
@settings(max_examples=8)
def test_the_g_test_alone_raises_no_false_alarm_and_misses_no_design(seed):
    with sampling_alone():
        found, truth = leaking_sites(*bound_and_oracle(seed, traces=8192))
    assert found <= truth
    assert bool(found) == bool(truth)


@pytest.mark.parametrize("seed", [42, 43])
def test_a_probe_that_sees_part_of_what_a_leaking_one_sees_gets_its_own_test(seed, monkeypatch):
    with sampling_alone():
        found, truth = leaking_sites(*bound_and_oracle(seed, traces=8192))
        assert found == truth
        monkeypatch.setattr(examination, "_test_alone", lambda *_: None)
        assert leaking_sites(*bound_and_oracle(seed, traces=8192))[0] < truth


@given(SEEDS, st.sampled_from([1, 3, 100]))
def test_shrinking_changes_no_verdict_even_with_short_lists(seed, longest):
    bound, oracle = bound_and_oracle(seed)
    variables, generator = bound.circuit.variables, random.Random(seed)

    def tells(members):
        nets = bound.extracted.net[variables.source[members]].tolist()
        return oracle.tells(frozenset(zip(nets, variables.step[members].tolist(), strict=True)))

    shown = sorted(set((variables.literals >> 1).ravel().tolist()) - {0})
    sets = Sets.of(generator.sample(shown, generator.randint(1, 7)) for _ in range(20))
    shrunk = Dependencies.of(variables, longest).shrink(sets, 10**6)
    for index in range(len(sets)):
        assert tells(shrunk[index]) == tells(sets[index])


def test_planted_faults_are_caught_and_located():
    designs = ("dom-and", "dom-and-fresh-masks", "isw-and", "ti-sbox")
    trials = list(mutations.study(20, designs=designs))
    real = [trial for trial in trials if trial.real]
    assert 5 <= len(real) < len(trials)
    assert [trial.caught for trial in trials] == [trial.real for trial in trials]
    assert sum(trial.located for trial in real) >= 0.9 * len(real)
