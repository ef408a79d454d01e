from tests.compatibility.interface import facts, pinned


def test_the_public_interface_is_the_listed_one():
    found = facts()
    assert not pinned() - found, "programs that were written against a release rely on these"
    assert not found - pinned(), "list these: ./run python -m tests.compatibility.interface"
