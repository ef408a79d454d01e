"""The search for leaks that are too faint for sampling, and the excerpts that it runs on."""

import pickle
import tracemalloc
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.experiments.verify.circuits import bench_of, data, register, verified
from tests.experiments.verify.test_against_brute_force import bound_and_oracle, really_leaking
from togglescope.analysis.probing import faint, long_tests, procedure
from togglescope.analysis.probing.excerpt import Excerpt
from togglescope.analysis.probing.findings import Examination, Method
from togglescope.analysis.probing.freedoms import Scenario
from togglescope.analysis.probing.protocols import Group
from togglescope.analysis.probing.sets import Sets
from togglescope.analysis.probing.tangents import Tangents
from togglescope.analysis.probing.unrolling import KNOWN
from togglescope.experiments.core.checkpoints import Checkpoints
from togglescope.experiments.core.opening import open_bench
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.core.resources import Resources
from togglescope.experiments.reports.verify import to_json
from togglescope.experiments.verify import job, workers
from togglescope.experiments.verify.binding import BoundLife
from togglescope.experiments.verify.job import verify
from togglescope.experiments.verify.listing import all_leaks
from togglescope.experiments.verify.options import VerifyOptions
from togglescope.experiments.verify.probe_models import relaxed_remedy
from togglescope.netlists.builder import NetlistBuilder
from togglescope.simulator.testbench.life import lives

SEEDS = st.integers(0, 10**6)
RANDOM = '[inputs.r]\nrole = "random"\n'


@pytest.fixture(autouse=True)
def one_model(monkeypatch):
    monkeypatch.setattr(job, "relaxed_remedy", lambda *_: None)


def xor(builder, nets):
    return reduce(partial(builder.gate, "xor2_x1"), nets)


def weakly_masked(products, *, bits=1, others=0, mended=False, select=None):
    """One cone reads two halves of each secret bit, and between them one share of ``others``.

    The first half is masked by a sum of ``products``, whose correlation is ``2**-products``. With
    ``select``, the last half passes a multiplexer that is held shut or open.
    """
    builder = NetlistBuilder()
    (clock,), shares = builder.input("clk"), builder.input("a", 12 * bits)
    masks, stored = builder.input("r", 2 * products + 3), []
    left, right = masks[:products], masks[products : 2 * products]
    for bit in range(bits):
        terms = [builder.gate("and2_x1", left[k], right[k - bit]) for k in range(products)]
        # A multiplexer of masks is uniform, though no rule for XORed masks shows that.
        terms += [*shares[bit::bits][:6], *[builder.gate("mux2_x1", *masks[-3:])] * mended]
        stored.append(register(builder, clock, xor(builder, terms), f"first{bit}"))
    tables = data("a", 12, "to_cycle = 0") + RANDOM
    if others:
        stored += [register(builder, clock, it) for it in builder.input("c", 2 * others)[:others]]
        # Read twice, these cannot be dropped from the cone as masks that occur once.
        pairs = zip(stored[bits:], stored[bits + 1 :], strict=False)
        stored += [register(builder, clock, builder.gate("and2_x1", *it)) for it in pairs]
        tables += data("c", 2, "to_cycle = 0")
    for bit in range(bits):
        half = xor(builder, shares[bit::bits][6:])
        stored.append(register(builder, clock, half, f"second{bit}"))
    if select is not None:
        zero, control = builder.input("zero_and_select", 2)
        stored[-1] = builder.gate("mux2_x1", zero, stored[-1], control)
        tables += f'[inputs.zero_and_select]\nrole = "control"\nvalues = [{2 * select}]\n'
    builder.output("y", [xor(builder, stored)])
    return bench_of(builder, tables, cycles=3)


def bound_of(bench, effort=0.01, seed=0):
    options = VerifyOptions(jobs=1, effort=effort, seed=seed)
    return BoundLife(lives(bench)[0], options, Progress(), 1)


def searched(circuit):
    """As if no probe had been proved."""
    found = Examination.of(1, 0, circuit.standing)
    found.by_site[circuit.standing] = Method.SAMPLED
    faint.check_faint_leaks(circuit, found)
    return found


def observed(result):
    return {it["net"] for it in result["suspects"][0]["observed"]}


