"""The cores of Diehl, Abdulgadir, Kaps and Gaj. Their long runs are the study diehl-2018."""

import numpy as np
import pytest

from benchmarks.probing import without_advice
from tests.hdl.vectors import each_list
from tests.support import cli_json
from togglescope.analysis.probing.faint import check_faint_leaks
from togglescope.analysis.probing.findings import Examination, Method
from togglescope.experiments.core.opening import open_bench
from togglescope.experiments.core.progress import Progress
from togglescope.experiments.verify.binding import BoundLife
from togglescope.experiments.verify.options import VerifyOptions
from togglescope.hdl.aes.model import aes128
from togglescope.hdl.led.model import led80
from togglescope.hdl.present.model import present80
from togglescope.hdl.simon.model import simon96
from togglescope.hdl.speck.model import speck96
from togglescope.hdl.twine.model import twine80
from togglescope.simulator.engine.stimulus import unpack_bits
from togglescope.simulator.testbench.life import lives

CYCLES = {
    "aes128": 10,
    "aes128-pipelined": 175,
    "aes128-ti": 175,
    "aes128-ti-paper-refresh": 175,
    "simon96": 52,
    "simon96-ti": 52,
    "speck96": 28,
    "speck96-multicycle": 224,
    "speck96-ti-paper-refresh": 224,
    "speck96-ti": 224,
    "speck96-ti-no-refresh": 224,
    "speck96-ti-single-cycle": 28,
    "present80": 31,
    "present80-ti": 62,
    "present80-ti-one-cycle": 31,
    "led80": 48,
    "led80-ti": 96,
    "led80-ti-one-cycle": 48,
    "twine80": 36,
    "twine80-ti": 72,
    "twine80-ti-one-cycle": 36,
}
MODELS = {
    "aes128": aes128,
    "simon96_96": simon96,
    "speck96_96": speck96,
    "present80": present80,
    "led80": led80,
    "twine80": twine80,
}


@pytest.mark.parametrize("cipher", MODELS)
@each_list
def test_a_model_gives_the_published_vectors(cipher, vectors_of):
    for vector in vectors_of(cipher):
        values = {name: int.from_bytes(value) for name, value in vector.items()}
        expected = values.pop("ciphertext")
        assert MODELS[cipher](**values) == {"ciphertext": expected}


@pytest.mark.needs("verilator")
@pytest.mark.parametrize("core", CYCLES)
def test_rtl_netlist_and_model_agree_in_the_stated_cycles(core):
    code, result = cli_json("crosscheck", core, "--traces", 1000, "-j", 1)
    assert (code, result["verdict"], result["model"]) == (0, "match", True)
    assert result["vectors"] > 0
    assert result["cycles"] == CYCLES[core] + 1  # the done cycle counts too


@pytest.mark.needs("verilator")
@pytest.mark.parametrize("core", ["twine80-ti", "speck96-ti"])
def test_a_core_works_on_rotated_randomness(core):
    """SPECK reads more bits at a time than the pool holds."""
    code, result = cli_json("crosscheck", core, "-G", "RndPool=256", "--traces", 512)
    assert (code, result["verdict"]) == (0, "match")


@pytest.mark.parametrize(
    ("core", "flaw"),
    [("speck96-ti-single-cycle", "non_completeness"), ("speck96-ti-no-refresh", "uniformity")],
)
def test_the_failed_specks_fail_for_the_papers_reasons(core, flaw):
    with without_advice():
        code, result = cli_json("verify", core, "--no-report", "--effort", 0.01, "-j", 1)
    assert code == 1
    failed = [name for name, answer in result["properties"].items() if answer == "fail"]
    assert failed == [flaw, "probing"]


def test_one_fresh_bit_per_and_leaves_specks_rounds_correlated():
    """Share 2 of g[3] in the adder's stage 1 reads these bits, as the second round overwrites them.

    The correlation is that of the gadgets' equations, tried on all masks.
    """
    bench = open_bench("speck96-ti-paper-refresh")
    register = "u_core.u_adder.g_stage[0].g_registered.u_reg.q_sh_o"
    # The shares 0 of g[2] and p[3], and the shares 2 of g[3] and p[3].
    nets = [bench.netlist.net_names.index(f"{register}[{it}]") for it in (2, 49, 189, 235)]
    for plaintext, sign in ((0, -1), (2**96 - 1, 1)):
        batch = bench.stimulus([sign + 1], 1 << 18, values={"plaintext": plaintext})
        steps = batch.spanning(bench.design.reset_cycles + 8, 2)
        (old_g, old_p, _, _), (_, p0, g2, p2) = unpack_bits(bench.simulator.values(steps, nets))
        parity = (old_g ^ old_p ^ g2)[(p0 == 0) & (p2 == 1)]
        error = 3 / np.sqrt(len(parity))
        assert 1 - 2 * parity.mean() == pytest.approx(sign / 64, abs=error)


def test_verify_finds_that_correlation_where_it_searches_for_faint_leaks():
    """All of verify takes minutes, so only the probes of that stage's first bits are searched."""
    life = lives(open_bench("speck96-ti-paper-refresh"))[0]
    bound = BoundLife(life, VerifyOptions(jobs=1), Progress(), 1)
    circuit, step = bound.circuit, 9 - bound.cycle_of(0)
    stage = "u_core.u_adder.g_stage[1].g_registered.u_reg.q_sh_o"
    wanted = tuple(f"{stage}[{92 * share + bit}]" for share in range(3) for bit in range(6))
    found = Examination.of(1, 0, circuit.standing)
    chosen = [bound.net_name(it).startswith(wanted) for it in circuit.probes.nodes]
    found.by_site[step, chosen] = Method.SAMPLED
    check_faint_leaks(circuit, found)
    leaking = {bound.net_name(it).split("$")[0] for it in circuit.probes.nodes[found.leaking[step]]}
    assert leaking and leaking <= {f"{stage}[{92 * share + 3}]" for share in range(3)}


def test_the_pipelined_masked_aes_shows_no_leak_on_any_net():
    # Its S-box never rests, so it is the core that reset and idle cycles could trip up.
    options = ["--traces", 2048, "--chips", 1, "--fixed-values", 1, "--no-report", "-j", 1]
    code, result = cli_json("leak", "aes128-ti", *options)
    assert (code, result["suspects"]) == (0, [])
