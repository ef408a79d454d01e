from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator import circuits
from tests.simulator.circuits import RandomStimulus, random_circuit, random_delays, random_energies
from togglescope.models.annotations import Delays
from togglescope.netlists.builder import NetlistBuilder
from togglescope.netlists.errors import InputError
from togglescope.simulator.bridges.icarus import toggles_in_engine, toggles_in_icarus
from togglescope.simulator.engine import compiler, expand
from togglescope.simulator.engine.decompose import decompose
from togglescope.simulator.engine.simulator import Simulator
from togglescope.simulator.engine.stimulus import Drive, unpack_bits

seeds = st.integers(0, 2**32)
clockings = st.sampled_from(["none", "plain", "varied"])


def timed(seed, clocking, gates=40, **settings):
    netlist, clock = random_circuit(seed, gates, clocking=clocking)
    delays, energies = random_delays(netlist, seed), random_energies(netlist, seed)
    return Simulator(netlist, clock, delays, energies, **settings)


@pytest.mark.needs("iverilog")
@pytest.mark.parametrize("delays", ["timed", "unit"])
@pytest.mark.parametrize("clocking", ["none", "plain", "varied"])
@pytest.mark.parametrize("seed", range(5))
def test_every_toggle_equals_icarus(seed, clocking, delays, tmp_path):
    netlist, clock = random_circuit(seed, 80, clocking=clocking)
    model = random_delays(netlist, seed) if delays == "timed" else delays
    simulator = Simulator(netlist, clock, model)
    stimulus = RandomStimulus(netlist, seed, lead_in=seed % 3, traces=1024, resting=seed)
    traces = [0, 333, 1023]
    reference = list(toggles_in_icarus(simulator, stimulus, traces, tmp_path))
    assert sum(map(len, reference)) > 100
    assert [toggles_in_engine(simulator, stimulus, trace) for trace in traces] == reference


@given(st.integers(0, 7), st.data())
def test_decomposition_keeps_the_function(width, data):
    table = data.draw(st.integers(0, 2 ** (2**width) - 1))
    for row in range(2**width):
        bits = [row >> k & 1 for k in range(width)]
        for node, operands in decompose(table, width):
            assert len(operands) <= 3
            bits.append(node >> sum(bits[operand] << k for k, operand in enumerate(operands)) & 1)
        assert bits[-1] == table >> row & 1


def test_every_function_of_three_inputs():
    builder = NetlistBuilder()
    inputs = builder.input("x", 3)
    outputs = [builder.gate(circuits.logic(table, 3), *inputs) for table in range(256)]
    netlist = builder.build()
    bits = unpack_bits(Simulator(netlist, None).values(RandomStimulus(netlist), inputs + outputs))
    row = bits[:, 0] + 2 * bits[:, 1] + 4 * bits[:, 2]
    assert (bits[:, 3:] == np.arange(256)[:, None] >> row[:, None] & 1).all()


@pytest.mark.parametrize(("skew", "pulses"), [(0, 0), (75, 0), (100, 1), (150, 1)])
def test_a_gate_swallows_pulses_shorter_than_its_delay(skew, pulses):
    builder = NetlistBuilder()
    (x,) = builder.input("x")
    y = builder.gate(circuits.XOR, x, x)
    netlist = builder.build()
    delays = Delays(np.full(3, 100e-12), np.array([0, skew * 1e-12, 0]), np.array([25e-12]))
    wave = Simulator(netlist, None, delays).waveform(RandomStimulus(netlist), 0)
    assert (wave.net == x).sum() > 0
    assert (wave.net == y).sum() == 2 * pulses * (wave.net == x).sum()


@given(seeds, clockings, st.sampled_from([1, 3, 8, 40]))
def test_a_sample_is_the_energy_of_its_toggles(seed, clocking, bins):
    simulator = timed(seed, clocking, samples_per_cycle=bins)
    stimulus = RandomStimulus(simulator.netlist, seed, lead_in=seed % 3, traces=1024, resting=3)
    traces, weights, energies = simulator.traces(stimulus), simulator.weights, simulator.energies
    trace = seed % 1024
    wave = simulator.waveform(stimulus, trace)
    within = wave.phase / 2 + wave.tick * (simulator.ticks.seconds / simulator.period)
    sample = wave.cycle * bins + (within * bins).astype(int)
    exact = np.where(wave.value, energies.rise[wave.net], energies.fall[wave.net])
    rounded = np.where(wave.value, weights.rise[wave.net], weights.fall[wave.net]) * weights.unit
    rounded = np.where(wave.net == simulator.clock, exact, rounded)
    assert (np.abs(rounded - exact) <= np.maximum(exact / 32, weights.unit / 2)).all()
    np.testing.assert_allclose(traces[trace], np.bincount(sample, rounded, traces.shape[1]), 1e-6)


