"""A quick seeded pass over every reader. ``benchmarks.fuzz`` is the long one."""

import os
import signal
import sys
from pathlib import Path

import pytest

from tests.fuzz import harness
from tests.fuzz.targets import TARGETS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the limits need Linux")

SLOW = {"vcd": 2, "yosys_json": 3, "checkpoint": 3, "result_folder": 4, "design_packets": 6}


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_read_or_refused(name, tmp_path):
    tally = harness.fuzz(TARGETS[name], tmp_path, cases := SLOW.get(name, 10))
    assert tally.findings == {} and tally.outcomes.total() == cases


def _hang():
    while True:
        pass


@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        (lambda: [][0], "IndexError"),
        (lambda: bytearray(2 * harness.MEMORY), "MemoryError"),
        (_hang, "SIGPROF"),
        (lambda: os.kill(os.getpid(), signal.SIGSEGV), "SIGSEGV"),
    ],
)
def test_the_harness_finds_a_crash_a_blow_up_and_a_hang(fault, finding, tmp_path, monkeypatch):
    def target():
        Path("sample").write_text("sound 123")
        return lambda: Path("sample").read_bytes() == b"sound 123" or fault(), ["sample"]

    monkeypatch.setattr(harness, "CPU_SECONDS", 0.1)
    findings = harness.fuzz(target, tmp_path, 2).findings
    assert any(name.startswith(finding) for name in findings)
    assert all(Path(kept, "sample").read_bytes() != b"sound 123" for kept in findings.values())
