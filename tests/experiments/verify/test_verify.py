from functools import reduce
from pathlib import Path
from unittest import mock

import pytest

from benchmarks.probing import sampling_alone
from tests.experiments.verify.circuits import bench_of, data, register, verified
from tests.support import cli, cli_json
from togglescope.analysis.probing.induction import Induction
from togglescope.experiments.core.opening import open_bench
from togglescope.netlists.builder import NetlistBuilder
from togglescope.netlists.errors import InputError, NoVerdictError

RANDOM = '[inputs.r]\nrole = "random"\n'


def xor(builder, nets, name=""):
    first = reduce(lambda a, b: builder.gate("xor2_x1", a, b), nets[:-1])
    return builder.gate("xor2_x1", first, nets[-1], name=name, source="top.v:1")


def unmasking(tables):
    builder = NetlistBuilder()
    shares = builder.input("a", 2)
    builder.output("y", [xor(builder, shares, "plain"), builder.gate("inv_x1", shares[0])])
    return bench_of(builder, data("a", 2, "from_cycle = 1") + tables)


def wide(leaky):
    """One cone reads 40 registers. Each holds a share, or one the product of two."""
    builder = NetlistBuilder()
    (clock,), shares = builder.input("clk"), builder.input("a", 80)
    held = shares[:40]
    if leaky:
        held[20] = builder.gate("and2_x1", shares[20], shares[60], name="product")
    builder.output("y", [xor(builder, [register(builder, clock, net) for net in held])])
    return bench_of(builder, data("a", 2) + '[[waivers]]\nnet = "product"\nreason = "planted"\n')


def test_a_waiver_covers_its_net_and_cycles_only():
    waiver = '[[waivers]]\nnet = "plain"\nreason = "public"\n'
    assert verified(unmasking("")).data["suspects"][0]["kind"] == "value"
    whole = verified(unmasking(waiver))
    assert (whole.exit_code, whole.data["waivers"][0]["reason"]) == (0, "public")
    assert verified(unmasking(waiver + "cycles = [1]\n")).data["suspects"][0]["cycle"] == 2


def test_a_wide_cone_is_partial_and_strict_makes_that_exit_3():
    with sampling_alone():
        lenient, strict = (verified(wide(False), traces=4096, strict=it) for it in (False, True))
    assert lenient.data["properties"]["probing"] == "partial"
    assert lenient.data["probes_tested"] < lenient.data["probes_total"]
    assert (lenient.exit_code, lenient.data["verdict"]) == (0, "no-leak-detected")
    assert (strict.exit_code, strict.data["verdict"]) == (3, "inconclusive")
    assert "wide-cone" in strict.data["error"]


def test_a_wide_cone_is_shrunk_to_nothing_or_to_its_leak():
    assert verified(wide(False), strict=True).data["properties"]["probing"] == "pass"
    assert len(verified(wide(True)).data["suspects"][0]["observed"]) == 1


def test_the_parts_of_a_wide_cone_still_find_its_leak():
    with sampling_alone():
        assert verified(wide(True), traces=4096).data["properties"]["probing"] == "fail"


@pytest.mark.parametrize(("shares", "code", "unprotected"), [(2, 1, []), (1, 0, ["k"])])
def test_a_key_is_secret_only_if_it_is_shared(shares, code, unprotected):
    builder = NetlistBuilder()
    builder.output("y", [xor(builder, [*builder.input("k", shares), builder.input("a", 2)[0]])])
    key = f'[inputs.k]\nrole = "key"\nshares = {shares}\n'
    outcome = verified(bench_of(builder, data("a", 2) + key))
    assert (outcome.exit_code, outcome.data["unprotected"]) == (code, unprotected)


@pytest.mark.parametrize(("role", "code"), [("public", 1), ("random", 0)])
def test_a_public_input_is_no_mask(role, code):
    builder = NetlistBuilder()
    (clock,), (a0, a1) = builder.input("clk"), builder.input("a", 2)
    hidden = register(builder, clock, xor(builder, [a0, *builder.input("r")]))
    builder.output("y", [xor(builder, [hidden, a1])])
    bench = bench_of(builder, data("a", 2) + f'[inputs.r]\nrole = "{role}"\n')
    assert verified(bench).exit_code == code
    with sampling_alone():
        assert verified(bench, traces=2048).exit_code == code


def test_arithmetic_shares_are_not_taken_for_boolean_ones():
    builder = NetlistBuilder()
    shares = builder.input("a", 4)
    builder.output("y", [xor(builder, [shares[1], shares[3]])])
    outcome = verified(bench_of(builder, data("a", 2, 'encoding = "arithmetic"')), traces=2048)
    assert outcome.data["properties"]["probing"] == "fail"
    assert outcome.data["orders"]["1"]["methods"]["proved"] == 0


def test_outputs_that_change_with_the_masks_fail_correctness():
    builder = NetlistBuilder()
    a0, a1 = builder.input("a", 2)
    builder.output("y", [xor(builder, [a0, *builder.input("r")]), a1])
    outcome = verified(bench_of(builder, data("a", 2) + RANDOM + "[outputs.y]\nshares = 2\n"))
    assert outcome.data["properties"]["correctness"] == "fail"
    assert (outcome.exit_code, outcome.data["verdict"]) == (3, "inconclusive")


