import pytest

from tests.compatibility.interface import facts, pinned
from togglescope.experiments import run


def test_the_public_interface_is_the_listed_one():
    found = facts()
    assert not pinned() - found, "programs that were written against a release rely on these"
    assert not found - pinned(), "list these: ./run python -m tests.compatibility.interface"


@pytest.mark.needs("verilator")
def test_the_keys_of_crosscheck():
    """Pinned apart, since the list must hold where no outside tool is installed."""
    keys = {"schema", "verdict", "traces", "cycles", "bits_compared", "vectors", "model"}
    assert set(run("crosscheck", "dom-and").data) >= keys
