"""`Position.play` and `moves` agree with the plain list of children."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

import selfplay
from search.game_parts.stepping import _sort_key
from search.games import GAMES
from search.rules import MOVE, STATE


def natural_key(name):
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def check_walk(game, seed):
    """Walk at random, and sometimes go on from an earlier position, whose children are no longer at hand."""
    rng, seen = random.Random(seed), [game.start()]
    for _ in range(150):
        position = seen[-1] if seen[-1].outcome is None and rng.random() < 0.9 else rng.choice(seen)
        if position.outcome is None:
            rows = game.children(position.state).tolist()
            children = {game.spell(row[MOVE], position.side): tuple(row[STATE:]) for row in rows}
            assert position.moves() == sorted(children, key=natural_key)
            seen.append(after := position.play(move := rng.choice(position.moves())))
            plain = selfplay.Position(
                game, children[move], after.side, after.history, ending_counts=after.ending_counts
            )
            assert (after, after.status, after.outcome) == (plain, plain.status, plain.outcome)
            assert after.moves() == plain.moves()


@pytest.mark.parametrize("name", GAMES)
def test_a_ply_gives_what_the_children_do_on_any_thread(name):
    game = selfplay.load_game(name)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda seed: check_walk(game, seed), range(4)))


def test_a_move_that_was_legal_elsewhere_is_refused():
    position = selfplay.load_game("tictactoe").start().play("4").play("0")
    with pytest.raises(selfplay.IllegalMoveError):
        position.play("4")
    assert str(position.play("8")) == "O...X...X"


def test_names_sort_by_the_values_of_their_numbers():
    rng = random.Random(0)
    parts = ["a", "ab", "é", "-", " ", "x", "2", "10", "127", "128", "55295", "55296", "1000000"]
    names = list({"".join(rng.choices(parts, k=rng.randint(1, 4))) for _ in range(2_000)})
    assert sorted(names, key=_sort_key) == sorted(names, key=natural_key)


def test_a_move_keeps_its_quick_path_after_many_others_have_been_forgotten(monkeypatch):
    start, rng = selfplay.load_game("backgammon").start(), random.Random(0)
    position = start.without_history()
    monkeypatch.setattr(selfplay.Position, "move_code", lambda *_: pytest.fail("the slow path was taken"))
    for _ in range(10_000):
        position = position if position.outcome is None else start.without_history()  # `start` remembers its moves
        position = position.play(rng.choice(position.moves()))
