import numpy as np
import pytest

import selfplay
from search.engine import playout
from search.engine.structs import PLY
from search.engine.trajectories import Trajectories
from search.support.threads import open_workers
from selfplay.matches.batch import play_batch
from selfplay.matches.schedule import Schedule, StartPositions


class InPython(selfplay.Player):
    def __init__(self, inner):
        super().__init__(inner.name, inner.game)
        self.choose = inner.choose

    def choose(self, position, seed): ...


def play(game, players, pairs, workers=2):
    rng = np.random.default_rng(0)
    openings = StartPositions(*game.random_states(rng.integers(8, size=pairs), rng))
    schedule = Schedule.paired(np.tile([0, 1], (pairs, 1)), openings, rng)
    with open_workers(workers) as pool:
        return Trajectories.join(list(play_batch(game, players, schedule, pool)))


def assert_same(first, second, by_ply=PLY.names):
    for name in ("payoffs", "lengths", "states"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    for name in by_ply:
        np.testing.assert_array_equal(first.plies[name], second.plies[name])


@pytest.mark.parametrize("rival", ["random", "material@depth=3,repetition=off"])
def test_compiled_games_equal_games_played_move_by_move(game, rival):
    players = [selfplay.load_player(spec, game) for spec in ("material@depth=2", rival)]
    assert_same(
        play(game, players, 10),
        play(game, [InPython(player) for player in players], 10),
        by_ply=("move", "score", "mover", "is_noisy"),
    )


def test_both_draw_rules_end_compiled_games_where_positions_say(checkers):
    players = [selfplay.load_player("material@depth=2,repetition=off", checkers)] * 2
    played, endings = play(checkers, players, 60), set()
    for start, line, outcome in zip(
        np.cumsum(played.lengths) - played.lengths, played.lines(), played.outcomes, strict=True
    ):
        position = selfplay.Position(checkers, tuple(played.states[start].tolist()), 0)
        for move in checkers.spell_moves(position.state, 0, line.tolist()):
            position = position.play(move)
        assert position.outcome * (-1) ** len(line) == outcome
        endings.add("decided" if outcome else "repeated" if position.repetitions == 2 else "idle")
    assert endings == {"decided", "repeated", "idle"}


def test_games_depend_on_neither_workers_nor_earlier_games(game, monkeypatch):
    players = [selfplay.load_player(spec, game) for spec in ("heuristic@nodes=500", "material@nodes=300,noise=0.1")]
    alone = play(game, players, 40, workers=1)
    assert_same(alone, play(game, players, 40, workers=5))
    monkeypatch.setattr(playout, "_WORDS_PER_CALL", 1)  # the buffer is full after every game
    assert_same(alone, play(game, players, 40, workers=1))


def test_noise_is_the_share_of_random_moves(checkers):
    played = play(checkers, [selfplay.load_player("material@depth=1,noise=0.2", checkers)] * 2, 100)
    assert played.plies["is_random"].mean() == pytest.approx(0.2, abs=0.02)


def test_a_position_is_noisy_by_its_best_move_even_when_a_random_one_is_played():
    chess = selfplay.load_game("chess")
    hanging_queen = chess.parse("6k1/5ppp/8/8/3q4/8/P4PPP/3R2K1 w - - 0 1")
    player = selfplay.load_player("material@depth=1,noise=1", chess)
    schedule = Schedule.single([0, 0], StartPositions.of([hanging_queen] * 10), np.random.default_rng(0), 1)
    played = schedule.play(playout.Lineup(chess, [player.searcher]), np.zeros(1, np.int64))
    assert len(set(played.moves)) > 1
    assert played.plies["is_noisy"].all()
