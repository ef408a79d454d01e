"""What verify does with its effort, its memory, checkpoints and other machines."""

import pickle
import re
from functools import partial, reduce
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from benchmarks.probing import sampling_alone, without_advice
from tests.experiments.verify.circuits import bench_of, data, register, verified
from tests.support import cli, cli_json
from togglescope.analysis.probing import budget, examination, induction, probes, procedure, sampling
from togglescope.experiments.core import checkpoints
from togglescope.experiments.core.opening import open_bench
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.core.resources import Resources
from togglescope.experiments.reports.verify import to_json
from togglescope.experiments.verify import workers
from togglescope.experiments.verify.job import verify
from togglescope.experiments.verify.options import VerifyOptions
from togglescope.netlists.builder import NetlistBuilder

LEAKY = "ti-and-chain-no-refresh"


@pytest.fixture
def short_passes(monkeypatch):
    monkeypatch.setattr(sampling, "_PASS_OPERATIONS", 1 << 15)
    monkeypatch.setattr(sampling, "_TESTS_PER_SIMULATION", 0)
    monkeypatch.setattr(checkpoints, "SECONDS_BETWEEN", 0)


def sampled(design, resources=None):
    options = VerifyOptions(jobs=1, traces=8192)
    with sampling_alone(), without_advice():
        return to_json(verify(open_bench(design), options, Progress(), resources))


def test_a_stopped_run_goes_on_from_its_checkpoint(short_passes, monkeypatch):
    def resumed():
        resources = Resources(checkpoints.Checkpoints(Path("kept")))
        screened.clear()
        assert sampled(LEAKY, resources) == unbroken
        return len(screened), resources.checkpoints.traces_reused

    def screen(*arguments):
        if len(screened) == stop_after:
            raise KeyboardInterrupt
        screened.append(arguments)
        return real(*arguments)

    real, screened, stop_after = sampling._screen, [], None
    monkeypatch.setattr(sampling, "_screen", screen)
    unbroken, passes = sampled(LEAKY), len(screened)
    assert unbroken["suspects"][0]["abs_t"] < 1e9
    stop_after = 3
    with pytest.raises(KeyboardInterrupt):
        resumed()
    stop_after = None
    assert resumed() == (passes - 3, 3 * 8192)
    assert resumed()[0] == 0
    for path in Path("kept").iterdir():
        path.write_bytes(path.read_bytes()[:100])
    assert resumed() == (passes, 0)


@pytest.mark.parametrize(("simulation", "sent"), [(0.1, "Pass"), (1e3, "range")])
def test_a_cluster_gets_the_tests_or_the_simulation_whichever_costs_more(
    monkeypatch, simulation, sent
):
    class Cluster:
        def map(self, work, tasks):
            work = pickle.loads(pickle.dumps(work))
            for task in tasks:
                kinds.add(type(task).__name__)
                yield work.perform(pickle.loads(pickle.dumps(task)))

    kinds = set()
    monkeypatch.setattr(workers, "WORTH_SENDING", 8192)
    monkeypatch.setattr("togglescope.experiments.verify.sampler.EngineSampler.cost", simulation)
    assert sampled(LEAKY, Resources(cluster=Cluster())) == sampled(LEAKY)
    assert sent in kinds and (sent == "Pass" or kinds == {sent})


@pytest.mark.parametrize(("design", "verdict"), [("ti-loop", "no-leak-detected"), (LEAKY, "leak")])
def test_open_probes_that_fill_the_memory_are_still_sampled(monkeypatch, design, verdict):
    monkeypatch.setattr(budget, "_BYTES_PER_ENTRY", 2 << 20)
    result = sampled(design)
    assert result["verdict"] == verdict
    assert verdict == "leak" or result["orders"]["1"]["methods"]["untested"] == 0


@pytest.mark.parametrize("design", ["ti-loop-overwrite", LEAKY])
def test_keeping_the_twin_runs_changes_nothing(monkeypatch, design):
    simulated = sampled(design)
    monkeypatch.setattr(probes, "_TWIN_CALLS_BEFORE_KEEPING", 1)
    assert sampled(design) == simulated


def test_more_effort_decides_more():
    bench = open_bench("ti-loop")
    with sampling_alone():
        runs = [verified(bench, effort=it).data for it in (1e-5, 1e-4, 1e-3, 1e-2)]
    tested = [it["probes_tested"] for it in runs]
    assert tested == sorted(tested) and len(set(tested)) > 2
    assert tested[-1] == runs[-1]["probes_total"]


