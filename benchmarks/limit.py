"""The time of one vector operation, beside a bare loop with the same loads and stores.

    ./run python -m benchmarks.limit [DESIGN ...]

The bare loop is compiled C. It walks the engine's own operand addresses, in runs of the same
lengths, and only XORs what it loads: no guards, inputs, unpacking or traces.
"""

import ctypes
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from togglescope.experiments.core.chips import simulator_for
from togglescope.experiments.core.opening import open_bench
from togglescope.experiments.core.options import SimulationOptions
from togglescope.simulator.engine.instructions import READS, SIZES, STOP
from togglescope.simulator.engine.stimulus import LANES, WORDS

DESIGNS = [
    "present80",
    "present80-ti",
    "prince-unrolled",
    "speck96-ti-paper-refresh",
    "aes128-tiny",
]
VECTORS = 8

_SOURCE = """
#if defined(__AVX512F__)
#define WIDTH 8
#elif defined(__AVX2__)
#define WIDTH 4
#else
#define WIDTH 2
#endif
typedef unsigned long long part __attribute__((vector_size(8 * WIDTH), aligned(8)));
#define EACH(k, from, to, step) _Pragma("GCC unroll 70") for (int k = from; k < to; k += step)
#define AT(k, word) *(part *)(memory + code[k] + word)
#define RUN(R, W) for (; count--; code += R + W) EACH(word, 0, 8, WIDTH) { \\
    part sum = AT(0, word); \\
    EACH(k, 1, R, 1) sum ^= AT(k, word); \\
    EACH(k, R, R + W, 1) AT(k, word) = sum; \\
  } break;
void walk(const unsigned *programs, const long *starts, long cycles, unsigned long long *memory) {
  for (long cycle = 0; cycle < cycles; cycle++)
    for (const unsigned *code = programs + starts[cycle]; *code;) {
      unsigned opcode = *code++, count = *code++;
      switch (opcode) { CASES }
    }
}
"""


def bare_loop(folder: Path) -> Callable[..., None]:
    cases = (
        f"case {code}: RUN({READS[code]}, {SIZES[code] - READS[code]})"
        for code in range(1, len(READS))
    )
    (folder / "walk.c").write_text(_SOURCE.replace("CASES", "\n".join(cases)))
    command = ["cc", "-O2", "-march=native", "-shared", "-fPIC", "walk.c", "-o", "walk.so"]
    subprocess.run(command, cwd=folder, check=True)
    walk = ctypes.CDLL(str(folder / "walk.so")).walk
    walk.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_long, ctypes.c_void_p]
    return walk


def operations_in(code: np.ndarray) -> int:
    at = total = 0
    while code[at] != STOP:
        total += int(code[at + 1])
        at += 2 + int(code[at + 1]) * int(SIZES[code[at]])
    return total


def best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def compare(name: str, walk: Callable[..., None]) -> str:
    bench = open_bench(name)
    simulator, stimulus = (
        simulator_for(bench, SimulationOptions()),
        bench.stimulus([0], VECTORS * LANES),
    )
    compiled = simulator._compiler._compiled(simulator._trace_form)
    simulator.expect(10**6)
    engine = best_time(lambda: simulator.traces(stimulus))

    schedule = compiled.schedule
    sizes = np.array([operations_in(schedule.code[start:]) for start in schedule.code_start[:-1]])
    starts = np.tile(schedule.code_start[schedule.choice], VECTORS)
    memory = np.ones((schedule.slots + 1) * WORDS, np.uint64)
    aligned = memory.ctypes.data + -memory.ctypes.data % 64
    limit = best_time(
        lambda: walk(schedule.code.ctypes.data, starts.ctypes.data, len(starts), aligned)
    )
    count = sizes[schedule.choice].sum() * VECTORS
    return (
        f"{name} | {count / len(starts):,.0f} operations a cycle | {engine / count * 1e9:.1f} ns | "
        f"bare loop {limit / count * 1e9:.1f} ns | {engine / limit:.2f}x"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        walk = bare_loop(Path(folder))
        for name in sys.argv[1:] or DESIGNS:
            print(compare(name, walk), flush=True)


if __name__ == "__main__":
    main()
