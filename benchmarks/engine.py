"""The engine beside Verilator, Icarus and the first release: the same inputs, one thread, one run.

    ./run python -m benchmarks.engine [DESIGN ...]

Our figure is that of `leak` on one chip: stimulus, compiling, simulation, t-test and per-net tests.
All are traces per second of CPU time. The first release comes from this repository's history.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.peers import icarus_rate, verilator_rate, verilator_rtl_rate
from togglescope.experiments.core.opening import open_bench, sources_of
from togglescope.experiments.core.options import DesignOptions
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.core.resources import Resources
from togglescope.experiments.leak.options import LeakOptions
from togglescope.experiments.leak.plan import LeakPlan
from togglescope.experiments.leak.schedule import carry_out
from togglescope.netlists.cache import cache_folder
from togglescope.simulator.engine.simulator import Simulator
from togglescope.simulator.testbench.bench import Bench

DESIGNS = ["present80", "present80-ti", "speck96-ti-paper-refresh", "benchmarks/masked_adder.toml"]
PEERS = {
    "release": "the first release",
    "rtl": "Verilator on RTL",
    "gates": "Verilator on gates",
    "icarus": "Icarus",
    "icarus-cell": "Icarus, one delay a cell",
}
FIRST_RELEASE = "bd6c0ac"
NAMES_THEN = {"speck96-ti-paper-refresh": "speck96-ti"}

_IN_FIRST_RELEASE = """
import sys
from benchmarks.engine import conduct, open_bench
bench = open_bench(sys.argv[1])
conduct(bench, 1 << 14)
print(conduct(bench, int(sys.argv[2]))[1])
"""


def conduct(bench: Bench, traces: int, jobs: int = 1) -> tuple[LeakPlan, float, float]:
    """Returns the plan, and the seconds of CPU and wall time that it took."""
    options = LeakOptions(traces=traces, chips=1, fixed_values=1, order=1, jobs=jobs)
    cpu, wall = time.process_time(), time.perf_counter()
    plan = LeakPlan(bench, options)
    carry_out(plan, Progress(), Resources())
    return plan, time.process_time() - cpu, time.perf_counter() - wall


def traces_for(bench: Bench) -> int:
    """A million traces, or fewer where those take over a minute. It warms the kernels up too."""
    conduct(bench, 512)
    simulator = conduct(bench, 4096)[0].nominal.simulator
    stimulus, began = bench.stimulus([0], 1024), time.process_time()
    simulator.traces(stimulus)
    rate = 1024 / (time.process_time() - began)
    return next(traces for traces in (10**6, 10**5, 10**4) if traces < 60 * rate or traces == 10**4)


def first_release_rate(name: str, traces: int) -> float:
    """By that release's own copy of this benchmark. Its folder is kept for its kernels."""
    root = cache_folder("first-release", "togglescope")
    if not (root / "benchmarks").exists():
        repository = Path(__file__).parents[1]
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=repository)
        subprocess.run(["tar", "-x"], input=archive, cwd=root, check=True)
    subject = os.path.abspath(name) if os.path.exists(name) else NAMES_THEN.get(name, name)
    command = [sys.executable, "-c", _IN_FIRST_RELEASE, subject, str(traces)]
    environment = os.environ | {"PYTHONPATH": str(root.parent)}
    return traces / float(subprocess.check_output(command, cwd=root, env=environment))


def simulator_rate(peer: str, bench: Bench, simulator: Simulator, seconds: float) -> float:
    stimulus = bench.stimulus([0], 512)
    if peer == "rtl":
        sources = sources_of(bench.design, DesignOptions())
        return verilator_rtl_rate(sources, simulator, stimulus, seconds)
    with tempfile.TemporaryDirectory() as folder:
        if peer == "gates":
            return verilator_rate(simulator, stimulus, Path(folder), seconds)
        return icarus_rate(simulator, stimulus, Path(folder), seconds, per_pin=peer == "icarus")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("designs", nargs="*", default=DESIGNS)
    parser.add_argument("--traces", type=int, help="by default a million, or what a minute allows")
    parser.add_argument("--seconds", type=float, default=5, help="how long each simulator runs")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--threads", action="store_true", help="also time two threads against one")
    arguments = parser.parse_args()
    for name in arguments.designs:
        bench = open_bench(name)
        most = traces_for(bench)
        traces = arguments.traces or most
        plan, cpu, wall = conduct(bench, traces)
        rate = traces / cpu
        print(f"{name}: {bench.netlist.cell_count:,} cells, {bench.cycles} cycles")
        print(f"  {traces:,} traces, {rate:,.0f}/s", flush=True)
        if arguments.threads:
            print(f"  two threads {wall / conduct(bench, traces, 2)[2]:.2f}x")
        for peer in arguments.peers:
            if peer == "release":
                theirs = first_release_rate(name, traces)
            else:
                theirs = simulator_rate(peer, bench, plan.nominal.simulator, arguments.seconds)
            digits = 0 if theirs > 100 else 2
            print(f"  {PEERS[peer]} {theirs:,.{digits}f}/s ({rate / theirs:,.2f}x)", flush=True)


if __name__ == "__main__":
    main()
