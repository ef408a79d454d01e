"""What the fuzzer has found, each as the smallest edit of its target's sample."""

from pathlib import Path

import pytest

from tests.fuzz.targets import TARGETS
from tests.support import cli_json
from togglescope.experiments import InputError, TraceError

HUGE = b"9" * 400
REFUSED = [
    ("liberty", "x.lib", b"voltage : 12", b"voltage : 1e308", "'1e308' is not a number"),
    ("yosys_json_outline", "x.json", b'"offset": 1', b'"offset": ' + HUGE * 20, "not a netlist"),
    ("yosys_json_outline", "x.json", b'{"top": "1", "src": "t.v:1.1-2.2"}', b"0", "not a netlist"),
    ("file_list", "top.f", b"-y lib", b"-y " + b"lib" * 2000, "File name too long"),
    ("file_list", "rtl/more.f", b"*.v", b"*/" * 1500, "over 100 folders deep"),
    ("npy", "traces/set.npy", b"NUMPY\1\0v\0{'", b"NUMPY\2\0\xff\xff\xff\xff", "not a .npy file"),
    (
        "fobos",
        "traces/fobos/powerTraces.npy",
        b"(6,), }" + b" " * 29,
        b"(%s,), }" % HUGE[:30],
        "trunc",
    ),
    ("npz", "x.npz", b"PK\1\2-\3-", b"PK\1\2-\3\xff", "damaged"),
    ("ets", "traces/set.ets", b"SNOD", b"XXXX", "damaged"),
    ("ascad", "x.h5", b"plaintext", b"\xfflaintext", "damaged"),
    ("ot_sca", "x.db", b"CREATE TABLE", b"CREATE \x9dABLE", "damaged"),
]
IGNORED = [
    ("npy", "traces/set.meta.json", b'"first_cycle": 1', b'"first_cycle": ' + HUGE),
    ("npy", "traces/set.meta.json", b'_cycle": 2.0', b'_cycle": 1e-320'),
    ("fobos", "traces/fobos/acquisitionConfig.json", b'"DUTClk": ', b'"DUTClk": %s, "x": ' % HUGE),
]


def edited(target, name, old, new):
    read, _ = TARGETS[target]()
    content = Path(name).read_bytes()
    assert old in content
    Path(name).write_bytes(content.replace(old, new, 1))
    return read


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case[0])
def test_it_is_refused_in_words(case):
    read = edited(*case[:4])
    with pytest.raises((InputError, TraceError), match=case[4]):
        read()


@pytest.mark.parametrize("case", IGNORED, ids=lambda case: case[0])
def test_an_impossible_clock_in_a_side_file_counts_as_unknown(case):
    edited(*case)
    traces = "traces/set.npy" if case[0] == "npy" else "traces/fobos"
    _, data = cli_json("tvla", traces, "--no-report")
    assert data["orders"]["1"].get("cycle", 0) < 4


def test_a_database_whose_rows_are_out_of_order_is_called_damaged():
    read, _ = TARGETS["ot_sca"]()
    content = bytearray(Path("x.db").read_bytes())
    # The second page holds the table; each of its cells begins with a size and a row's id.
    first_cell = 512 + int.from_bytes(content[520:522])
    content[first_cell + 1] = 100
    Path("x.db").write_bytes(content)
    with pytest.raises(TraceError, match="damaged"):
        read()


def test_a_port_without_bits_has_no_bit_names():
    read = edited("yosys_json", "x.json", b'"bits": [3, 4]', b'"bits": []')
    assert read().ports["a"].bit_names() == []


def test_a_header_that_overflows_python_s_parser_is_refused():
    read, _ = TARGETS["npy"]()
    header = b"-" * 9000 + b"1"
    Path("traces/set.npy").write_bytes(
        b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header
    )
    with pytest.raises(TraceError, match=r"not a \.npy file"):
        read()
