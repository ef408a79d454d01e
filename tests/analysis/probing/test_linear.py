import numpy as np
import pytest

from togglescope.analysis.probing.linear import TwinRuns, traces_for
from togglescope.analysis.probing.sets import Sets


def twin_runs(secrets, shares):
    """Row ``shares * s + i`` is share ``i`` of secret ``s``."""
    generator = np.random.SFC64(0)
    words = traces_for(secrets * shares) // 64
    values, runs = generator.random_raw((secrets, words)), []
    for _ in range(2):
        rows = generator.random_raw((secrets, shares, words))
        rows[:, 0] = values ^ np.bitwise_xor.reduce(rows[:, 1:], axis=1)
        runs.append(rows.reshape(-1, words))
    return runs


def test_one_whole_sharing_is_found_among_hundreds_of_incomplete_ones():
    incomplete = [row for row in range(600) if row % 3]
    found = TwinRuns.of(*twin_runs(200, 3)).complete(Sets.of([incomplete, [*incomplete, 99]]))
    assert found[0].tolist() == []
    assert sorted(found[1]) == [99, 100, 101]


def test_all_sharings_are_recovered_from_shuffled_rows():
    rows = np.random.default_rng(1).permutation(120)
    found = TwinRuns.of(*twin_runs(30, 4)).sharings(Sets.of([rows]))
    expected = np.arange(120).reshape(30, 4).tolist()
    assert sorted(sorted(found[index]) for index in range(len(found))) == expected


def test_copies_and_constants_are_not_sharings():
    runs = twin_runs(4, 2)
    for rows in runs:
        rows[1], rows[3] = ~rows[0], 0
    assert not len(TwinRuns.of(*runs).complete(Sets.of([[0, 1, 2, 3]])).items)


def test_too_few_traces_are_refused():
    with pytest.raises(ValueError, match="among 64 bits needs 512 traces"):
        TwinRuns.of(*twin_runs(4, 2)).complete(Sets.of([np.zeros(64)]))
