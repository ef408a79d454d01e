"""The wide instructions and the inherited guards, which small random circuits seldom reach."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.simulator import circuits
from tests.simulator.circuits import RandomStimulus, random_circuit, random_delays
from togglescope.models.annotations import Delays, ToggleEnergies
from togglescope.netlists.builder import NetlistBuilder
from togglescope.simulator.bridges.icarus import toggles_in_engine, toggles_in_icarus
from togglescope.simulator.engine import compiler, instructions
from togglescope.simulator.engine.simulator import Simulator

SPECIAL_PROGRAMS_ARE_FREE = {"WORK_PER_PROGRAM": 0, "_LEAST_SAVING": 1e-6}
SOME_TRACES = list(range(0, 512, 73))


def opcodes_run(simulator):
    found = set()
    for compiled in simulator._compiler._forms.values():
        code = compiled.schedule.code
        for at in compiled.schedule.code_start[:-1].tolist():
            while opcode := int(code[at]):
                found.add(opcode)
                at += 2 + int(code[at + 1] * instructions.SIZES[opcode])
    return found


def few_energies(netlist, seed):
    """Many nets weigh the same, as in a real netlist, so that the longest tallies fill."""
    rng = np.random.default_rng(seed)
    weights = np.array([[7, 3], [13, 0], [21, 21]], float)
    return ToggleEnergies(*weights[rng.choice(3, netlist.net_count, p=[0.8, 0.1, 0.1])].T)


def assert_energy_is_that_of_the_toggles(simulator, stimulus, traces):
    """``waveform`` has no tallies or special programs, and Icarus agrees with it."""
    power, weights = simulator.traces(stimulus), simulator.weights
    for trace in traces:
        wave = simulator.waveform(stimulus, trace)
        drawn = np.where(wave.value, weights.rise[wave.net], weights.fall[wave.net]) * weights.unit
        clock = simulator._clock_energy(stimulus).ravel()
        assert (power[trace] - clock == np.bincount(wave.cycle, drawn, stimulus.cycles)).all()


@pytest.mark.needs("iverilog")
def test_every_filter_equals_icarus_in_toggles_and_energy(tmp_path):
    """Layers of XORs change at nearly every tick. Each kind of gate then reads the last."""
    builder, rng = NetlistBuilder(), np.random.default_rng(0)
    layer, inertias = list(builder.input("x", 12)), []
    for _ in range(7):
        layer = [builder.gate(circuits.XOR, *rng.choice(layer, 2, replace=False)) for _ in layer]
        inertias += [3, 2, 3] * 4
    tables = [(1, 0b01), (3, 0b11001010), *((2, it) for it in (1, 2, 4, 6, 7, 8, 9, 11, 13, 14))]
    tables += [(3, it) for it in (0xF8, 0x07, 0xEA, 0xE0, 0x1F, 0x37)]
    for width, table in tables:
        for inertia in (2, 3, 3, 3, 4, 5, 6 + table % 5):
            builder.gate(circuits.logic(table, width), *rng.choice(layer, width, replace=False))
            inertias.append(inertia)
    netlist = builder.build()
    ticks = np.repeat(inertias, np.diff(netlist.arc_start))
    wire = rng.integers(0, 6, len(netlist.pin_net))
    delays = Delays(ticks * 30e-12, wire * 30e-12, rng.integers(1, 9, 12) * 30e-12)
    simulator = Simulator(netlist, None, delays, few_energies(netlist, 0), samples_per_cycle=1)
    stimulus = RandomStimulus(netlist, 0)

    reference = list(toggles_in_icarus(simulator, stimulus, SOME_TRACES, tmp_path))
    assert [toggles_in_engine(simulator, stimulus, trace) for trace in SOME_TRACES] == reference
    assert_energy_is_that_of_the_toggles(simulator, stimulus, SOME_TRACES)
    assert opcodes_run(simulator) >= set(range(instructions.FILTER2, instructions.ONES))


def controlled(netlist, seed, **settings):
    """Most inputs are the same in all traces, and change now and then."""
    stimulus, rng = RandomStimulus(netlist, seed, **settings), np.random.default_rng(seed)
    stimulus.rows[:2] = np.array([[0], [2**64 - 1]], np.uint64)
    controls = np.arange(stimulus.select.shape[1]) % 3 > 0
    flips = rng.random((len(stimulus.select), controls.sum())) < 0.2
    stimulus.select[:, controls] = flips.cumsum(axis=0) % 2
    return stimulus


def large(seed, clocking):
    netlist, clock = random_circuit(seed, 300, 40, clocking)
    delays, energies = random_delays(netlist, seed), few_energies(netlist, seed)
    return Simulator(netlist, clock, delays, energies, samples_per_cycle=1)


def test_every_tally_sums_the_energy_of_the_toggles():
    used = set()
    with mock.patch.multiple(compiler, **SPECIAL_PROGRAMS_ARE_FREE):
        for seed, clocking in enumerate(["none", "plain", "varied"]):
            simulator = large(seed, clocking)
            stimulus = controlled(simulator.netlist, seed, cycles=12)
            assert_energy_is_that_of_the_toggles(simulator, stimulus, SOME_TRACES[::3])
            used |= opcodes_run(simulator)
    assert used >= set(range(instructions.ONES + 1, instructions.TOGGLES3))


def test_both_counters_of_toggles_agree_with_the_waveform():
    simulator = large(0, "plain")
    stimulus, nets = RandomStimulus(simulator.netlist, 0), simulator.netlist.net_count
    stimulus.groups[:] = 0
    stimulus.groups[0] = 1
    wave = simulator.waveform(stimulus, 0)
    for cycle, activity in enumerate(simulator.activity(stimulus)):
        toggles = np.bincount(wave.net[wave.cycle == cycle], minlength=nets)
        assert (activity.toggles[:, 1] == toggles).all()
    assert opcodes_run(simulator) >= {instructions.TOGGLES3, instructions.TOGGLES7}


@given(st.integers(0, 2**32), st.sampled_from(["none", "plain", "varied"]), st.data())
def test_a_fact_that_breaks_in_the_middle_of_a_run_is_noticed(seed, clocking, data):
    netlist, clock = random_circuit(seed, 30, clocking=clocking)
    delays, energies = random_delays(netlist, seed), few_energies(netlist, seed)
    general, special = (Simulator(netlist, clock, delays, energies) for _ in range(2))
    stimulus = controlled(netlist, seed, cycles=12)
    with mock.patch.multiple(compiler, **SPECIAL_PROGRAMS_ARE_FREE):
        special.traces(stimulus)
    start = data.draw(st.integers(stimulus.lead_in + 1, len(stimulus.select) - 1))
    entry = data.draw(st.integers(0, stimulus.select.shape[1] - 1))
    stimulus.select[start : start + data.draw(st.integers(1, 12)), entry] = 2
    assert (special.traces(stimulus) == general.traces(stimulus)).all()


def test_a_cycle_in_which_the_data_rests_gets_a_program_of_its_own():
    """The key, which always rests, feeds far more gates than the data, which is idle by turns."""
    builder = NetlistBuilder()
    (value,), key = builder.input("data"), builder.input("key", 40)
    for bit in key:
        value = builder.gate(circuits.XOR, value, bit)
    netlist = builder.build()
    simulator = Simulator(netlist, None, random_delays(netlist, 0), few_energies(netlist, 0))
    stimulus = RandomStimulus(netlist, cycles=2)
    stimulus.select[:, 1:] = stimulus.select[0, 1:]
    stimulus.select[-1] = stimulus.select[-2]
    simulator.expect(10**6)
    simulator.traces(stimulus)
    (compiled,) = simulator._compiler._forms.values()
    assert len(set(compiled.schedule.choice)) == 2