@pytest.mark.parametrize(("enable", "code"), [([1, 0, 0], 0), ([1, 1, 0], 1)])
def test_a_gated_clock_is_followed(enable, code):
    """The register takes share 0 and then, unless its clock stops, share 1."""
    builder = NetlistBuilder()
    (clock,), (a0, a1), (on,) = builder.input("clk"), builder.input("a", 2), builder.input("on")
    (second,) = builder.input("second")
    gated = builder.gate("or2_x1", clock, builder.gate("inv_x1", on))
    chosen = builder.gate("mux2_x1", a0, a1, second, name="chosen")
    builder.output("y", [register(builder, gated, chosen)])
    tables = f'[inputs.on]\nrole = "control"\nvalues = {enable}\n'
    tables += '[inputs.second]\nrole = "control"\nvalues = [0, 1]\n'
    tables += '[[waivers]]\nnet = "chosen"\nreason = "only the register"\n'
    assert verified(bench_of(builder, data("a", 2) + tables, cycles=4)).exit_code == code


def test_without_a_secret_there_is_no_verdict():
    builder = NetlistBuilder()
    builder.output("y", [builder.gate("inv_x1", *builder.input("r"))])
    with pytest.raises(InputError, match="verify needs a secret"):
        verified(bench_of(builder, RANDOM))
    builder.input("a", 2)
    with pytest.raises(NoVerdictError, match="no secret reaches any gate or register"):
        verified(bench_of(builder, RANDOM + data("a", 2)))


@pytest.mark.parametrize(
    ("design", "options", "code"),
    [
        ("dom-and", "--order 2", 1),
        ("dom-and", "--masks off", 1),
        ("dom-and-order2-missing-mask", "--order 1", 0),
        ("ti-loop-overwrite", "--no-transitions", 0),
    ],
)
def test_options_change_the_model(design, options, code):
    assert cli_json("verify", design, *options.split(), "--no-report")[0] == code


def test_a_sharing_that_no_probe_exploits_only_warns():
    outcome = verified(open_bench("isw-and"))
    assert (outcome.exit_code, outcome.data["properties"]["uniformity"]) == (0, "warn")
    assert outcome.data["non_uniform"][0]["source"].startswith("isw_and.v:")


@pytest.mark.parametrize("cleared", [False, True])
@pytest.mark.parametrize(("masked", "uniformity"), [(True, "pass"), (False, "fail")])
def test_registers_with_an_enable_are_compressed_like_plain_ones(masked, uniformity, cleared):
    builder = NetlistBuilder()
    (clock,), (on,), (mask,) = builder.input("clk"), builder.input("on"), builder.input("r")
    a, b, stored = builder.input("a", 2), builder.input("b", 2), []
    kind, clear = ("dffr_x1", builder.input("run")) if cleared else ("dff_x1", [])
    for i, j in ((0, 0), (0, 1), (1, 0), (1, 1)):
        term = builder.gate("and2_x1", a[i], b[j])
        term = xor(builder, [term, mask]) if masked and i != j else term
        stored.append(builder.net())
        loaded = builder.gate("mux2_x1", stored[-1], term, on)
        builder.cell(kind, [clock, loaded, *clear], stored[-1:])
    builder.output("y", [xor(builder, stored[:2]), xor(builder, stored[2:])])
    tables = (
        data("a", 2) + data("b", 2) + RANDOM + '[inputs.on]\nrole = "control"\nvalues = [1, 0]\n'
    )
    tables += '[inputs.run]\nrole = "control"\nvalues = [1]\n' * cleared
    assert verified(bench_of(builder, tables)).data["properties"]["uniformity"] == uniformity


def test_a_waiver_that_covers_nothing_is_pointed_out():
    notes = [
        verified(unmasking(f'[[waivers]]\nnet = "{net}"\nreason = "public"\n')).data["notes"]
        for net in ("plain", "plane")
    ]
    assert notes == [[], ["The waiver for net plane covers no net; check its name."]]


def test_threads_do_not_change_the_result():
    bench = open_bench("ti-and-chain-no-refresh")
    with sampling_alone():
        results = [verified(bench, jobs=jobs, traces=70_000).data for jobs in (1, 3)]
    assert results[0]["suspects"][0]["abs_t"] < 1e9
    assert results[0] == results[1]


def test_little_effort_is_reported_as_partial():
    outcome = verified(open_bench("ti-loop"), effort=1e-6)
    assert outcome.data["properties"]["probing"] == "partial"
    assert outcome.data["orders"]["1"]["methods"]["untested"]


def test_the_report_shows_the_line_the_cone_and_the_map():
    assert cli("verify", "trichina-and", "--out", "out")[0] == 1
    page = Path("out/report.html").read_text()
    for text in ("// flaw", "The cone of s2", "Probes by module and cycle"):
        assert text in page


@pytest.mark.parametrize(("gate", "gaps"), [("and2_x1", ["public-values"]), ("xor2_x1", [])])
def test_samples_leave_a_gap_only_if_a_public_bit_steers_a_share(gate, gaps):
    """The proof stops before the data arrives, so the steering must be looked for after that."""
    builder = NetlistBuilder()
    (clock,), shares, (public,) = builder.input("clk"), builder.input("a", 2), builder.input("p")
    late = register(builder, clock, register(builder, clock, shares[0]))
    held = [builder.gate(gate, late, public), shares[1]]
    builder.output("y", [register(builder, clock, it) for it in held])
    tables = data("a", 2, "from_cycle = 1\nto_cycle = 1") + '[inputs.p]\nrole = "public"\n'
    with sampling_alone(), mock.patch.object(Induction, "_advance", return_value=False):
        result = verified(bench_of(builder, tables, cycles=8)).data
    assert result["orders"]["1"]["methods"]["sampled"]
    assert [it["kind"] for it in result["coverage"]["gaps"]] == gaps