@pytest.mark.parametrize(("products", "others"), [(7, 0), (6, 30)], ids=["narrow", "wide"])
def test_a_leak_that_sampling_misses_is_found(monkeypatch, products, others):
    bench = weakly_masked(products, others=others)
    result = verified(bench, traces=65536).data
    assert (result["verdict"], result["suspects"][0]["cycle"]) == ("leak", 1)
    assert observed(result) == {"first0", "second0"}
    assert "may be faint" in result["notes"][0]
    monkeypatch.setattr(procedure, "check_faint_leaks", lambda *_: None)
    result = verified(bench, traces=65536).data
    assert result["verdict"] == "no-leak-detected"
    kinds = [it["kind"] for it in result["coverage"]["gaps"]]
    assert kinds == ["wide-cone"] * bool(others) + ["unconfirmed-leak"]


@pytest.mark.parametrize("others", [0, 30], ids=["narrow", "wide"])
def test_the_mended_twin_stays_silent(others):
    assert not searched(bound_of(weakly_masked(6, others=others, mended=True)).circuit).leaks


def test_a_bias_that_changes_for_one_secret_in_eight_is_found():
    """Eight values of the secret would all miss that one with a third of the seeds."""
    builder = NetlistBuilder()
    (clock,), shares = builder.input("clk"), builder.input("a", 6)
    bits = [xor(builder, shares[bit::3]) for bit in range(3)]
    all_ones = reduce(partial(builder.gate, "and2_x1"), bits)
    builder.output("y", [register(builder, clock, all_ones)])
    bench, found = bench_of(builder, data("a", 2, "to_cycle = 0")), []
    for seed in range(20):
        circuit = bound_of(bench, seed=seed).circuit
        examination = Examination.of(1, 0, circuit.standing)
        # In this step the register is overwritten, and no probe sees a share any more.
        examination.by_site[2] = Method.SAMPLED
        faint.check_faint_leaks(circuit, examination)
        found.append(bool(examination.leaks))
    assert sum(found) >= 18


def test_the_scenarios_that_differ_most_are_found_in_little_memory():
    random = np.random.default_rng(0)
    means, tilt = np.full((32, 1 << 12), 100), random.choice([-10, 10], 1 << 12)
    means[5], means[20] = 100 + tilt, 100 - tilt
    tables = random.poisson(means)
    assert divmod(long_tests._scored(tables)[2], 32) == (5, 20)
    tracemalloc.start()
    try:
        long_tests._scored(tables)
        assert tracemalloc.get_traced_memory()[1] < 8 * tables.nbytes
    finally:
        tracemalloc.stop()


def test_a_table_takes_in_the_kin_of_a_nominee(monkeypatch):
    """The first halves share their masks. Single XORs get too few traces to show anything."""
    monkeypatch.setattr(faint, "ENOUGH_TRACES", 2048)
    monkeypatch.setattr(faint, "_TRACES_OF_AN_XOR", 2048)
    monkeypatch.setattr(faint, "_TRACES_OF_A_TABLE", 1 << 20)
    compared, real = [], faint.compare_scenarios
    monkeypatch.setattr(faint, "compare_scenarios", lambda *it: compared.append(it[1]) or real(*it))
    bound = bound_of(weakly_masked(7, bits=4, others=30), effort=1)
    assert searched(bound.circuit).leaks
    [_, table] = compared
    names = set(map(bound.net_name, bound.circuit.variables.source[table.xors.items]))
    assert names >= {f"first{bit}" for bit in range(4)}


def test_randomness_that_is_never_zero_is_not_taken_as_uniform():
    """The shares meet only where both random bits are 0."""
    builder = NetlistBuilder()
    (clock,), shares, masks = builder.input("clk"), builder.input("a", 2), builder.input("r", 2)
    gated = builder.gate("and2_x1", shares[0], builder.gate("nor2_x1", *masks))
    builder.output("y", [xor(builder, [register(builder, clock, it) for it in (gated, shares[1])])])
    for more, leaks in (("nonzero = true", False), ("", True)):
        bench = bench_of(builder, data("a", 2, "to_cycle = 0") + RANDOM + more)
        assert bool(searched(bound_of(bench).circuit).leaks) == leaks


