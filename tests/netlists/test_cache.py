import os
from pathlib import Path

import pytest

from togglescope.netlists import cache
from togglescope.netlists.cache import cache_folder, cached, digest


@pytest.fixture(autouse=True)
def own_cache(monkeypatch):
    monkeypatch.setenv("TOGGLESCOPE_CACHE", "cache")


def test_an_entry_is_computed_once_and_again_if_damaged():
    assert cached("kind", "key", lambda: 1) == cached("kind", "key", lambda: 2) == 1
    (entry,) = cache_folder("kind").iterdir()
    entry.write_bytes(entry.read_bytes()[:-2])
    assert cached("kind", "key", lambda: 3) == 3


def test_a_folder_that_cannot_be_made_is_done_without():
    Path("cache").write_text("a file")
    assert cached("kind", "unwritable", lambda: 1) == 1
    assert Path("cache").read_text() == "a file"


def test_the_entries_used_longest_ago_go_first(monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES_PER_KIND", 2500)
    for age, key in enumerate("ab"):
        cached("kind", key, lambda: bytes(1000))
        os.utime(cache_folder("kind") / f"{key}.pickle", (age, age))
    cached("kind", "a", list)
    cached("kind", "c", lambda: bytes(1000))
    assert sorted(path.stem for path in cache_folder("kind").iterdir()) == ["a", "c"]


def test_keys_tell_parts_apart():
    assert digest(b"ab", b"c") != digest(b"a", b"bc")
