"""How synthesis time grows with a design, and what keeping gates as written costs in area.

./run python benchmarks/synthesis.py scale [CELLS ...]
./run python benchmarks/synthesis.py area [CORE ...]
"""

import os
import resource
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from togglescope.experiments import run
from togglescope.netlists.frontend.sources import Sources
from togglescope.netlists.netlist import Netlist
from togglescope.netlists.synthesis.build import build_netlist
from togglescope.netlists.verilog import write_verilog

WIDTH = 1024
CELLS_PER_ROUND = 5 * WIDTH
CORES = (
    "present80-ti",
    "aes128",
    "aes128-ti",
    "ascon128-dom",
    "speck96-ti-paper-refresh",
    "hwcrypt",
)


def rotated(name: str, by: int) -> str:
    return f"{{{name}[{by - 1}:0], {name}[{WIDTH - 1}:{by}]}}"


def pipeline(rounds: int) -> str:
    """One flat module of registered rounds, no two of them wired alike."""
    lines = [f"module top(input clk, input [{WIDTH - 1}:0] q0, output [{WIDTH - 1}:0] y);"]
    for k in range(rounds):
        first, second = (rotated(f"t{k}", by) for by in (1 + k % 500, 501 + k % 499))
        near, far = (rotated(f"q{k}", by) for by in (3, 7 + k))
        lines += [
            f"wire [{WIDTH - 1}:0] t{k} = q{k} ^ {near} ^ {far};",
            f"reg [{WIDTH - 1}:0] q{k + 1};",
            f"always @(posedge clk) q{k + 1} <= t{k} ^ ({first} & {second});",
        ]
    return "\n".join([*lines, f"assign y = q{rounds};", "endmodule\n"])


def timed(work: Callable[[], Netlist]) -> tuple[Netlist, float]:
    """The result, and the CPU seconds of this process and its tools."""
    before = sum(os.times()[:4])
    return work(), sum(os.times()[:4]) - before


def peak_megabytes() -> int:
    sides = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    return max(resource.getrusage(side).ru_maxrss for side in sides) // 1024


def scale(sizes: list[int], folder: Path) -> None:
    print("cells | from RTL, s | peak MB | cached, s | as a gate-level netlist, s | peak MB")
    rtl, gates = folder / "rtl.v", folder / "gates.v"
    for size in sizes:
        rtl.write_text(pipeline(max(1, round(size / CELLS_PER_ROUND))))
        netlist, cold = timed(lambda: build_netlist(Sources([rtl])))
        peak = peak_megabytes()
        _, warm = timed(lambda: build_netlist(Sources([rtl])))
        print(f"{netlist.cell_count:,} | {cold:.1f} | {peak} | {warm:.2f} | ", end="", flush=True)
        gates.write_text(write_verilog(netlist))
        _, reading = timed(lambda: build_netlist(Sources([gates])))
        print(f"{reading:.1f} | {peak_megabytes()}", flush=True)


def area(cores: list[str]) -> None:
    print("core | cells | CPU s | GE | GE with --no-keep | GE with --optimize speed")
    for core in cores:
        before = sum(os.times()[:4])
        kept = run("synth", core).data
        seconds = sum(os.times()[:4]) - before
        others = (run("synth", core, **x).data for x in ({"keep": False}, {"optimize": "speed"}))
        areas = " | ".join(f"{data['area_ge']:,.0f}" for data in (kept, *others))
        print(f"{core} | {kept['cells']:,} | {seconds:.1f} | {areas}", flush=True)


def main(mode: str = "scale", *subjects: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TOGGLESCOPE_CACHE"] = folder
        if mode == "area":
            area(list(subjects or CORES))
        else:
            scale([int(float(x)) for x in subjects or ("1e4", "1e5", "1e6")], Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
