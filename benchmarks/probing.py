"""Speed and memory of `verify`, on one thread.

    ./run python -m benchmarks.probing            simulations a second, on a masked AES S-box
    ./run python -m benchmarks.probing CORE...    default effort on whole cores, a process each

The rate counts all of `verify` but synthesis. It is measured twice: as `verify` runs, and with
shrinking, proofs and enumeration switched off, so that every probe is left to the G-test.
"""

import multiprocessing
import resource
import sys
import time
from pathlib import Path
from unittest import mock

from togglescope.experiments.bench import open_bench
from togglescope.experiments.progress import Progress
from togglescope.experiments.verification import probing
from togglescope.experiments.verification.job import verify_bench
from togglescope.experiments.verification.options import VerifyOptions

SBOX = str(Path(__file__).with_name("aes_sbox_ti.toml"))


def timed(bench, **options):
    began = time.process_time()
    data = verify_bench(bench, VerifyOptions(jobs=1, **options), Progress()).data
    return data, time.process_time() - began


def sampling_alone():
    """A context in which only the G-test decides a probe."""
    return mock.patch.multiple(
        probing,
        _shrink=lambda subject, sets, budget: sets,
        _prove=lambda *_: None,
        _enumerate=lambda *_: None,
    )


def rate(bench, traces):
    data, seconds = timed(bench, traces=traces)
    order = data["orders"]["1"]
    return order["traces"] * order["fixed_values"] / seconds, order["methods"]


def core(name):
    bench = open_bench(name)
    timed(open_bench("ti-loop-overwrite"))
    data, seconds = timed(bench)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    order = data["orders"]["1"]
    columns = [name, f"{bench.netlist.cell_count:,}", bench.cycles, *data["properties"].values()]
    columns += [
        f"{order['probes_tested'] / order['probes_total']:.0%}",
        f"{seconds:.1f}",
        megabytes,
    ]
    print("|", " | ".join(map(str, columns)), "|", flush=True)


def main(*cores):
    if cores:
        print("core, cells, cycles, four properties, first-order probes tested, CPU seconds, MB")
        with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
            pool.map(core, cores, 1)
        return
    bench = open_bench(SBOX)
    timed(bench, traces=1024)
    print(f"{bench.netlist.cell_count} cells, {bench.cycles} cycles")
    for traces in (1 << 17, 1 << 20):
        print(f"{traces:>9,} simulations", "{:>9,.0f} a second {}".format(*rate(bench, traces)))
        with sampling_alone():
            print("  by the G-test alone", "{:>9,.0f} a second {}".format(*rate(bench, traces)))


if __name__ == "__main__":
    main(*sys.argv[1:])
