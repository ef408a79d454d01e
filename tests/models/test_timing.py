import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from tests.models.toy import FF, LIBRARY, PS, builder_with_clock
from togglescope.models.electrical import analyze
from togglescope.models.paths import critical_path
from togglescope.models.supply import supply_at
from togglescope.models.tables import look_up
from togglescope.models.timing import back_annotate, delays_of
from togglescope.models.wires import wire_load
from togglescope.netlists.cells import Table
from togglescope.netlists.errors import InputError


@given(st.integers(0, 2**32))
def test_tables_interpolate_and_extrapolate_as_scipy_does(seed):
    rng = np.random.default_rng(seed)
    slews, loads = (np.cumsum(rng.uniform(0.1, 1, rng.integers(2, 8))) for _ in range(2))
    values, points = rng.normal(size=(len(slews), len(loads))), rng.uniform(-1, 8, (20, 2))
    table = Table(tuple(slews), tuple(loads), tuple(map(tuple, values)))
    oracle = RegularGridInterpolator((slews, loads), values, bounds_error=False, fill_value=None)
    assert look_up(table, *points.T) == pytest.approx(oracle(points))


def test_wire_load_goes_on_beyond_its_last_entry():
    assert wire_load(LIBRARY, np.array([0, 1, 2, 5])) / FF == pytest.approx([0, 1, 3, 9])


def two_inverters():
    builder, clock = builder_with_clock()
    state = builder.net()
    builder.cell("DFF", [clock, builder.gate("INV", builder.gate("INV", state))], [state])
    return builder.build(), clock


def test_delays_follow_the_load_and_the_propagated_slew():
    netlist, clock = two_inverters()
    arcs = delays_of(analyze(netlist, clock)).arc / PS
    # Each inverter drives 3 fF. The first sees the flip-flop's 20 ps slew, the second 12 ps.
    assert arcs[netlist.arc_start[:2]] == pytest.approx([(29 + 8) / 2, (25 + 8) / 2])
    assert arcs[netlist.arc_start[3] - 1] == pytest.approx(110)


def test_inputs_arrive_as_from_a_flip_flop_and_the_clock_at_once():
    builder, clock = builder_with_clock()
    builder.output("y", [builder.gate("DFF", clock, *builder.input("a"))])
    assert delays_of(analyze(builder.build(), clock)).arrival / PS == pytest.approx([0, 110])


def test_the_critical_path_keeps_rise_and_fall_apart():
    path = critical_path(analyze(*two_inverters()))
    assert [(step.rises, round(step.arrival / PS)) for step in path.steps] == [
        (True, 0),
        (False, 120),
        (True, 149),
        (False, 157),
    ]
    assert (path.period / PS, path.end) == (pytest.approx(157 + 25), 2)


@pytest.mark.parametrize(
    ("second", "inverted_clock", "period"),
    [("DFF", False, 145), ("DFFN", False, 290), ("DFF", True, 290), ("DFFN", True, 145)],
)
def test_a_path_between_opposite_edges_has_half_a_period(second, inverted_clock, period):
    builder, clock = builder_with_clock()
    first = builder.gate("DFF", clock, *builder.input("a"))
    builder.gate(second, builder.gate("INV", clock) if inverted_clock else clock, first)
    assert critical_path(analyze(builder.build(), clock)).period / PS == pytest.approx(period)


def test_given_delays_replace_the_librarys_and_skew_the_clock():
    netlist, clock = two_inverters()
    arc, wire = np.full(netlist.arc_start[-1], np.nan), np.full(len(netlist.pin_net), np.nan)
    arc[-1], wire[netlist.pin_start[2]] = 500 * PS, 40 * PS
    path = critical_path(back_annotate(analyze(netlist, clock), arc, wire))
    assert path.steps[1].arrival / PS == pytest.approx(540)
    assert path.period / PS == pytest.approx(500 + 37 + 25)


def test_a_lower_supply_is_slower_and_cheaper_within_limits():
    half = supply_at(LIBRARY, 1.0)
    assert (half.energy, half.delay) == pytest.approx((0.25, 0.5 / (0.2 / 0.7) ** 1.3))
    with pytest.raises(InputError, match=r"0\.5 V is too far from the 2 V of toy.*0\.8 to 3 V"):
        supply_at(LIBRARY, 0.5)
