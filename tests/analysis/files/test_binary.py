"""The binary formats, against their own libraries where there is one."""

import json
import pickle
import sqlite3
import tempfile
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import h5py
import numpy as np
import pytest
import trsfile
from hypothesis import given
from hypothesis import strategies as st
from trsfile.parametermap import TraceParameterMap
from trsfile.traceparameter import ByteArrayParameter

from togglescope.analysis import TraceError, open_traces, write_traces
from togglescope.analysis.files.trace_set import Sampling

RNG = np.random.default_rng(0)
TRACES = RNG.normal(0, 40, (12, 9)).astype(np.float32)
FIELDS = {
    "groups": RNG.integers(0, 2, (12, 1), np.uint8),
    **{
        name: RNG.integers(0, 256, (12, 4), np.uint8) for name in ("plaintext", "key", "ciphertext")
    },
}
SAMPLING = Sampling(4.5, 1e-9, "fJ", 3)
NAMES = ["set.npy", "set.trs", "set.ets", "capture"]


def write(path, traces=TRACES):
    halves = (slice(0, 5), slice(5, None))
    blocks = [(traces[rows], {name: it[rows] for name, it in FIELDS.items()}) for rows in halves]
    return write_traces(path, blocks, 12, SAMPLING)


def assert_holds(path, traces=TRACES, fields=("plaintext", "key"), **options):
    with open_traces(path, **options) as stored:
        np.testing.assert_array_equal(stored.read(), traces)
        np.testing.assert_array_equal(stored.read(3, 7, slice(2, 5)), traces[3:7, 2:5])
        for name in fields:
            np.testing.assert_array_equal(stored.field(name), FIELDS[name])
        return stored


def read_everything(path):
    with open_traces(path) as stored:
        return list(stored.blocks(*stored.fields))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", ["f4", "i1", "u2"])
def test_what_is_written_is_read_back(name, dtype):
    traces = abs(TRACES).astype(dtype)
    write(name, traces)
    assert assert_holds(name, traces, FIELDS).sampling == SAMPLING


def test_other_tools_read_what_we_write():
    for name in NAMES:
        write(name)
    np.testing.assert_array_equal(np.load("set.npy"), TRACES)
    np.testing.assert_array_equal(np.load("set.groups.npy"), FIELDS["groups"][:, 0])
    with trsfile.open("set.trs") as file:
        np.testing.assert_array_equal([trace.samples for trace in file], TRACES)
        assert bytes(file[7].parameters["INPUT"].value) == FIELDS["plaintext"][7].tobytes()
    with h5py.File("set.ets") as file:
        np.testing.assert_array_equal(file["traces"], TRACES)
        np.testing.assert_array_equal(file["metadata/ciphertext"], FIELDS["ciphertext"])
    with open("capture/powerTraces.npy", "rb") as file:
        np.testing.assert_array_equal([np.load(file) for _ in TRACES], TRACES)
    data, key = (FIELDS[name][0].tobytes().hex().upper() for name in ("plaintext", "key"))
    line = f"00C00004{data}00C10004{key}0081000400800001\n"
    assert Path("capture/dinFile.txt").read_text().startswith(line)


def test_a_set_from_trsfile_is_read():
    traces = TRACES.astype(np.int16)
    with trsfile.open("theirs", "w", engine="TrsEngine") as file:
        for row, samples in enumerate(traces):
            parameters = TraceParameterMap()
            parameters["INPUT"] = ByteArrayParameter(FIELDS["plaintext"][row].tobytes())
            parameters["KEY"] = ByteArrayParameter(FIELDS["key"][row].tobytes())
            file.append(trsfile.Trace(trsfile.SampleCoding.SHORT, samples, parameters, "title"))
    assert_holds(Path("theirs").rename("theirs.trs"), traces)


@pytest.mark.parametrize("array", [np.asfortranarray(TRACES), TRACES.astype(">f8"), TRACES > 0])
def test_arrays_of_any_layout(array):
    np.save("lab_traces.npy", array)
    np.save("lab_textin.npy", FIELDS["plaintext"].astype(np.int64))
    assert_holds("lab_traces.npy", array, ["plaintext"])
    np.savez_compressed("set.npz", array, textin=FIELDS["plaintext"], note=np.array([None]))
    assert "note is left out" in assert_holds("set.npz", array, ["plaintext"]).notes[0]


def test_ascad_has_a_compound_dataset_and_two_sets():
    metadata = np.zeros(12, [("plaintext", "u1", 4), ("key", "u1", 4), ("desync", "u4", 1)])
    metadata["plaintext"], metadata["key"] = FIELDS["plaintext"], FIELDS["key"]
    with h5py.File("ascad.h5", "w") as file:
        for name, traces in (("Attack_traces", TRACES), ("Profiling_traces", -TRACES)):
            file[f"{name}/traces"], file[f"{name}/metadata"] = traces, metadata
    assert "Attack_traces is read" in assert_holds("ascad.h5").notes[0]
    assert_holds("ascad.h5", -TRACES, subset="profiling")


