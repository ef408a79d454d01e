import gzip
from pathlib import Path

import numpy as np
import pytest
from vcd import VCDWriter

from tests.experiments.power.designs import power, write_design
from tests.netlists.oracles import run
from tests.support import cli_json

BENCH = """module bench;
  reg clk = 0;
  reg [5:0] a, b;
  top dut (clk, a, b, );
  always #5 clk = !clk;
  always @(posedge clk) {a, b} <= $random;
  initial begin $dumpfile("NAME"); $dumpvars; #20000 $finish; end
endmodule
"""


def write_waveform(operands, outputs=None, width=6):
    """Inputs change at the very time of the rising edge, as a cycle-based simulator writes them."""
    with open("run.vcd", "w") as file, VCDWriter(file, timescale="1 ns") as writer:
        sizes = {"clk": 1, "a": width, "b": 6} | ({"y": 12} if outputs else {})
        wires = {name: writer.register_var("TOP.top", name, "wire", n) for name, n in sizes.items()}
        for cycle, (a, b) in enumerate(operands):
            values = {"clk": int(cycle > 0), "a": a, "b": b, "y": outputs and outputs[cycle]}
            for name, wire in wires.items():
                writer.change(wire, 10 * cycle, values[name])
            writer.change(wires["clk"], 10 * cycle + 5, 0)
    return "run.vcd"


def test_a_replay_spends_energy_in_the_cycles_where_the_inputs_act():
    operands = [(0, 0)] * 3 + [(63, 63)] * 6
    data = power(write_design(), replay=write_waveform(operands, [0] * 5 + [63 * 63] * 4))
    assert np.flatnonzero(data["energy_by_cycle_j"]["useful"]).tolist() == [2, 3, 4]
    assert data["notes"][0].startswith("Replayed 7 cycles of TOP.top from run.vcd")
    assert not any("differ" in note for note in data["notes"])


def test_outputs_that_differ_from_the_files_are_reported():
    data = power(write_design(), replay=write_waveform([(1, 1)] * 6, [0, 0, 1, 1, 0, 1]))
    assert "differ from the file's in 1 cycles, first y[0] in cycle 4" in data["notes"][1]


@pytest.mark.needs("iverilog")
def test_random_inputs_from_icarus_cost_what_ours_do_in_any_format():
    design = write_design()
    for name, flags in (("run.vcd", []), ("run.fst", ["-fst"])):
        Path("bench.v").write_text(BENCH.replace("NAME", name))
        run("iverilog", "-o", "bench.vvp", "bench.v", "multiplier.v")
        run("vvp", "-n", "bench.vvp", *flags)
    Path("run.vcd.gz").write_bytes(gzip.compress(Path("run.vcd").read_bytes()))
    vcd, *others = (power(design, replay=name) for name in ("run.vcd", "run.fst", "run.vcd.gz"))
    assert [other["power_w"] for other in others] == [vcd["power_w"]] * 2
    assert vcd["energy_per_bit_j"] / power(design)["energy_per_bit_j"] == pytest.approx(1, abs=0.03)
    assert "In 1 cycles an input is x or z" in vcd["notes"][1]
    assert not any("differ" in note for note in vcd["notes"])


@pytest.mark.parametrize(
    ("cycles", "width", "damage", "flags", "message"),
    [
        (5, 7, "", [], "run.vcd: the input a has 7 bits, not 6, in scope TOP.top"),
        (5, 6, "", ["--replay-scope", "tb"], "run.vcd: no scope tb; the first are: TOP.top"),
        (2, 6, "", [], "run.vcd: TOP.top has fewer than two rising edges of clk"),
        (5, 6, 'b12q "\n', [], "run.vcd: cannot be read as VCD or FST"),
    ],
)
def test_an_unfit_waveform_is_refused(cycles, width, damage, flags, message):
    path = Path(write_waveform([(1, 2)] * cycles, width=width))
    path.write_text(path.read_text() + damage)
    code, data = cli_json("power", write_design(), "--replay", path, *flags)
    assert code == 2 and data["error"].startswith(message)