def none_biased(circuit, *_):
    return np.zeros(len(circuit.variables), bool)


def test_a_biased_sharing_is_sampled_first(monkeypatch):
    """A shared AND without a mask lies amid 780 harmless cones, of which few can be sampled."""
    builder = NetlistBuilder()
    (clock,), a, b = builder.input("clk"), builder.input("a", 3), builder.input("b", 3)
    stored = []
    for k in range(3):
        pairs = (k, k), (k, k - 1), (k - 1, k)
        first, second, third = (builder.gate("and2_x1", a[i], b[j]) for i, j in pairs)
        share = builder.gate("xor2_x1", builder.gate("xor2_x1", first, second), third)
        stored.append(register(builder, clock, share))
    others = [register(builder, clock, net) for net in builder.input("c", 3 * 40)[:40]]
    meeting = list(combinations(others, 2))
    meeting.insert(390, stored[:2])
    builder.output("y", [stored[2], *(builder.gate("xor2_x1", *it) for it in meeting)])
    bench = bench_of(builder, data("a", 3) + data("b", 3) + data("c", 3))
    monkeypatch.setattr(procedure, "check_single_wires", lambda *_: None)
    with sampling_alone(), without_advice():
        assert verified(bench, effort=3e-4).exit_code == 1
        monkeypatch.setattr(examination, "biased_variables", none_biased)
        assert verified(bench, effort=3e-4).exit_code == 0


def remedied(design, **options):
    """The kinds of gap, and those left with the --memory that the first one asks for."""
    bench = open_bench(design)
    gaps = verified(bench, **options).data["coverage"]["gaps"]
    options["memory"] = int(re.search(r"--memory (\d+)", gaps[0]["remedy"])[1])
    return [it["kind"] for it in gaps], verified(bench, **options).data["coverage"]["gaps"]


def test_a_life_that_does_not_fit_is_a_gap_whose_remedy_works(monkeypatch):
    monkeypatch.setattr(budget, "_BYTES_PER_STORED_BIT", 1 << 20)
    assert remedied("ti-loop", memory=400) == (["memory"], [])


def test_traces_that_do_not_fit_are_a_gap_whose_remedy_works(monkeypatch):
    monkeypatch.setattr(budget.Budget, "sample_bits", property(lambda it: it.memory // 256))
    with sampling_alone():
        assert remedied("dom-and", memory=400, traces=400_000) == (["memory"], [])


@pytest.mark.parametrize(
    ("lacked", "advice"), [("effort", "--effort 4"), ("memory", "--memory 6000")]
)
def test_a_proof_that_was_cut_short_says_what_it_lacked(monkeypatch, lacked, advice):
    """The cone holds one share of 40 bits, which are too many to be sampled whole."""
    builder = NetlistBuilder()
    (clock,), shares = builder.input("clk"), builder.input("a", 80)
    stored = [register(builder, clock, net) for net in shares]
    builder.output("y", [reduce(partial(builder.gate, "xor2_x1"), stored[:40]), *stored[40:]])
    if lacked == "effort":
        monkeypatch.setattr(budget.Budget, "induction", 10)
    else:
        monkeypatch.setattr(induction, "_SHARE_OF_A_STEP", 1e-6)
    with sampling_alone():
        [gap] = verified(bench_of(builder, data("a", 2)), traces=65536).data["coverage"]["gaps"]
    assert gap["remedy"].startswith(f"The proof ran out of {lacked}, so try {advice} first.")


def test_a_limit_that_cannot_be_kept_is_said():
    notes = [verified(open_bench("dom-and"), memory=it).data["notes"] for it in (64, 400)]
    assert "--memory 64 is less than" in notes[0][0] and notes[1] == []


def test_the_map_has_each_probe_by_module_and_cycle(case):
    with without_advice():
        assert cli("verify", case("other-mode"), "--out", "out")[0] == 1
    assert "Probes by module" in Path("out/report.html").read_text()
    _, result = cli_json("verify", "ti-loop", "--no-report")
    counts = {
        name: sum(it[name]["probes"] for it in result["probe_map"])
        for name in ("proved", "sampled", "open", "leaking")
    }
    assert counts == {"proved": result["probes_total"], "sampled": 0, "open": 0, "leaking": 0}
    [module] = cli_json("verify", case("other-mode"), "--no-report")[1]["probe_map"]
    assert (module["module"], module["leaking"]["cycles"][0][0]) == ("top", 2)
