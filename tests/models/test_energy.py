import numpy as np
import pytest

from tests.models.toy import FJ, builder_with_clock
from togglescope.models.conditions import NetStatistics
from togglescope.models.electrical import analyze
from togglescope.models.energy import energy_model, static_power, trace_weights
from togglescope.netlists.builder import NetlistBuilder


def circuit():
    builder, clock = builder_with_clock()
    a, b = builder.input("x", 2)
    both = builder.gate("AND", a, b)
    inverse = builder.gate("INV", both)
    stored = builder.gate("DFF", clock, inverse)
    return builder.build(), {
        "clock": clock,
        "a": a,
        "b": b,
        "and": both,
        "inv": inverse,
        "q": stored,
    }


def statistics(netlist, nets, high, rate):
    result = NetStatistics(np.full(netlist.net_count, 0.5), np.ones(netlist.net_count))
    for array, values in ((result.high, high), (result.rate, rate)):
        array[[nets[name] for name in values]] = list(values.values())
    return result


def test_the_load_is_charged_on_the_rise_and_inputs_are_free():
    netlist, nets = circuit()
    energies = trace_weights(analyze(netlist, nets["clock"]))
    found = {name: (energies.rise[net], energies.fall[net]) for name, net in nets.items()}
    # A net with one sink has 3 fF, which takes 12 fJ at 2 V.
    assert found["and"] == pytest.approx((12 + 15, 15))
    assert found["inv"] == pytest.approx((12 + 3 - 1, 0))
    assert found["clock"] == pytest.approx((12 + (4 + 1) / 2, (6 + 1) / 2))
    assert found["a"] == found["b"] == (0, 0)


def test_internal_energy_follows_the_pin_that_causes_the_toggle_and_the_state():
    netlist, nets = circuit()
    seen = statistics(netlist, nets, {"a": 0.25, "b": 1.0, "q": 1.0}, {"a": 0.5, "b": 2.0})
    internal = energy_model(analyze(netlist, nets["clock"]), seen).internal / FJ
    # A gets through 0.5 * 1.0 times per cycle, and B 2.0 * 0.25 times.
    assert internal[2] == pytest.approx([15, 15])
    assert internal[netlist.pin_start[2]] == pytest.approx([4, 6])
    seen.rate[nets["b"]] = 0
    assert energy_model(analyze(netlist, nets["clock"]), seen).internal[2] / FJ == pytest.approx(10)


def test_static_power_weighs_the_states():
    netlist, nets = circuit()
    assert static_power(netlist)[0] * 1e9 == pytest.approx(0.25 * 1 + 0.75 * 9)
    assert static_power(netlist, statistics(netlist, nets, {"a": 1, "b": 1}, {}))[
        0
    ] * 1e9 == pytest.approx(1)


@pytest.mark.parametrize(
    ("count", "buffered", "tree"), [(8, 0, False), (200, 0, True), (200, 1, False)]
)
def test_a_clock_tree_is_estimated_only_where_one_is_missing(count, buffered, tree):
    builder = NetlistBuilder()
    (clock,), (data,) = builder.input("clk"), builder.input("d")
    leaf = builder.gate("buf_x16", clock) if buffered else clock
    for _ in range(count):
        data = builder.gate("dff_x1", leaf, data)
    model = energy_model(analyze(builder.build(), clock))
    share = model.clock_tree.sum() / model.switching[leaf]
    assert 0.1 < share < 1 if tree else share == 0
