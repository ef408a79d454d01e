import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import f_oneway

from togglescope.analysis import Cpa, Model, TraceError, XorModel
from togglescope.analysis.class_sums import ClassSums
from togglescope.analysis.cpa import CpaResult

TABLE = np.bitwise_count(np.random.default_rng(0).permutation(256).astype(np.uint8))
FAST = XorModel(lambda plaintext: plaintext, TABLE)
GENERAL = Model(lambda guess, plaintext: TABLE[plaintext ^ guess])
KEY = [0x2B, 0x7E]


def capture(seed, traces, samples=6, signal=1.0):
    rng = np.random.default_rng(seed)
    data = rng.integers(0, 256, (traces, 2), np.uint8)
    power = rng.normal(size=(traces, samples))
    power[:, [1, 4]] += signal * TABLE[data ^ KEY]
    return power, data


def attacked(model, power, data):
    cpa = Cpa(power.shape[1], model)
    cpa.update(power, plaintext=data)
    return cpa


@given(seed=st.integers(0, 2**32), cut=st.integers(0, 27), fast=st.booleans())
def test_r_equals_numpy(seed, cut, fast):
    power, data = capture(seed, 27, 131)
    cpa = attacked(FAST if fast else GENERAL, power[:cut] + 1e6, data[:cut])
    cpa.update(power[cut:] + 1e6, plaintext=data[cut:])
    predicted = TABLE[data[:, 1] ^ np.arange(256)[:, None]]
    expected = np.corrcoef(predicted, power.T)[:256, 256:]
    np.testing.assert_allclose(cpa.correlations(1), expected, atol=1e-8)


@given(seed=st.integers(0, 2**32), bits=st.integers(1, 9), samples=st.integers(1, 30))
def test_a_look_finds_the_peaks_that_numpy_does(seed, bits, samples):
    rng = np.random.default_rng(seed)
    table, data = rng.normal(size=1 << bits), rng.integers(0, 1 << bits, (41, 2))
    data[:2] = [[0, 0], [1, 1]]
    power, model = rng.normal(size=(41, samples)), XorModel(lambda plaintext: plaintext, table)
    looked = attacked(model, power, data).result().peaks[-2]
    assert (looked == attacked(model, power[:40], data[:40]).result().peaks[-1]).all()
    predicted = table[data[:40, 1] ^ np.arange(1 << bits)[:, None]]
    r = np.corrcoef(predicted, power[:40].T)[: 1 << bits, 1 << bits :]
    np.testing.assert_allclose(looked[1], r[range(1 << bits), abs(r).argmax(axis=1)], atol=1e-9)


def test_a_leak_discloses_the_key_and_stands_out():
    result = attacked(FAST, *capture(0, 1000, signal=0.3)).result(KEY)
    assert result.guess.tolist() == KEY
    assert result.positions[[0, 1], KEY].tolist() == [1, 4]
    assert result.stands_out.all()
    ranks, needed = result.ranks(KEY), result.traces_to_disclosure(KEY)
    look = result.counts.index(needed[0])
    assert ranks[look - 1, 0] > 0 == ranks[look:, 0].max()


def test_noise_constants_and_ghost_peaks_do_not_stand_out():
    power, data = capture(0, 5000, signal=0)
    assert not attacked(FAST, power, data).result().stands_out.any()
    flat = attacked(FAST, np.full_like(power, 0.1), data).result()
    assert not flat.peaks.any()
    assert flat.traces_to_disclosure([0, 0]) == [None, None]
    power[:, :2] += 5 * np.bitwise_count(data)
    assert not attacked(FAST, power, data).result().stands_out.any()


def test_stripes_join_to_the_whole():
    power, data = capture(0, 100)
    whole = attacked(FAST, power, data).result(KEY)
    stripes = [attacked(FAST, part, data).result(KEY) for part in np.hsplit(power, [2])]
    for name, value in vars(CpaResult.join(stripes)).items():
        np.testing.assert_array_equal(value, getattr(whole, name))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Model(lambda guess, plaintext: 1 / 0), "raised ZeroDivisionError"),
        (Model(lambda guess, plaintext: plaintext[0]), r"must return numbers of shape \(10,\)"),
        (Model(lambda guess, nonce: nonce), "needs nonce"),
        (XorModel(lambda plaintext: plaintext, TABLE[:16]), "from 0 to 15"),
    ],
)
def test_a_faulty_model_is_named(model, message):
    with pytest.raises(TraceError, match=message):
        attacked(model, *capture(0, 20))


def test_snr_is_the_ratio_of_an_analysis_of_variance():
    power, data = capture(0, 2000)
    classes = TABLE[data[:, :1] ^ KEY[0]] // 2
    sums = ClassSums(6)
    sums.update(power, classes)
    members = [power[classes[:, 0] == value] for value in np.unique(classes)]
    expected = f_oneway(*members).statistic * (len(members) - 1) / (2000 - len(members))
    np.testing.assert_allclose(sums.snr(), expected)


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [("i2", -(2**15), 2**15 - 1), ("i2", -2048, 2047), ("u2", 0, 2**16 - 1), ("u2", 9, 21_854)],
)
def test_whole_samples_sum_as_real_ones_do(dtype, low, high):
    rng = np.random.default_rng(0)
    traces = rng.integers(low, high, (17_001, 131), dtype, endpoint=True)
    traces[:, :3] = high, high, low
    values = np.stack([rng.integers(0, 7, 17_001), np.full(17_001, 3)], axis=1)
    whole, real = ClassSums(131, 2, 8), ClassSums(131, 2, 8)
    whole.update(traces, values)
    real.update(traces.astype(float), values)
    assert (whole.sums == real.sums).all()
    assert (whole.counts == real.counts).all()
