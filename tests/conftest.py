import os
import shutil
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support import OSU018

os.environ["TOGGLESCOPE_DEBUG"] = "1"

# A shell's background job ignores Ctrl-C, and the programs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

DEBIAN_PACKAGES = {"sta": "opensta", "osu018": "qflow-tech-osu018"}

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for tool in marker.args:
            if OSU018.exists() if tool == "osu018" else shutil.which(tool):
                continue
            message = f"needs {tool}: install Debian's {DEBIAN_PACKAGES.get(tool, tool)}"
            if os.environ.get("TOGGLESCOPE_REQUIRE_TOOLS"):
                pytest.fail(message, pytrace=False)
            pytest.skip(message)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    """Reports that go to the default folder land outside the checkout."""
    monkeypatch.chdir(tmp_path)
