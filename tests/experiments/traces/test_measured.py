"""Real captures give the values that their notes state."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.support import cli_json, shared
from togglescope.analysis import Cpa, open_traces
from togglescope.experiments.traces.cipher_models import AES_SBOX, MODELS

KEY = "2b7e151628aed2a6abf7158809cf4f3c"


def aes(key, blocks):
    """AES-128 on rows of bytes, to check stored ciphertexts."""

    def double(x):
        return (x << 1) ^ (x >> 7) * np.uint8(0x1B)

    key, constant = np.frombuffer(key, np.uint8).reshape(4, 4), np.ones(1, np.uint8)
    state = blocks ^ key.ravel()
    for last in [False] * 9 + [True]:
        word = AES_SBOX[np.roll(key[3], -1)] ^ np.pad(constant, (0, 3))
        key, constant = np.bitwise_xor.accumulate(key) ^ word, double(constant)
        columns = AES_SBOX[state][:, np.arange(16) * 5 % 16].reshape(-1, 4, 4)
        if not last:
            total = np.bitwise_xor.reduce(columns, axis=2, keepdims=True)
            columns = columns ^ total ^ double(columns ^ np.roll(columns, -1, axis=2))
        state = (columns ^ key).reshape(-1, 16)
    return state


def test_the_aes_key_falls_to_30_traces():
    project = shared("measured/cw-aes-sw/Tutorial_B5.cwp")
    code, data = cli_json("cpa", project, "--model", "aes-sbox-hw", "--no-report")
    assert (code, data["key"], data["confident"], data["ranks"]) == (0, KEY, True, [0] * 16)
    assert (data["traces"], data["traces_to_disclosure"]) == (50, 30)
    history = data["history"]
    right = {
        n: ranks.count(0) for n, ranks in zip(history["traces"], history["ranks"], strict=True)
    }
    assert [right[n] for n in (10, 15, 20, 25, 30, 40, 50)] == [0, 5, 11, 13, 16, 16, 16]
    peaks = [(round(part["correlation"], 4), part["sample"]) for part in data["parts"]]
    assert [peaks[i] for i in (0, 1, 15)] == [(-0.8989, 1021), (-0.9047, 1197), (-0.8028, 1669)]
    assert all(r < 0 for r, _ in peaks)


def test_the_counts_between_the_looks_and_the_ciphertexts():
    with open_traces(shared("measured/cw-aes-sw")) as stored:
        traces, plaintext = stored.read(), stored.field("plaintext")
        assert (aes(bytes.fromhex(KEY), plaintext) == stored.field("ciphertext")).all()
    cpa, right = Cpa(5000, MODELS["aes-sbox-hw"]), []
    for count in (28, 35, 45):
        cpa.update(traces[cpa.traces : count], plaintext=plaintext[cpa.traces : count])
        right.append((cpa.result().guess == list(bytes.fromhex(KEY))).sum())
    assert right == [15, 16, 16]


def peaks_of(data):
    return [(round(order["t"], 4), order["sample"]) for order in data["orders"].values()]


def test_two_classes_leak():
    path = shared("measured/cw-two-class/lab3_1.npz")
    code, data = cli_json("tvla", path, "--group-by", "textin[0]", "--order", "1,2", "--no-report")
    assert (code, data["groups"]["fixed"], data["groups"]["random"]) == (1, 55, 45)
    assert peaks_of(data) == [(-53.8568, 1017), (-4.0337, 1245)]
    assert [order["samples_over_4_5"] for order in data["orders"].values()] == [66, 0]


def test_kmac_is_grouped_by_its_repeating_key():
    (path,) = shared("measured/ot-kmac-fvsr").rglob("*.cfg")
    code, data = cli_json("tvla", path, "--order", "1,2", "--no-report")
    assert (code, data["traces"], data["samples"]) == (0, 50, 3200)
    rule = "fixed where key is 811e3731b0120a7842781e22b25cddf9"
    assert data["groups"] == {"fixed": 36, "random": 14, "rule": rule}
    assert peaks_of(data) == [(-2.7876, 556), (2.8353, 1518)]


def test_a_real_fobos_folder_with_synthetic_traces():
    folder = shared("measured/fobos-aes-ttest")
    code, data = cli_json("tvla", folder)
    assert code == 2
    assert "powerTraces.npy is missing" in data["error"]
    Path("attempt-01").mkdir()
    for path in folder.iterdir():
        shutil.copyfile(path, Path("attempt-01", path.name))
    with open("attempt-01/powerTraces.npy", "wb") as file:
        for trace in np.zeros((10_000, 4), np.uint16):
            np.save(file, trace)
    key = bytes.fromhex("123456789009876abcdfe12456789abf")
    with open_traces(".") as stored:
        groups, plaintext = stored.field("groups")[:, 0], stored.field("plaintext")
        assert np.bincount(groups).tolist() == [5035, 4965]
        assert [len(np.unique(plaintext[groups == g], axis=0)) for g in (0, 1)] == [1, 4965]
        assert stored.field("key").tobytes() == key * 10_000
        assert (aes(key, plaintext) == stored.field("ciphertext")).all()
        assert stored.sampling.samples_per_cycle == 50
    Path("attempt-01/plaintext.txt").unlink()
    with open_traces("attempt-01") as stored:
        assert (stored.field("plaintext") == plaintext).all()


def test_a_trs_file_from_riscure():
    with open_traces(shared("measured/trs/90x500xfloat.trs")) as stored:
        traces = stored.read().astype(np.float64)
        assert stored.field("data")[0].tobytes().hex() == "43b94e34d3a221b27640c5ad87fbe5df"
    assert traces.shape == (90, 500)
    assert [*traces[0, :3], traces.min(), traces.max(), traces.mean()] == pytest.approx(
        [64.36563, 246.33212, 97.83284, -254.99106, 254.99278, 6.636892]
    )
