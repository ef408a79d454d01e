import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.hdl.vectors import each_list
from tests.support import cli_json
from togglescope.hdl.prince.model import prince
from togglescope.simulator.testbench.design import load_design

# Cycles per block, as on the slides.
SHARINGS = {
    "o1-d1-quadratic": 72,
    "o1-td1-quadratic": 36,
    "o1-d1-cubic": 24,
    "o1-td1-cubic": 12,
    "o2-d1-quadratic": 72,
    "o2-td1-quadratic": 72,
    "o2-d1-cubic": 24,
    "o2-td1-cubic": 24,
}
CYCLES = {"prince": 12, "prince-unrolled": 1}
CYCLES |= {f"prince-ti-{name}": cycles for name, cycles in SHARINGS.items()}
QUICK = ("--no-report", "-j", 1)


def leak(design, *options):
    return cli_json("leak", design, "--chips", 1, "--no-nets", *QUICK, *options)[1]["orders"]


def verdicts(orders):
    return [found["verdict"] for found in orders.values()]


@each_list
def test_the_model_gives_the_published_vectors(vectors_of):
    for vector in vectors_of("prince"):
        values = {name: int.from_bytes(value) for name, value in vector.items()}
        assert prince(values["plaintext"], values["key"]) == {"ciphertext": values["ciphertext"]}


@given(st.integers(0, 2**64 - 1), st.integers(0, 2**128 - 1))
def test_the_model_decrypts_what_it_encrypts(block, key):
    assert prince(prince(block, key)["ciphertext"], key, decrypt=1) == {"ciphertext": block}


@pytest.mark.needs("verilator")
@pytest.mark.parametrize("core", CYCLES)
def test_rtl_netlist_and_model_agree_in_the_slides_cycles(core):
    code, result = cli_json("crosscheck", core, "--traces", 256, "-j", 1)
    assert (code, result["verdict"]) == (0, "match")
    assert result["cycles"] == CYCLES[core] + 1
    assert load_design(core).interval == CYCLES[core]


@pytest.mark.parametrize("sharing", SHARINGS)
def test_each_sbox_passes_verify_at_its_order(sharing):
    code, result = cli_json("verify", f"prince-sbox-{sharing}", *QUICK)
    assert code == 0
    assert set(result["properties"].values()) == {"pass"}


def test_two_shares_fail_verify_at_order_2():
    code, result = cli_json("verify", "prince-sbox-o1-d1-cubic", "--order", 2, *QUICK)
    assert (code, result["properties"]["probing"]) == (1, "fail")


@pytest.mark.parametrize(
    ("clearing", "verdict"), [("to_cycle = 0", "no-leak-detected"), ("", "leak")]
)
def test_the_uniform_core_needs_its_input_cleared(tmp_path, clearing, verdict):
    design = load_design("prince-ti-o1-td1-quadratic").path
    for family in ("prince", "gadgets"):
        shutil.copytree(design.parent.with_name(family), tmp_path / family)
    variant = tmp_path / "prince" / design.name
    text = design.read_text().replace("to_cycle = 0", clearing)
    variant.write_text("window = { to_cycle = 4 }\n" + text)
    effort = 0.01 if verdict == "leak" else 0.1
    assert cli_json("verify", variant, "--effort", effort, *QUICK)[1]["verdict"] == verdict


def test_two_shares_leak_at_order_2_only():
    orders = leak("prince-sbox-o1-d1-quadratic", "--order", "1,2", "--traces", 20_000)
    assert verdicts(orders) == ["no-leak-detected", "leak"]


def test_three_shares_leak_at_order_3_only():
    orders = leak("prince-sbox-o2-d1-quadratic", "--order", "1,2,3", "--traces", 200_000)
    assert verdicts(orders) == ["no-leak-detected", "no-leak-detected", "leak"]


def test_a_sharing_that_does_not_exist_is_refused():
    code, result = cli_json("power", "prince-sbox-o1-d1-cubic", "-G", "Shares=3", *QUICK)
    assert code == 2
    assert "no_sharing_with_this_Order_Shares_and_Quadratic" in result["error"]
