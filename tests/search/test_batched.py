"""Games that are played side by side are the games that a plain search plays."""

import numpy as np
import pytest

import selfplay
from search.engine import batched
from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.support.threads import open_workers
from selfplay.matches import batch
from selfplay.matches.schedule import Schedule, random_starts
from selfplay.players.player import SearchPlayer


@pytest.mark.parametrize("name", ["checkers", "othello-4x4"])
def test_batched_games_equal_those_of_the_plain_reference(name):
    game, rng, sizes = selfplay.load_game(name), np.random.default_rng(0), []
    weights = rng.integers(-50, 50, game.feature_count) / 64  # sums of these are exact in any order

    def score_rows(rows):
        sizes.append(len(rows))
        return rows @ weights

    searcher = Searcher(batched.BatchedEvaluator(game, score_rows, "test"), Limits(2), noise=0.05)
    players = [SearchPlayer("batched", game, searcher), selfplay.load_player("material@depth=1", game)]
    seats = np.array([[0, 0], [0, 1], [1, 0]] * 2)
    schedule = Schedule.single(seats, random_starts(game, len(seats), 6, 1, rng), rng, 40)
    with open_workers(1) as workers:
        (played,) = batch.play_batch(game, players, schedule, workers)
    assert max(sizes) > len(seats)
    expected = batch._play_in_python(game, players, schedule)
    for column in ("payoffs", "lengths", "states", "moves"):
        assert np.array_equal(getattr(played, column), getattr(expected, column)), column
    is_chosen = ~played.plies["is_random"]  # the reference scores a random move, and not its position
    assert np.array_equal(played.scores[is_chosen], expected.scores[is_chosen])
