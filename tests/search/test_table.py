"""The transposition table keeps the entries that are worth most."""

import numpy as np
import pytest

import selfplay
from search.compiler import entry_point
from search.engine.table import AGE_STEP, store

BUCKET_STEP = 1 << 32  # keys that differ by this share a bucket


@entry_point
def _store(searches, key, depth):
    store(searches[0], key, np.int64(0), 0.0, depth, np.int64(0), np.int64(0), -1.0, 1.0)


@pytest.mark.parametrize(
    ("depths", "searches_between", "kept"),
    [
        ([1, 1, 1], 0, {1, 2, 3}),
        ([9, 2, 5, 1], 0, {1, 3, 4}),
        ([5, 9, 2, 1, 1], 0, {1, 2, 5}),
        ([9, 2, 5, 1], 3, {2, 3, 4}),
    ],
    ids=["there is room", "the shallowest goes", "deep entries last", "an old entry goes"],
)
def test_a_full_bucket_gives_up_its_least_useful_entry(checkers, depths, searches_between, kept):
    state = selfplay.load_player("material@nodes=100").searcher.new_state(checkers)
    for number, depth in enumerate(depths, start=1):
        _store(state.searches, number * BUCKET_STEP, depth)
        state.searches["age"] += searches_between * AGE_STEP
    assert set(state._tables[0][0]["entries"]["key"] // BUCKET_STEP) == kept
