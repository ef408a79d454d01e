"""What the gadgets' headers claim, checked by exhaustion under Icarus."""

import functools
import itertools
import operator
import random
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

import pytest

from tests.support import ROOT
from togglescope.hdl.aes.model import SBOX as AES_SBOX
from togglescope.hdl.present.model import SBOX as PRESENT_SBOX

pytestmark = pytest.mark.needs("iverilog")


def drive(module, inputs, outputs, rows, clocked=False, **parameters):
    """Apply one row per cycle; the outputs just before each clock edge, None where unknown.

    ``inputs`` and ``outputs`` give the ports' widths by name.
    """
    lines = (
        "".join(f"{value:0{width}b}" for value, width in zip(row, inputs.values(), strict=True))
        for row in rows
    )
    Path("rows.txt").write_text("\n".join(lines))
    ports = [*inputs, *outputs, *["clk_i"] * clocked]
    Path("bench.v").write_text(f"""
        module bench;
          reg clk_i = 0;
          {"".join(f"reg [{width - 1}:0] {name};" for name, width in inputs.items())}
          {"".join(f"wire [{width - 1}:0] {name};" for name, width in outputs.items())}
          reg [{sum(inputs.values()) - 1}:0] rows[0:{len(rows) - 1}];
          integer row;
          {module} #({",".join(f".{name}({value})" for name, value in parameters.items())})
            u ({",".join(f".{name}({name})" for name in ports)});
          initial begin
            $readmemb("rows.txt", rows);
            for (row = 0; row < {len(rows)}; row = row + 1) begin
              {{{",".join(inputs)}}} = rows[row];
              #1 $display("{"%0d " * len(outputs)}", {",".join(outputs)});
              clk_i = 1;
              #1 clk_i = 0;
            end
          end
        endmodule""")
    folders = [f"-y{ROOT / 'hdl' / name}" for name in ("gadgets", "aes", "present")]
    subprocess.run(["iverilog", *folders, f"-I{ROOT / 'hdl/aes'}", "bench.v"], check=True)
    text = subprocess.run(["vvp", "a.out"], check=True, capture_output=True, text=True).stdout
    results = [
        [int(word) if word.isdigit() else None for word in line.split()]
        for line in text.splitlines()
    ]
    return [result[0] if len(outputs) == 1 else result for result in results]


def every_row(inputs):
    return list(itertools.product(*(range(2**width) for width in inputs.values())))


def random_rows(inputs, count):
    generator = random.Random(1)
    return [[generator.getrandbits(width) for width in inputs.values()] for _ in range(count)]


def unshare(sharing, shares=3, width=1):
    return functools.reduce(operator.xor, (sharing >> i * width for i in range(shares))) % 2**width


def uniform(secrets, sharings, possible):
    """Whether each secret gives each of its ``possible`` sharings equally often."""
    counts = defaultdict(Counter)
    for secret, sharing in zip(secrets, sharings, strict=True):
        counts[secret][sharing] += 1
    return all(len(seen) == possible and len(set(seen.values())) == 1 for seen in counts.values())


def field_product(a, b, width, modulus):
    product = functools.reduce(operator.xor, (a << i for i in range(width) if b >> i & 1), 0)
    for i in reversed(range(width)):
        if product >> width + i & 1:
            product ^= (1 << width | modulus) << i
    return product


@pytest.mark.parametrize(("module", "rnd"), [("ti_and", {}), ("ti_and_refreshed", {"rnd_i": 1})])
def test_the_three_share_and_is_uniform_only_with_its_fresh_bit(module, rnd):
    inputs = {"a_sh_i": 3, "b_sh_i": 3} | rnd
    rows = every_row(inputs)
    results = drive(module, inputs, {"z_sh_o": 3}, rows)
    secrets = [(unshare(row[0]), unshare(row[1])) for row in rows]
    assert [unshare(z) for z in results] == [a & b for a, b in secrets]
    assert uniform(secrets, results, 4) == bool(rnd)