def test_an_ot_sca_database():
    traces = abs(TRACES).astype(np.uint16)
    with closing(sqlite3.connect("a #1?.db")) as database, database:
        database.execute(
            "CREATE TABLE traces (trace_id INTEGER PRIMARY KEY, wave, plaintext, ciphertext, key)"
        )
        rows = zip(traces, FIELDS["plaintext"], FIELDS["key"], strict=True)
        database.executemany(
            "INSERT INTO traces VALUES (?, ?, ?, NULL, ?)",
            [(3 * index, *(x.tobytes() for x in row)) for index, row in enumerate(rows)],
        )
    assert "ciphertext" not in assert_holds("a #1?.db", traces).fields
    assert_holds("a #1?.db", traces.view(np.uint8), sample_type="uint8")


def test_a_chipwhisperer_project_joins_its_enabled_segments_without_their_padding():
    folder = Path("p/p_data/traces")
    folder.mkdir(parents=True)
    project = "[Trace Management]\r\n"
    for index, rows in enumerate((slice(0, 5), slice(0, 2), slice(5, 12))):
        settings = f"[Trace Config]\nnumTraces = {len(TRACES[rows])}\nprefix = s{index}\n"
        (folder / f"config_s{index}.cfg").write_text(settings)
        np.save(folder / f"s{index}traces.npy", np.pad(TRACES[rows], ((0, 3), (0, 0))))
        np.save(folder / f"s{index}textin.npy", FIELDS["plaintext"][rows])
        np.save(folder / f"s{index}keylist.npy", FIELDS["key"][rows])
        project += f"tracefile{index} = p_data\\traces\\config_s{index}.cfg\r\n"
        project += f"enabled{index} = {index != 1}\r\n"
    Path("p/p.cwp").write_text(project)
    with zipfile.ZipFile("p.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in Path("p").rglob("*"):
            archive.write(path)
    for path in ("p", "p/p.cwp", "p.zip"):
        assert len(assert_holds(path).notes) == 3
    assert_holds(folder / "s2traces.npy", TRACES[5:], [])


def test_fobos_warns_of_surplus_labels_and_refuses_ragged_traces():
    write("capture")
    with open("capture/fvrchoicefile.txt", "a") as file:
        file.write("0101")
    assert "16 labels for 12 traces" in assert_holds("capture", fields=FIELDS).notes[0]
    with open("capture/powerTraces.npy", "ab") as file:
        np.save(file, TRACES[0, :6])
    with open_traces("capture") as stored:
        with pytest.raises(TraceError, match=r"trace 12 has 6 samples .* --window 0:6"):
            stored.read()
        np.testing.assert_array_equal(stored.read(12, 13, slice(0, 6)), TRACES[:1, :6])
        with pytest.raises(TraceError, match="13 traces but 12 rows of plaintext"):
            stored.field("plaintext")


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_nothing_is_unpickled():
    np.save("objects.npy", np.array([Trap()]))
    Path("pickle.npy").write_bytes(pickle.dumps(Trap()))
    for name, message in (("objects.npy", "pickled objects"), ("pickle.npy", "not a .npy file")):
        with pytest.raises(TraceError, match=message):
            open_traces(name)
    assert not Path("unpickled").exists()


@pytest.mark.parametrize("name", [*NAMES[:3], "capture/powerTraces.npy", "set.npz"])
@pytest.mark.parametrize("kept", [20, -3])
def test_a_truncated_file_is_called_that(name, kept):
    if name.endswith(".npz"):
        np.savez(name, traces=TRACES)
    else:
        write(name.partition("/")[0])
    Path(name).write_bytes(Path(name).read_bytes()[:kept])
    with pytest.raises(TraceError, match="truncated"):
        read_everything(name)


@pytest.mark.parametrize("name", ["set.npy", "set.trs", "capture"])
@given(choice=st.integers(0, 9), position=st.integers(0, 300), byte=st.integers(0, 255))
def test_damage_gives_a_trace_error_or_traces(name, choice, position, byte):
    with tempfile.TemporaryDirectory() as folder:
        files = write(Path(folder, name))
        file = files[choice % len(files)]
        content = bytearray(file.read_bytes())
        content[position % len(content)] = byte
        file.write_bytes(content)
        with suppress(TraceError):
            assert sum(len(traces) for traces, _ in read_everything(Path(folder, name))) == 12


def test_a_newer_version_is_refused():
    write("set.npy")
    description = json.loads(Path("set.meta.json").read_text())
    Path("set.meta.json").write_text(json.dumps({**description, "version": 2}))
    with pytest.raises(TraceError, match="format version 2"):
        open_traces("set.npy")


def test_a_failed_write_leaves_the_old_set_and_a_new_one_leaves_no_stale_field():
    write("set.npy")
    before = sorted(Path().iterdir())
    with pytest.raises(TraceError, match="13 traces were announced"):
        write_traces("set.npy", [(-TRACES, {})], 13)
    assert sorted(Path().iterdir()) == before
    assert_holds("set.npy")
    write_traces("set.npy", [(-TRACES, {})], 12)
    assert not assert_holds("set.npy", -TRACES, []).fields


def test_a_real_capture_is_never_overwritten():
    Path("capture").mkdir()
    np.save("capture/powerTraces.npy", TRACES)
    with pytest.raises(TraceError, match="togglescope did not write"):
        write("capture")
    assert_holds("capture", fields=[])
