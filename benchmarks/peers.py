"""Traces per second of Icarus and Verilator, on the netlist and the inputs that the engine gets.

Neither is charged for building its model, for making stimulus, or for any statistics.
"""

import resource
import subprocess
from pathlib import Path

import numpy as np

from togglescope.simulator import icarus
from togglescope.simulator.engine import Simulator
from togglescope.simulator.stimulus import Stimulus

_HARNESS = """
#include <cstdio>
#include <cstring>
#include <ctime>
#include <vector>
#include "Vgates.h"
int main(int, char** argv) {
  const size_t bytes = atol(argv[1]), cycles = atol(argv[2]), stored = atol(argv[3]);
  std::vector<char> inputs(bytes * cycles * stored);
  if (fread(inputs.data(), 1, inputs.size(), fopen("inputs.bin", "rb")) != inputs.size()) return 1;
  Vgates model;
  size_t traces = 0;
  const clock_t began = clock();
  while (clock() - began < atof(argv[4]) * CLOCKS_PER_SEC)
    for (size_t step = 0; step < stored * cycles; step++, traces += step % cycles == 0) {
      model.clk = 1;
      model.eval();
      model.clk = 0;
      memcpy(&model.in, &inputs[step * bytes], bytes);
      model.eval();
    }
  printf("%f", traces * double(CLOCKS_PER_SEC) / (clock() - began));
}
"""


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def icarus_rate(simulator: Simulator, stimulus: Stimulus, folder: Path, seconds: float) -> float:
    """Timed and writing VCD. A run of two cycles is subtracted, which takes out the start-up."""
    inputs = icarus.applied_inputs(simulator, stimulus)

    def run(traces: int) -> float:
        rows = np.concatenate([inputs[:2, :, 0], *(inputs[..., k % 512] for k in range(traces))])
        (folder / "bench.v").write_text(icarus.export(simulator, len(rows), exact=False))
        icarus.write_inputs(rows, folder)
        subprocess.run(["iverilog", "-o", "bench.vvp", "bench.v"], cwd=folder, check=True)
        began = _children_seconds()
        subprocess.run(["vvp", "-n", "bench.vvp"], cwd=folder, check=True, capture_output=True)
        return _children_seconds() - began

    start_up, traces = run(0), 2
    while (spent := run(traces) - start_up) < seconds:
        traces = int(traces * min(max(1.3 * seconds / max(spent, 1e-3), 1.5), 50))
    return traces / spent


def verilator_rate(simulator: Simulator, stimulus: Stimulus, folder: Path, seconds: float) -> float:
    """Without delays or tracing, compiled for speed."""
    inputs = icarus.applied_inputs(simulator, stimulus)[..., :16]
    packed = np.packbits(inputs.transpose(2, 0, 1), axis=2, bitorder="little")
    (folder / "inputs.bin").write_bytes(packed.tobytes())
    (folder / "gates.v").write_text(_flat_verilog(simulator))
    (folder / "main.cpp").write_text(_HARNESS)
    build = "verilator --cc --exe --build -O3 --x-assign fast --x-initial fast -Wno-fatal -Wno-lint"
    flags = [
        "--output-split-cfuncs",
        "500",
        "-MAKEFLAGS",
        "OPT_FAST=-O2",
        "-CFLAGS",
        "-march=native",
    ]
    command = [*build.split(), *flags, "gates.v", "main.cpp"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    arguments = map(str, (packed.shape[2], packed.shape[1], packed.shape[0], seconds))
    return float(subprocess.check_output(["obj_dir/Vgates", *arguments], cwd=folder))


def _flat_verilog(simulator: Simulator) -> str:
    """Only for designs of plain flip-flops, which the benchmark's are."""
    netlist = simulator.netlist
    ports = [port for port in netlist.ports.values() if port.direction == "output"]
    outputs = [f"n{net}" for port in ports for net in port.nets]
    lines = [
        f"module gates(input clk, input [{len(netlist.input_nets) - 1}:0] in,",
        f"             output [{len(outputs) - 1}:0] out);",
        *(f"wire n{net};" for net in range(netlist.net_count)),
        "assign n0 = 0, n1 = 1;",
        *(f"assign out[{index}] = {name};" for index, name in enumerate(outputs)),
    ]
    for index, net in enumerate(netlist.input_nets):
        lines.append(f"assign n{net} = {'clk' if net == simulator.clock else f'in[{index}]'};")
    for cell in range(netlist.cell_count):
        kind = netlist.type_of(cell)
        pins = zip(kind.inputs, netlist.inputs_of(cell), strict=True)
        names = {pin.name: f"n{net}" for pin, net in pins}
        names |= {state.name: f"s{cell}_{k}" for k, state in enumerate(kind.states)}
        for state in kind.states:
            assert state.kind == "flip-flop" and not state.clear and not state.preset
            stored, data = names[state.name], icarus.expression(state.data, names)
            lines.append(f"reg {stored}; always @(posedge clk) {stored} <= {data};")
        for pin, net in zip(kind.outputs, netlist.outputs_of(cell), strict=True):
            lines.append(f"assign n{net} = {icarus.expression(pin.function, names)};")
    return "\n".join([*lines, "endmodule", ""])
