"""The commands on traces, with a design as their source."""

from pathlib import Path

import numpy as np
import pytest

from tests.support import cli_json
from togglescope.analysis import open_traces

GADGET = ["dom-and", "--traces", 3000, "--noise", 2, "--seed", 5]


@pytest.mark.parametrize("out", ["set.npy", "set.trs", "set.ets", "capture"])
def test_simulate_then_tvla_gives_the_t_of_leak(out):
    orders = ["--order", "1,2,3", "--no-report"]
    _, direct = cli_json("leak", *GADGET, *orders, "--chips", 1, "--fixed-values", 1, "--no-nets")
    assert cli_json("simulate", *GADGET, "--out", out)[0] == 0
    _, stored = cli_json("tvla", out, *orders)
    for order, expected in direct["orders"].items():
        for key in ("max_abs_t", "sample", "cycle"):
            assert stored["orders"][order][key] == pytest.approx(expected[key], abs=1e-9)


def test_a_varied_chip_is_the_one_that_leak_tests():
    common = ["trichina-and", "--traces", 20_000]
    _, direct = cli_json("leak", *common, "--fixed-values", 1, "--no-nets", "--no-report")
    worst = direct["orders"]["1"]
    assert worst["chip"] > 0
    cli_json("simulate", *common, "--chip", worst["chip"], "--out", "set.npy")
    _, stored = cli_json("tvla", "set.npy", "--no-report")
    assert stored["orders"]["1"]["max_abs_t"] == pytest.approx(worst["max_abs_t"])


def test_fobos_vectors_hold_the_very_shares_that_were_simulated():
    cli_json("simulate", *GADGET, "--out", "capture", "--fobos-shares")
    with open_traces("capture") as stored:
        values, result = stored.field("plaintext"), stored.field("ciphertext")
    assert (result[:, 0] == values[:, 0] & values[:, 1]).all()
    Path("capture/plaintext.txt").unlink()
    with open_traces("capture") as stored:
        shares = stored.field("plaintext")
    assert shares[:, 1::2].any()
    assert (shares[:, ::2] ^ shares[:, 1::2] == values).all()


def test_cpa_on_a_design_equals_cpa_on_its_stored_traces():
    common = ["--model", "present-sbox-hw", "--cycles", "1:2", "--no-report"]
    _, direct = cli_json("cpa", "present80", "--traces", 3000, *common)
    cli_json("simulate", "present80", "--traces", 3000, "--inputs", "random", "--out", "set.trs")
    _, stored = cli_json("cpa", "set.trs", *common)
    for key, curve in direct["history"].items():
        np.testing.assert_allclose(curve, stored["history"][key])
    assert direct["ranks"].count(0) >= 12
    assert {part["cycle"] for part in direct["parts"]} == {1}


def test_compare_finds_the_offset_and_the_cycles_that_differ():
    cli_json("simulate", "present80", "--traces", 2000, "--seed", 1, "--out", "board.npy")
    cycles = np.load("board.npy").reshape(2000, -1, 8).sum(axis=2)
    cycles[:, 20:] = np.random.default_rng(0).permutation(cycles[:, 20:])
    Path("board.meta.json").unlink()
    np.save("board.npy", np.repeat(np.pad(cycles, ((0, 0), (3, 2)), "mean"), 5, axis=1) * 1e-6)
    options = ["present80", "board.npy", "--traces", 2000]
    assert "give --samples-per-cycle" in cli_json("compare", *options)[1]["error"]
    code, data = cli_json("compare", *options, "--samples-per-cycle", 5)
    assert (code, data["offset_cycles"]) == (0, 3)
    assert data["mean_correlation"] > 0.95
    found = data["orders"]["1"]
    assert set(found["only_first"]) >= set(range(20, 31))
    assert len(found["both"]) > 12
    assert not found["only_second"]