@pytest.mark.parametrize(("module", "words"), [("refresh_ring", 3), ("refresh_sum", 2)])
def test_a_refresh_makes_any_one_sharing_uniform(module, words):
    inputs = {"x_sh_i": 6, "rnd_i": 2 * words}
    rows = every_row(inputs)
    results = drive(module, inputs, {"z_sh_o": 6}, rows, Width=2)
    assert [unshare(z, width=2) for z in results] == [unshare(x, width=2) for x, _ in rows]
    assert uniform([x for x, _ in rows], results, 16)


@pytest.mark.parametrize(("shares", "width", "modulus"), [(2, 4, 0), (3, 4, 3), (4, 8, 0x1B)])
def test_dom_multiplies_in_one_cycle(shares, width, modulus):
    bits = shares * width
    inputs = {"a_sh_i": bits, "b_sh_i": bits, "rnd_i": bits * (shares - 1) // 2}
    rows = random_rows(inputs, 100)
    parameters = {"Shares": shares, "Width": width, "Modulus": modulus}
    results = drive("dom_mul", inputs, {"z_sh_o": bits}, rows, clocked=True, **parameters)
    for row, z in zip(rows[:-1], results[1:], strict=True):
        a, b = (unshare(sharing, shares, width) for sharing in row[:2])
        expected = field_product(a, b, width, modulus) if modulus else a & b
        assert unshare(z, shares, width) == expected


def test_presents_shared_sbox_permutes_its_sharings():
    def nibbles(word, place):
        return sum((word >> 64 * i + 4 * place & 15) << 4 * i for i in range(3))

    rows = [
        (
            0,
            sum(
                (16 * row + n >> 4 * i & 15) << 64 * i + 4 * n for n in range(16) for i in range(3)
            ),
        )
        for row in range(256)
    ]
    ports = {"en_i": 1, "x_sh_i": 192}, {"y_sh_o": 192}
    results = drive("present_sbox_layer_ti", *ports, rows, clocked=True, Registered=0)
    images = [nibbles(word, place) for word in results for place in range(16)]
    assert sorted(images) == list(range(4096))
    for sharing, image in enumerate(images):
        assert unshare(image, width=4) == PRESENT_SBOX[unshare(sharing, width=4)]


def test_the_aes_tables_are_the_models_sbox_and_its_inverse():
    ports = {"x_i": 8}, {"y_o": 8}
    assert drive("aes_sbox", *ports, every_row(ports[0])) == AES_SBOX
    assert drive("aes_inverse_sbox", *ports, [[y] for y in AES_SBOX]) == list(range(256))


@pytest.mark.parametrize(("paper", "bits"), [(0, 36), (1, 40)])
def test_the_shared_aes_sbox_takes_five_cycles(paper, bits):
    inputs = {"x_sh_i": 16, "rnd_i": bits}
    rows = [
        (x >> 8 << 8 | x >> 8 ^ n % 256, r) for n, (x, r) in enumerate(random_rows(inputs, 261))
    ]
    results = drive("aes_sbox_ti", inputs, {"y_sh_o": 16}, rows, clocked=True, PaperRefresh=paper)
    assert [unshare(y, 2, 8) for y in results[5:]] == AES_SBOX


def test_the_round_counter_ignores_a_start_in_reset_and_until_it_is_done():
    outputs = {"load_o": 1, "round_o": 1, "phase_o": 2, "done_o": 1}
    rows = [(0, 1), (0, 1), *[(1, 1)] * 5, (0, 0), (1, 0)]
    inputs = {"rst_ni": 1, "start_i": 1}
    results = drive("round_counter", inputs, outputs, rows, clocked=True, Rounds=2, Phases=2)
    assert results[1:] == [
        [0, 0, 0b00, 0],
        [1, 0, 0b01, 0],
        [0, 0, 0b10, 0],
        [0, 1, 0b01, 0],
        [0, 1, 0b10, 0],
        [1, 0, 0b01, 1],
        [0, 0, 0b10, 0],
        [0, 0, 0b00, 0],
    ]


def test_a_pool_is_read_once_and_then_rotated():
    rows = [(1, 0x321), *[(0, 0xFFF)] * 3]
    ports = {"load_i": 1, "rnd_i": 12}, {"rnd_o": 4}
    assert drive("rnd_source", *ports, rows, clocked=True, Width=4, Pool=12, Step=4) == [1, 2, 3, 1]
