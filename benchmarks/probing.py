"""Speed and memory of `verify`, on one thread.

    ./run python -m benchmarks.probing            simulations a second, on a masked AES S-box
    ./run python -m benchmarks.probing CORE...    default effort on whole cores, a process each

Times count all of `verify` but synthesis. As it runs, it proves this S-box and simulates little. So
the rate is measured with proofs and enumeration switched off, and then with shrinking off too.
"""

import math
import multiprocessing
import resource
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import numpy as np

from togglescope.analysis.probing import examination, procedure
from togglescope.analysis.probing.induction import Induction
from togglescope.experiments.core.opening import open_bench
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.reports.verify import outcome_of
from togglescope.experiments.verify.job import verify
from togglescope.experiments.verify.options import VerifyOptions

SBOX = str(Path(__file__).with_name("aes_sbox_ti.toml"))
TRACES = 1 << 20


def timed(bench, **options):
    began = time.process_time()
    data = outcome_of(verify(bench, VerifyOptions(jobs=1, **options), Progress())).data
    return data, time.process_time() - began


def nothing_proved(induction, algebra, seen):
    return np.zeros(len(seen), bool)


@contextmanager
def sampling_alone(shrink=False, faint=False):
    """A context in which only the G-test decides a probe. ``faint`` keeps that search."""
    skipped = {"_prove": lambda *_: None, "_enumerate": lambda *_: None}
    if not shrink:
        skipped["_shrink"] = lambda circuit, sets, budget: sets
    without_induction = mock.patch.object(Induction, "_decide", nothing_proved)
    search = procedure.check_faint_leaks if faint else lambda *_: None
    with (
        without_induction,
        mock.patch("togglescope.analysis.probing.induction._telling", return_value=[]),
        mock.patch.object(procedure, "check_faint_leaks", search),
        mock.patch.multiple(examination, **skipped),
    ):
        yield


def without_advice():
    """A context that spares a failed run its second one, in the relaxed model. Verdicts stay."""
    return mock.patch("togglescope.experiments.verify.job.relaxed_remedy", return_value=None)


def describe(bench, traces):
    data, seconds = timed(bench, traces=traces)
    order = data["orders"]["1"]
    methods = ", ".join(f"{count:,} {name}" for name, count in order["methods"].items() if count)
    rate = order["traces"] * order["fixed_values"] / seconds
    return f"{seconds:.1f} s, {rate:,.0f} simulations a second; {methods}"


def core(name):
    """At the order that it claims, with all probes of a placement in one cycle."""
    bench = open_bench(name)
    timed(open_bench("ti-loop-overwrite"))
    data, seconds = timed(bench, strict=True, distance=0)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    methods = sum((Counter(it["methods"]) for it in data["orders"].values()), Counter())
    proved = (methods["proved"] + methods["enumerated"]) / methods.total()
    first, last = data["cycles"]
    columns = [f"`{name}`", f"{last - first + 1} ({data['distinct_cycles']})"]
    columns += [f"{methods.total():,}", f"{math.floor(100 * proved)}%", f"{seconds:.0f}", megabytes]
    print("|", " | ".join(map(str, columns)), "|", data["verdict"], flush=True)


def main(*cores):
    if cores:
        print("core, cycles (distinct), placements, proved, CPU seconds, MB, verdict when strict")
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            pool.map(core, cores, 1)
        return
    bench = open_bench(SBOX)
    with sampling_alone():
        timed(bench, traces=1024)
    timed(bench)
    print(f"{bench.netlist.cell_count:,} cells, {bench.cycles} cycles, {TRACES:,} simulations")
    print("as it runs:", describe(bench, TRACES))
    for label, shrink in (("shrinking and G-test", True), ("G-test alone", False)):
        with sampling_alone(shrink):
            print(f"{label}:", describe(bench, TRACES))


if __name__ == "__main__":
    main(*sys.argv[1:])