@pytest.mark.parametrize(("seed", "clocking"), [(0, "plain"), (1, "varied"), (2, "none")])
def test_activity_sums_the_waveforms(seed, clocking):
    simulator = timed(seed, clocking, gates=25)
    stimulus = RandomStimulus(simulator.netlist, seed, cycles=3, lead_in=seed)
    nets = simulator.netlist.net_count
    toggles, rises, ones = np.zeros((3, 3, nets, 512), int)
    for trace in range(512):
        wave = simulator.waveform(stimulus, trace)
        np.add.at(toggles, (wave.cycle, wave.net, trace), 1)
        np.add.at(rises, (wave.cycle, wave.net, trace), wave.value)
        ones[..., trace] = (wave.initial + toggles[..., trace].cumsum(axis=0)) % 2
    assert toggles.max() > 2
    membership = np.eye(2, dtype=int)[unpack_bits(stimulus.groups)]
    expected = {"toggles": toggles, "squares": toggles**2, "rises": rises, "ones": ones}
    cycles = list(simulator.activity(stimulus))
    for name, per_trace in (expected | {"changes": toggles % 2}).items():
        assert (
            np.stack([getattr(cycle, name) for cycle in cycles]) == per_trace @ membership
        ).all()


@given(seeds, clockings)
def test_leaving_out_resting_nets_changes_no_other(seed, clocking):
    simulator = timed(seed, clocking)
    stimulus = RandomStimulus(simulator.netlist, seed, resting=4)
    both = simulator.activity(stimulus), simulator.activity(stimulus, resting=False)
    for whole, part in zip(*both, strict=True):
        resting = ~whole.toggles.any(axis=1)
        part.ones[resting] = whole.ones[resting]
        np.testing.assert_equal(vars(part), vars(whole))


@given(seeds, clockings)
def test_results_do_not_depend_on_how_the_cycles_are_cut(seed, clocking):
    simulator = timed(seed, clocking)
    whole = RandomStimulus(simulator.netlist, seed, resting=5)
    stepwise = RandomStimulus(simulator.netlist, seed, resting=5, cycles_per_drive=1 + seed % 3)
    stepwise.feedback = np.arange(seed % 2, dtype=np.int32)
    assert (simulator.traces(stepwise) == simulator.traces(whole)).all()


def observe(simulator, stimulus):
    activity = [list(vars(cycle).values()) for cycle in simulator.activity(stimulus)]
    nets = np.arange(simulator.netlist.net_count)
    return simulator.traces(stimulus), np.array(activity), simulator.values(stimulus, nets)


@given(seeds, clockings)
def test_special_programs_change_no_result_even_where_their_facts_fail(seed, clocking):
    general, special = timed(seed, clocking), timed(seed, clocking)
    stimuli = [
        RandomStimulus(general.netlist, seed + k, lead_in=seed % 3, resting=4) for k in (0, 1)
    ]
    rng = np.random.default_rng(seed)
    for stimulus in stimuli:
        stimulus.rows[:2] = np.array([[0], [2**64 - 1]], np.uint64)
        controls = rng.random(stimulus.select.shape[1]) < 0.6
        stimulus.select[:, controls] = rng.random((len(stimulus.select), controls.sum())) < 0.3
    expected = [observe(general, stimulus) for stimulus in stimuli]
    with mock.patch.multiple(compiler, WORK_PER_PROGRAM=0, _LEAST_SAVING=1e-6):
        found = [observe(special, stimulus) for stimulus in stimuli]
    assert all(len(form.schedule.guards) for form in special._compiler._forms.values())
    np.testing.assert_equal(found, expected)


@given(seeds, st.sampled_from(["none", "plain"]))
def test_zero_delays_keep_the_transitions_and_lose_the_glitches(seed, clocking):
    glitching = timed(seed, clocking)
    clean = Simulator(glitching.netlist, glitching.clock, "zero")
    stimulus = RandomStimulus(clean.netlist, seed)
    stimulus.rows[stimulus.select[:, -2:]] = np.array([[0], [2**64 - 1]], np.uint64)
    data = np.arange(clean.netlist.net_count) != clean.clock
    for slow, fast in zip(glitching.activity(stimulus), clean.activity(stimulus), strict=True):
        assert (slow.changes[data] == fast.toggles[data]).all()
        assert (slow.ones == fast.ones).all()


def test_feedback_shows_the_end_of_the_cycle_before():
    builder = NetlistBuilder()
    (x,) = builder.input("x")
    y = builder.gate(circuits.INVERTER, x)

    class Echo(RandomStimulus):
        def drive(self, step, seen):
            return Drive(self.rows if seen is None else seen, np.zeros((1, 1), np.int32))

    netlist = builder.build()
    stimulus = Echo(netlist, cycles=4, lead_in=0, feedback=np.array([y], np.int32))
    values = Simulator(netlist, None).values(stimulus, [x])[:, 0]
    assert (values[::2] == stimulus.rows[0]).all() and (values[1::2] == ~stimulus.rows[0]).all()


def test_a_loop_through_an_open_latch_is_refused():
    builder = NetlistBuilder()
    (clock,), state = builder.input("clk"), builder.net()
    data = builder.gate(circuits.INVERTER, state, source="ring.v:3")
    builder.cell(circuits.HIGH_LATCH, [clock, data], [state, builder.net()], source="ring.v:3")
    with pytest.raises(InputError, match=r"ring\.v:3: cell g\d is on a loop"):
        Simulator(builder.build(), clock)


def test_a_schedule_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(expand, "MAX_EVENTS", 100)
    with pytest.raises(InputError, match=r"more than 100 .* pairs"):
        _ = timed(0, "plain").period


def test_a_drive_that_points_outside_its_rows_is_refused():
    simulator = timed(0, "plain")
    stimulus = RandomStimulus(simulator.netlist)
    stimulus.select[3, 2] = len(stimulus.rows)
    with pytest.raises(ValueError, match="outside its"):
        simulator.traces(stimulus)
