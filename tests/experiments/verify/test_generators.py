"""``[[assume]]``: a generator inside the design, whose outputs count as fresh bits."""

from pathlib import Path

import pytest

from benchmarks.probing import without_advice
from tests.experiments.verify.circuits import bench_of, data, register, verified
from tests.support import cli, cli_json
from togglescope.analysis.probing import procedure
from togglescope.netlists.builder import NetlistBuilder

RTL = """
module generator #(parameter N = 24) (input clk, load, input [N-1:0] seed, output [N-1:0] out);
  reg [N-1:0] state;
  wire [N-1:0] one = {state[0], state[N-1:1]}, two = {state[1:0], state[N-1:2]};
  always @(posedge clk) state <= load ? seed : NEXT;
  assign out = state;
endmodule

module top #(parameter N = 24) (
  input clk, load, input [N-1:0] seed, input [2*N-1:0] a, b, output reg y0, y1
);
  wire [N-1:0] r;
  generator u_prng (.clk(clk), .load(load), .seed(seed), .out(r));
  reg [N-1:0] inner0, inner1, cross0, cross1;
  always @(posedge clk) begin
    inner0 <= a[0 +: N] & b[0 +: N];
    inner1 <= a[N +: N] & b[N +: N];
    cross0 <= a[0 +: N] & b[N +: N] ^ r;
    cross1 <= a[N +: N] & b[0 +: N] ^ r;
    y0 <= ^{inner0, cross0};
    y1 <= ^{inner1, cross1};
  end
endmodule
"""
DESIGN = """
top = "top"
sources = ["top.v"]
clock = "clk"
cycles = 8
strict = true
[inputs.load]
role = "control"
values = [1, 0]
[inputs.seed]
role = "random"
refresh = "trace"
[inputs.a]
role = "data"
shares = 2
from_cycle = 3
to_cycle = 4
[inputs.b]
role = "data"
shares = 2
from_cycle = 3
to_cycle = 4
"""
MIXING = "state ^ (~one & two) ^ {state[6:0], state[N-1:7]} ^ 24'd1"


def design(step=MIXING, assumed=None):
    Path("top.v").write_text(RTL.replace("NEXT", step))
    entry = f'[[assume]]\nrandom = "{assumed}"\nreason = "a trusted cipher"\n' if assumed else ""
    Path("top.toml").write_text(DESIGN + entry)
    return "top.toml"


def test_a_generator_whose_next_bits_are_predictable_fails():
    """The XOR of ``r[i]``, ``r[i + 7]`` and the next ``r[i]`` is 1 in a quarter of the traces."""
    with without_advice():
        code, result = cli_json("verify", design(), "--effort", "0.05")
    assert (code, result["suspects"][0]["cycle"]) == (1, 4)


def test_a_generator_that_blocks_a_proof_is_named_with_the_lines_that_lift_that(monkeypatch):
    monkeypatch.setattr(procedure, "check_faint_leaks", lambda *_: None)
    code, result = cli_json("verify", design(), "--effort", "0.05")
    assert code == 3
    assert 'random = "u_prng.' in result["coverage"]["gaps"][0]["remedy"]
    suggested = result["coverage"]["gaps"][0]["remedy"].split('"')[1]

    code, result = cli_json("verify", design(assumed=suggested))
    assert code == 0
    assert result["orders"]["1"]["methods"]["proved"] == result["probes_total"]
    assumptions = [it["message"] for it in result["coverage"]["assumptions"]]
    assert any("a trusted cipher" in it for it in assumptions)


def test_cycles_with_an_assumed_generator_repeat():
    path = Path(design(assumed="u_prng.out*"))
    path.write_text(path.read_text().replace("cycles = 8", "cycles = 60"))
    code, result = cli_json("verify", path)
    assert code == 0
    assert result["distinct_cycles"] < 25


def test_a_bit_that_only_moves_on_is_not_fresh():
    """After a shift, a neighbour's cross product has the same mask, and one cone reads both."""
    code, result = cli_json("verify", design("one", "u_prng.out*"), "--effort", "0.05")
    assert code != 0
    assert result["orders"]["1"]["methods"]["proved"] < result["probes_total"]


@pytest.mark.parametrize(
    ("assumed", "cause"),
    [("u_rng.*", "no cell drives a net named u_rng.*"), ("cross0*", "depends on a secret")],
)
def test_an_assumption_that_cannot_hold_is_refused(assumed, cause):
    code, _, error = cli("verify", design(assumed=assumed))
    assert code == 2
    assert cause in error


def masked_in_turn(enable, *, seeded=True, inner=False):
    """Two shares get the generator's bit in successive cycles, and meet behind closed gates."""
    builder = NetlistBuilder()
    (clock,), (en,), (off,) = (builder.input(it) for it in ("clk", "en", "off"))
    a, (seed,) = builder.input("a", 2), builder.input("seed")
    state, out = builder.net(), builder.net("out")
    following = seed if seeded else builder.gate("inv_x1", out)
    builder.cell("dff_x1", [clock, following], [state])
    builder.cell("dff_x1", [clock, builder.gate("mux2_x1", out, state, en)], [out])
    first = builder.gate("xor2_x1", a[0], state if inner else out)
    second = builder.gate("xor2_x1", register(builder, clock, a[1]), out)
    stored = [register(builder, clock, first), second]
    # The first cycles are also searched with the real generator.
    for _ in range(4):
        stored = [register(builder, clock, it) for it in stored]
    gated = [builder.gate("and2_x1", it, off) for it in stored]
    builder.output("y", [builder.gate("xor2_x1", *gated)])
    tables = data("a", 2, "from_cycle = 3\nto_cycle = 3") + f"[inputs.en]\n{enable}\n"
    tables += '[inputs.off]\nrole = "control"\nvalues = [0]\n[inputs.seed]\nrole = "random"\n'
    tables += '[[assume]]\nrandom = "out"\nreason = "trusted"\n'
    with without_advice():
        return verified(bench_of(builder, tables, cycles=10), strict=True, transitions=False)


RUNNING = 'role = "control"\nvalues = [1]'
RESTING = 'role = "control"\nvalues = [1, 1, 1, 0, 1]'


@pytest.mark.parametrize(("enable", "code"), [(RUNNING, 0), (RESTING, 1)], ids=["runs", "rests"])
def test_a_bit_that_stays_while_the_generator_rests_is_not_fresh(enable, code):
    assert masked_in_turn(enable).exit_code == code


@pytest.mark.parametrize(
    ("enable", "changes", "cause"),
    [
        ('role = "public"', {}, "public input"),
        ('role = "random"', {}, "keeps its value"),
        (RESTING, {"seeded": False}, "same course"),
        (RUNNING, {"inner": True}, "other way"),
    ],
    ids=["public rests", "random rests", "a fixed seed", "its state as a mask"],
)
def test_a_bit_that_may_be_used_twice_unseen_is_a_gap(enable, changes, cause):
    outcome = masked_in_turn(enable, **changes)
    assert outcome.exit_code == 3
    gap = outcome.data["coverage"]["gaps"][0]
    assert gap["kind"] == "generator" and cause in gap["message"]
