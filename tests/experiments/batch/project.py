"""A user's small project, and ways to run and read its batch."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tests.support import cli_json

RTL = """module gate(input clk, input [1:0] a, b, input r, output [1:0] z);
  reg p00, p01, p10, p11;
  always @(posedge clk) begin
    p00 <= a[0] & b[0];
    p01 <= (a[0] & b[1]) ^ r;
    p10 <= (a[1] & b[0]) ^ r;
    p11 <= a[1] & b[1];
  end
  assign z = {p11 ^ p10, p00 ^ p01};
endmodule
"""
LEAKY_RTL = RTL.replace(" ^ r;", ";")
DESIGN = """sources = ["{source}"]
clock = "clk"
cycles = 4
inputs.a = {{ role = "data", shares = 2, fixed = "0x1", from_cycle = 1 }}
inputs.b = {{ role = "data", shares = 2, fixed = "0x1", from_cycle = 1 }}
inputs.r = {{ role = "random" }}
outputs.z = {{ shares = 2 }}
"""
PROGRAM = (sys.executable, "-m", "togglescope.cli")


def write_design(name, rtl=RTL, folder=Path()):
    (folder / f"{name}.v").write_text(rtl)
    (folder / f"{name}.toml").write_text(DESIGN.format(source=f"{name}.v"))


def batch(text, *arguments, out="out"):
    """Write the experiment and run it in this process, without each run's own report."""
    Path("experiment.toml").write_text(text)
    return cli_json("batch", "experiment.toml", "--out", out, "-j1", "--no-report", *arguments)


def start_batch(*arguments, environment=()):
    command = [*PROGRAM, "batch", "experiment.toml", "--json", "--no-report", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | dict(environment), text=True, **pipes)


def numbers(folder):
    """All that must not depend on how a batch was run: results without times, and every t."""

    def timeless(value):
        if not isinstance(value, dict):
            return value
        return {key: timeless(inner) for key, inner in value.items() if key != "timing"}

    folder = Path(folder)
    runs = json.loads((folder / "results.json").read_text())["runs"]
    found = {run["id"]: json.dumps(timeless(run["result"])) for run in runs}
    found = {key: text.replace(f"{folder}/", "") for key, text in found.items()}
    curves = {path.parent.name: path.read_text() for path in folder.glob("runs/*/t.csv")}
    return found | curves


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value
