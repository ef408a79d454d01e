"""Benches for netlists that are built in Python."""

import random
from pathlib import Path

from togglescope.experiments.core.opening import bench_for
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.reports.verify import outcome_of
from togglescope.experiments.verify.job import verify
from togglescope.experiments.verify.options import VerifyOptions
from togglescope.netlists.builder import NetlistBuilder
from togglescope.simulator.testbench.design import load_design

GATES = ("xor2_x1",) * 5 + ("xnor2_x1", "nand2_x1", "nor2_x1", "mux2_x1", "aoi21_x1", "inv_x1")


def bench_of(builder, tables, cycles=3):
    """Written to the current folder, which is a test's own."""
    clock = 'clock = "clk"\n' if "clk" in builder.build().ports else ""
    Path("built.toml").write_text(f'top = "top"\n{clock}cycles = {cycles}\n{tables}')
    return bench_for(load_design("built.toml"), builder.build())


def verified(bench, **options):
    return outcome_of(verify(bench, VerifyOptions(**{"jobs": 1, **options}), Progress()))


def data(name, shares, more=""):
    return f'[inputs.{name}]\nrole = "data"\nshares = {shares}\n{more}\n'


def register(builder, clock, net, name=""):
    return builder.cell("dff_x1", [clock, net], [builder.net(name)])[0]


def random_bench(seed, mode=0):
    """A tangle of gates and registers, with feedback, on 14 bits of shares and masks at most.

    The bits of ``mode`` invert the control input in the four cycles.
    """
    generator, builder = random.Random(seed), NetlistBuilder()
    (clock,), shares = builder.input("clk"), generator.choice([2, 3])
    stored = [builder.net() for _ in range(10)]
    nets = [*builder.input("a", 2 * shares), *builder.input("r", 2), *builder.input("c")]
    for target in stored:
        net = generator.choice(nets)
        for _ in range(generator.randrange(3)):
            kind = builder.library.cells[generator.choice(GATES)]
            others = generator.choices(nets + stored[:2], k=len(kind.inputs) - 1)
            net = builder.gate(kind, net, *others)
        builder.cell("dff_x1", [clock, net], [target])
        nets.append(target)
    builder.output("y", stored)
    span = generator.choice(["", "to_cycle = 0", "from_cycle = 1"])
    control = [generator.randrange(2) ^ mode >> cycle & 1 for cycle in range(4)]
    tables = f'[inputs.r]\nrole = "random"\n[inputs.c]\nrole = "control"\nvalues = {control}\n'
    return bench_of(builder, data("a", shares, span) + tables, cycles=4)