def test_a_faint_leak_is_in_the_list_of_all_leaks():
    bench, options = weakly_masked(7), VerifyOptions(jobs=1, traces=65536)
    result = verify(bench, options, Progress())
    placements = all_leaks(bench, result, options, Progress()).placements
    assert placements[0].probes[0][0] == result.suspects[0].signal


@pytest.mark.parametrize("select", [0, 1])
def test_a_faint_leak_through_a_shut_multiplexer_vanishes_when_relaxed(monkeypatch, select):
    monkeypatch.setattr(job, "relaxed_remedy", relaxed_remedy)
    result = verify(
        weakly_masked(7, select=select), VerifyOptions(jobs=1, traces=65536), Progress()
    )
    assert result.leaks
    assert ("up to cycle 1" in (result.relaxed_remedy or "")) == (select == 0)


def test_threads_a_cluster_and_a_checkpoint_change_nothing(monkeypatch):
    class Cluster:
        def map(self, work, tasks):
            work = pickle.loads(pickle.dumps(work))
            for task in tasks:
                sent.append(getattr(task, "traces", 0))
                yield work.perform(pickle.loads(pickle.dumps(task)))

    def result(resources=None, jobs=1):
        options = VerifyOptions(jobs=jobs, traces=65536)
        return to_json(verify(bench, options, Progress(), resources))

    bench, sent = weakly_masked(7), []
    monkeypatch.setattr(workers, "WORTH_SENDING", 1 << 22)
    alone = result(Resources(Checkpoints(Path("kept"))))
    assert alone["verdict"] == "leak"
    assert result(jobs=2) == result(Resources(cluster=Cluster())) == alone
    assert max(sent) >= 1 << 23
    monkeypatch.setattr(long_tests, "_fill", None)
    assert result(Resources(Checkpoints(Path("kept")))) == alone


@settings(max_examples=25)
@given(SEEDS)
def test_the_search_finds_a_leak_where_brute_force_does_and_nowhere_else(seed):
    bound, oracle = bound_and_oracle(seed, effort=1e-3)
    found, leaking = searched(bound.circuit).leaking, really_leaking(bound, oracle)
    assert not (found & ~leaking).any()
    assert found.any() == leaking.any()


@given(SEEDS, st.integers(1, 12))
def test_an_excerpt_gives_what_the_engine_does(seed, vectors):
    circuit = bound_and_oracle(seed)[0].circuit
    variables, random = circuit.variables, np.random.default_rng(seed)
    hidden = np.flatnonzero(variables.taint > KNOWN)
    xors = Sets.of(random.choice(hidden, size, replace=False) for size in (1, 1, 2, 3))
    excerpt = Excerpt.of(variables, xors.items)
    program, group = excerpt.program(xors), Group(0, (seed,), fixed=False)
    simulated = circuit.sample(hidden, 512 * vectors, group)

    def rows(chosen):
        return simulated[np.searchsorted(hidden, chosen)]

    leaves, freedoms = rows(program.leaves), program.freedoms
    secrets = np.zeros((freedoms.secrets, 8 * vectors), np.uint64)
    for last, others, secret in freedoms.sharings:
        secrets[secret] = np.bitwise_xor.reduce(leaves[[last, *others]])
    free = iter(np.concatenate([leaves[freedoms.masks], secrets]).T)
    results = np.zeros((len(xors), 8 * vectors), np.uint64)
    program.fill(results, range(8 * vectors), lambda n: np.stack([next(free) for _ in range(n)], 1))
    assert (results == [np.bitwise_xor.reduce(rows(xors[it])) for it in range(len(xors))]).all()


@pytest.mark.parametrize(
    ("design", "stationary"),
    [("dom-and", False), ("hpc2-and", False), ("dom-and-no-refresh", True)],
)
def test_only_a_flawed_gadget_has_stationary_points(design, stationary):
    circuit = bound_of(open_bench(design)).circuit
    seen = circuit.observe(np.flatnonzero(circuit.standing), transitions=True).maximal()
    excerpt = Excerpt.of(circuit.variables, seen.items)
    xors, _ = Tangents(excerpt, seen, Scenario(excerpt.freedoms, 0)).search((0,))
    assert bool(len(xors)) == stationary
