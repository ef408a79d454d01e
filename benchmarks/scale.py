"""Time and memory against the size of a design, its cycles and its traces.

    ./run python -m benchmarks.scale [CELLS ...]
    ./run python -m benchmarks.scale lengths

For sizes, the design is a row of the gallery's masked S-boxes, each with its own shares. The
netlist is new, so `synth` synthesizes and the rest do not. Each command is a process
on one thread.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from togglescope.hdl import design_files

SIZES = (10_000, 100_000, 1_000_000)
CELLS_PER_COPY = 138
ONE_RUN = ("--no-report", "--chips", 1, "--fixed-values", 1, "--traces")

_ROW = """// {folder}
module row #(parameter integer Copies = 1, Flaw = 0) (
  input wire clk_i, input wire [12*Copies-1:0] x_i, output wire [12*Copies-1:0] y_o, output z_o);
  localparam integer W = 4 * Copies;
  genvar k;
  for (k = 0; k < W; k = k + 4) begin : g_copy
    ti_sbox u_sbox (.clk_i(clk_i), .x_sh_i({{x_i[2*W+k +: 4], x_i[W+k +: 4], x_i[k +: 4]}}),
                    .y_sh_o(y_o[3*k +: 12]));
  end
  assign z_o = Flaw ? y_o[0] ^ y_o[4] ^ y_o[8] : 1'b0;
endmodule
"""
_DESIGN = """sources = {sources}
top = "row"
parameters = {{ Copies = {copies} }}
clock = "clk_i"
cycles = 5
[inputs.x_i]
role = "data"
shares = 3
fixed = 0
from_cycle = 1
"""


def write_design(folder: Path, cells: int) -> Path:
    gallery = design_files()["ti-sbox"].parent
    (folder / "row.v").write_text(_ROW.format(folder=folder.name))
    parts = ("ti_sbox.v", "quadratic_layer.v", "ti_product.v")
    sources = json.dumps(["row.v", *(str(gallery / part) for part in parts)])
    path = folder / "row.toml"
    path.write_text(_DESIGN.format(sources=sources, copies=cells // CELLS_PER_COPY))
    return path


def measure(label: str, *arguments: object) -> dict:
    command = [sys.executable, "-m", "togglescope.cli", *map(str, arguments), "--json", "-j", "1"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE)
    result = json.loads(process.stdout.read())
    usage = os.wait4(process.pid, 0)[2]
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    outcome = result.get("error") or result.get("verdict") or f"{result.get('cells'):,} cells"
    if timing := result.get("timing"):
        outcome += f", {result['cycles']:,} cycles, {timing['simulate_s']:.1f} s simulating"
    print(f"  {label:28} {seconds:7.1f} s {megabytes:7,.0f} MB  {outcome}", flush=True)
    return result


def size(cells: int) -> None:
    print(f"about {cells:,} cells")
    with tempfile.TemporaryDirectory() as name:
        design = write_design(Path(name), cells)
        measure("synth", "synth", design, "--out", Path(name) / "gates.v")
        measure("leak, 20,000 traces", "leak", design, *ONE_RUN, 20_000)
        measure("verify", "verify", design, "--no-report")
        if cells <= 100_000:
            found = measure("leak, one bit unmasked", "leak", design, "-GFlaw=1", *ONE_RUN, 2000)
            print("   ", found["orders"]["1"]["verdict"], "in the total;", found["suspects"][0])


def lengths() -> None:
    """The first run of each core only warms the caches."""
    print("present80-ti")
    for traces in (10**4, 10**5, 10**6):
        measure(f"{traces:,} traces", "leak", "present80-ti", *ONE_RUN, traces)
    print("ascon128, 20,000 traces")
    for count in (8, 64, 1024):
        measure(
            f"{count} bytes", "leak", "ascon128", f"-Gplaintext.bytes={count}", *ONE_RUN, 20_000
        )


def main() -> None:
    if sys.argv[1:] == ["lengths"]:
        return lengths()
    for cells in [int(float(cells)) for cells in sys.argv[1:]] or SIZES:
        size(cells)


if __name__ == "__main__":
    main()
