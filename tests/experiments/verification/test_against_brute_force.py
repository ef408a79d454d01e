import random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import mutations
from benchmarks.probing import sampling_alone
from benchmarks.probing_oracle import Oracle
from tests.experiments.verification.circuits import random_bench
from togglescope.analysis.probing.sets import Sets
from togglescope.analysis.probing.shrinking import Dependencies
from togglescope.experiments.progress import Progress
from togglescope.experiments.verification.options import VerifyOptions
from togglescope.experiments.verification.placements import singles
from togglescope.experiments.verification.probing import check_probes
from togglescope.experiments.verification.subject import Subject

SEEDS = st.integers(0, 10**6)


def subject_and_oracle(seed, **options):
    bench = random_bench(seed)
    return Subject(bench, VerifyOptions(jobs=1, **options), Progress()), Oracle(bench)


def leaking_sites(subject, oracle):
    """As ``verify`` finds them, and as brute force does."""
    placements = singles(subject, subject.steps, transitions=True)
    sites = placements.sites[:, 0]
    steps, probes = np.divmod(sites, len(subject.probes))
    nets = subject.circuit.net[subject.probes[probes]]
    truth = [
        oracle.tells(oracle.view(int(net), int(step)))
        for net, step in zip(nets, steps, strict=True)
    ]
    return set(check_probes(subject, placements, subject.budget).leaking), set(sites[truth])


@given(SEEDS)
def test_every_probe_is_decided_as_by_brute_force(seed):
    found, truth = leaking_sites(*subject_and_oracle(seed))
    assert found == truth


@given(SEEDS)
@settings(max_examples=8)
def test_the_g_test_alone_raises_no_false_alarm_and_misses_no_design(seed):
    with sampling_alone():
        found, truth = leaking_sites(*subject_and_oracle(seed, traces=8192))
    assert found <= truth
    assert bool(found) == bool(truth)


@given(SEEDS, st.sampled_from([1, 3, 100]))
def test_shrinking_changes_no_verdict_even_with_short_lists(seed, longest):
    subject, oracle = subject_and_oracle(seed)
    variables, generator = subject.variables, random.Random(seed)

    def tells(members):
        nets = subject.circuit.net[variables.source[members]].tolist()
        return oracle.tells(frozenset(zip(nets, variables.cycle[members].tolist(), strict=True)))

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
