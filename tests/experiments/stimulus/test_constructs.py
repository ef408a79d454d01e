"""Each way to drive a design, on RTL under Verilator and on its netlist."""

import re
import shutil
from pathlib import Path

import pytest

from tests.support import cli_json

DESIGNS = Path(__file__).parent / "designs"

pytestmark = pytest.mark.needs("verilator")


def edited(name, folder, old, new):
    shutil.copytree(DESIGNS, folder / "designs")
    path = folder / "designs" / f"{name}.toml"
    text, count = re.subn(old, new, path.read_text(), count=1)
    assert count
    path.write_text(text)
    return path


@pytest.mark.parametrize("path", sorted(DESIGNS.glob("*.toml")), ids=lambda path: path.stem)
def test_rtl_netlist_and_known_answers_agree(path):
    code, result = cli_json("crosscheck", path, "--traces", 600)
    assert (code, result.get("error")) == (0, None)
    assert result["bits_compared"] > 600
    assert result["model"] or result["vectors"]


@pytest.mark.parametrize("name", ["variable_latency", "four_phase", "packets"])
def test_they_agree_under_back_pressure(name):
    _, smooth = cli_json("crosscheck", DESIGNS / f"{name}.toml", "--traces", 100)
    code, stalled = cli_json(
        "crosscheck", DESIGNS / f"{name}.toml", "--traces", 200, "--stall", 0.5
    )
    assert (code, stalled.get("error")) == (0, None)
    assert stalled["cycles"] > 2 * smooth["cycles"]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("layouts", ', layout = "interleaved"', ""),
        ("layouts", ', encoding = "arithmetic"', ""),
        ("serial", "lsb-first", "msb-first"),
        ("serial", "from_cycle = -4", "from_cycle = -5"),
        ("serial", "to_cycle = 3", "to_cycle = 4"),
        ("serial", ', index = "index"', ""),
        ("packets", "0xA5", "0xA4"),
        ("dual_rail", "precharge = true", ""),
        ("randomness", "rotate = 3", "rotate = -3"),
        ("randomness", ", nonzero = true", ""),
    ],
)
def test_a_wrong_description_is_caught(name, old, new, tmp_path):
    code, result = cli_json("crosscheck", edited(name, tmp_path, old, new), "--traces", 64)
    assert code == 3
    assert "wrong output" in result["error"]
