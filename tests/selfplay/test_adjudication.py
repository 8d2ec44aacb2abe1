"""Games that end once both players agree on the result."""

import json

import pytest

import selfplay
from selfplay.matches.adjudication import Adjudication

TERMS = Adjudication(resign=2, draw=0.1, agreed_plies=3, draw_after=4)


@pytest.mark.parametrize(
    ("scores", "outcome"),
    [
        ([2, -3, 2], 1),
        ([0, 2, -2, 9], -1),
        ([2, -2], None),  # too few plies
        ([2, -1.9, 2], None),
        ([5, 5, 5], None),  # each side thinks that it is winning
        ([0, 0, 0], None),  # too early
        ([1, 0.1, -0.1, 0], 0),
        ([0, 0, 0.2, 0], None),
    ],
)
def test_both_players_must_agree_for_long_enough(scores, outcome):
    thoughts = [selfplay.Thought("", score, depth=1) for score in scores]
    assert TERMS.outcome(thoughts, [ply % 2 for ply in range(len(scores))]) == outcome


def test_neither_moves_without_a_search_nor_one_players_extra_turns_are_agreement():
    assert TERMS.outcome(4 * [selfplay.Thought("")], [0, 1, 0, 1]) is None
    assert TERMS.outcome(4 * [selfplay.Thought("", 9, depth=1)], [0, 0, 0, 0]) is None


@pytest.mark.slow
def test_resigning_shortens_the_same_games_and_keeps_their_winners(tmp_path):
    players, terms = ("pretrained@depth=4", "pretrained@depth=1"), {"games": 8, "workers": 1}
    selfplay.play_match(*players, **terms, record=tmp_path / "whole.pdn")
    match = selfplay.play_match(*players, **terms, record=tmp_path / "cut.pdn", resign=2, agreed_plies=4)
    games = zip(*(selfplay.read_records(tmp_path / name) for name in ("whole.pdn", "cut.pdn")), strict=True)
    shortened = 0
    for whole, cut in games:
        assert (cut.moves, cut.result) == (whole.moves[: len(cut.moves)], whole.result)
        assert (cut.tags.get("Termination") == "adjudication") == (len(cut.moves) < len(whole.moves))
        shortened += len(cut.moves) < len(whole.moves)
    assert match.adjudicated == shortened > 0


def test_a_journal_keeps_what_was_adjudicated_and_on_what_terms(command):
    arena = ("arena", "material", "material", "--games", "4", "--journal", "j.jsonl", "--json", "--draw-after", "0")
    first, again = (json.loads(command(*arena, "--draw", "9")[1]) for _ in range(2))
    assert first == again
    assert first["draws"] == first["adjudicated"] == 4
    assert "was begun with draw 9.0" in command(*arena, "--draw", "1")[2]


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"agreed_plies": 4}, "add --resign"),
        ({"resign": 0}, "above 0"),
        ({"resign": 1, "draw": 2}, "above 2"),
        ({"draw": -1}, "draw"),
    ],
)
def test_senseless_terms_are_refused(terms, cause):
    with pytest.raises(selfplay.SelfplayError, match=cause):
        selfplay.play_match("material", "material", **terms)
