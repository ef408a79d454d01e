"""Files that version 0.1 wrote or read. Never write them again: add samples for a new version.

``results`` is from ``batch experiment.toml``, without its reports. ``target.toml`` is from
``calibrate measured.csv``. ``traces`` is from ``write_traces``, with the values below.
"""

import json
import re
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from tests.support import ROOT, cli_json
from togglescope.analysis.files.reading import open_traces
from togglescope.analysis.files.trace_set import Sampling
from togglescope.analysis.tvla import Tvla
from togglescope.experiments import InputError, run
from togglescope.experiments.batch.stored import read_results
from togglescope.experiments.checkpoints import read_checkpoint
from togglescope.experiments.design import load_design
from togglescope.experiments.power.measurements import read_measurements
from togglescope.experiments.venue import Venue, using
from togglescope.netlists.targets import load_library

TRACES = (np.arange(48, dtype=np.float32).reshape(8, 6) ** 2 % 23) / 4
FIELDS = {
    "groups": np.arange(8)[:, None] % 2,
    "plaintext": np.arange(16).reshape(8, 2),
    "key": np.full((8, 2), 7),
    "ciphertext": 255 - np.arange(16).reshape(8, 2),
}
BATCH = ("batch", "experiment.toml", "--out", "results", "--dry-run", "--no-report")


@pytest.fixture(autouse=True)
def samples(scratch_folder):
    shutil.copytree(ROOT / "tests/compatibility/samples", ".", dirs_exist_ok=True)


def test_the_design_file():
    design = load_design("gate.toml")
    assert (design.version, design.top, design.clock, design.cycles) == (1, "gate", "clk", 3)
    inputs = {name: (it.role, it.shares, it.fixed) for name, it in design.inputs.items()}
    assert inputs == {"a": ("data", 2, (1,)), "b": ("key", 2, (1,))}
    assert design.vectors == ({"a": 1, "b": 1, "z": 1},)
    data = run("leak", "gate.toml", traces=1500, chips=1, order=2, report=False).data
    assert data["verdict"] == "leak" and data["waivers"][0]["reason"] == "a sample of a waiver"


def test_the_experiment_file():
    code, data = cli_json(*BATCH)
    assert code == 0 and data["title"] == "A sample"
    assert [(it["id"], it["expect"]) for it in data["runs"]] == [
        ("leak gate", "leak"),
        ("cost gate freq=1MHz", None),
        ("cost gate freq=50MHz", None),
    ]


@pytest.mark.parametrize("name", ["set.npy", "set.trs", "set.ets", "fobos"])
def test_a_trace_set(name):
    with open_traces(f"traces/{name}") as stored:
        np.testing.assert_array_equal(stored.read(), TRACES)
        assert stored.sampling == Sampling(2.0, 5e-9, "fJ", 1) and not stored.notes
        for field, values in FIELDS.items():
            np.testing.assert_array_equal(stored.field(field), values)


def test_the_measurements_and_the_target_fitted_to_them():
    rows = read_measurements(Path("measured.csv"))
    assert [row.options["freq"] for row in rows] == [1e6, 1e7, 5e7]
    assert [row.power * 1e6 for row in rows] == pytest.approx([10.5, 15, 35])
    library = load_library(["target.toml"])
    assert (library.name, library.dynamic_scale) == ("generic", 2.3042598646239543)
    assert library.static_power == 9.999999999999997e-06


def test_the_result_folder():
    runs = read_results(Path("results"))
    assert runs["leak gate"].result["orders"]["1"]["max_abs_t"] == 0.5404691940920725
    assert runs["cost gate freq=50MHz"].result["energy_per_op_j"] == 6.509715762773864e-13
    code, data = cli_json("diff", "results", "results", "--no-report")
    assert (code, data["compared"]) == (0, 3)


def test_the_records_of_a_result_folder_are_taken_up(monkeypatch):
    records = [json.loads(path.read_text()) for path in Path("results").rglob("run.json")]
    keys = iter(sorted(records, key=lambda it: (it["name"] != "leak", it["id"])))
    # The key holds the tools' versions, which have moved on since.
    key = "togglescope.experiments.batch.provenance.Provenance.key"
    monkeypatch.setattr(key, lambda _: next(keys)["key"])
    assert [it["finished"] for it in cli_json(*BATCH)[1]["runs"]] == [True] * 3


def continue_checkpoint(path):
    venue = Venue(path.parent)
    with using(venue):
        options = {"chips": 1, "order": [1, 2], "samples_per_cycle": 2, "report": False}
        run("leak", "gate.toml", traces=1500, **options)
    return venue.traces_reused


def test_the_checkpoint():
    [path] = Path("results").rglob("*.npz")
    test = Tvla(6, (1, 2))
    test.restore("test0", read_checkpoint(path))
    history = test.results()[1].history
    assert (history[0].traces, history[0].max_abs_t) == (128, 0.3752022108531955)
    assert (test.traces, history[-1].max_abs_t) == (1024, pytest.approx(0.7172037617509597))
    assert continue_checkpoint(path) == 1024

    np.savez(path, **(dict(read_checkpoint(path)) | {"version": 2}))
    with pytest.raises(InputError, match="reads checkpoints of version 1, not 2; update it"):
        continue_checkpoint(path)


@pytest.mark.parametrize(
    ("pattern", "command"),
    [
        ("gate.toml", ("leak", "gate.toml")),
        ("experiment.toml", BATCH),
        ("target.toml", ("power", "gate.toml", "--target", "target.toml")),
        ("results/batch.json", BATCH),
        ("results/runs/leak*/run.json", BATCH),
        ("results/results.json", ("diff", "results", "results")),
        ("traces/set.meta.json", ("tvla", "traces/set.npy")),
        ("traces/set.trs", ("tvla", "traces/set.trs")),
        ("traces/set.ets", ("tvla", "traces/set.ets")),
        ("traces/fobos/acquisitionConfig.json", ("tvla", "traces/fobos")),
    ],
)
def test_a_newer_version_is_refused(pattern, command):
    [path] = Path().glob(pattern)
    if path.suffix == ".ets":
        with h5py.File(path, "r+") as file:
            file.attrs["togglescope"] = '{"format": "togglescope", "version": 2}'
    else:
        path.write_bytes(re.sub(rb'(version"?(?::| =) )1', rb"\g<1>2", path.read_bytes(), count=1))
    code, data = cli_json(*command)
    assert code == 2 and path.name in data["error"]
    assert re.search(r"version (1, not 2|2, and .* version 1).* up(date|grade)", data["error"])
