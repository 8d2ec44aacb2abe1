"""Backgammon's rules and notation, against published counts and GNU Backgammon."""

import itertools
import random
import re
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pytest

import selfplay
from search.games.backgammon.board import BAR, board_of, state_of
from search.games.backgammon.moves import steps_in
from search.games.backgammon.notation import position_id
from search.rules import MOVE
from selfplay.players.protocols.gnubg_client import gnubg_command

OPENING_PLAYS = {"21": 15, "31": 16, "41": 14, "51": 8, "61": 10, "32": 17, "42": 18, "52": 8, "62": 14}
OPENING_PLAYS |= {"43": 17, "53": 9, "63": 14, "54": 9, "64": 14, "65": 7}


def position_with(game, own, other, dice=""):
    """Each side is given as its men on each of its own points, and has borne off the rest."""
    board = [[men.get(place, 0) for place in range(BAR + 1)] for men in (own, other)]
    return game.parse(f"{position_id(board)} {dice}")


def scattered(game, rng):
    """A random position with dice. Crowded home boards and men on the bar are made common."""
    sides, taken = [], set()
    for _ in range(2):
        places = [p for p in range(1, rng.choice([4, 7, 9, 25, 26])) if p == BAR or BAR - p not in taken] or [BAR]
        places = rng.sample(places, rng.randint(1, min(len(places), 9)))
        men = [rng.choice(places) for _ in range(rng.choice([1, 2, 5, 15, 15, 15]))]
        sides.append({place: men.count(place) for place in men})
        taken = set(men)
    return position_with(game, *rng.sample(sides, 2), f"{rng.randint(1, 6)}{rng.randint(1, 6)}")


def test_the_opening_rolls_have_their_published_numbers_of_plays(backgammon):
    start = backgammon.start()
    assert str(start) == "4HPwATDgc/ABMA"
    assert {roll: len(start.play(roll).moves()) for roll in start.moves()} == OPENING_PLAYS
    assert set(start.chances().values()) == {1 / 15}
    later = start.play("13").play("8/5 6/5")
    assert (str(later), later.side, len(later.chances())) == ("sGfwATDgc/ABMA", 1, 21)
    assert (later.chances()["66"], later.chances()["65"], later.play("65").chances()) == (1 / 36, 1 / 18, None)


@pytest.mark.parametrize(
    ("own", "other", "dice", "plays"),
    [
        ({24: 1, 1: 14}, {12: 2}, "65", ["24/18"]),  # either die can be played, but not both: the higher must be
        ({24: 1, 1: 14}, {7: 2, 12: 2}, "65", ["24/19"]),
        ({24: 1, 8: 1, 1: 13}, {7: 2, 12: 2}, "65", ["24/19 8/2"]),  # 8/3 would leave the 6 unplayable
        ({25: 2, 6: 13}, {3: 2}, "31", ["bar/24"]),
        ({25: 1, 6: 14}, {6: 2}, "66", ["pass"]),
        ({5: 1, 3: 1}, {1: 2}, "64", ["5/1 3/off", "5/off 3/off"]),
        ({7: 1, 2: 1}, {1: 2}, "61", ["7/1 2/1", "7/off"]),  # no man is borne off until all are home
        ({13: 1, 1: 14}, {15: 1, 1: 2}, "31", ["13/9", "13/10*/9"]),
        ({8: 2, 1: 13}, {20: 1, 23: 2}, "33", ["8/5*(2)"]),
    ],
)
def test_the_rules_on_using_the_dice(backgammon, own, other, dice, plays):
    assert position_with(backgammon, own, other, dice).moves() == plays


@pytest.mark.parametrize(("loser", "points"), [({6: 14}, 1), ({18: 15}, 2), ({19: 1, 6: 14}, 3), ({25: 1, 6: 14}, 3)])
def test_gammons_and_backgammons(backgammon, loser, points):
    end = position_with(backgammon, {1: 1}, loser, "21").play("1/off")
    assert (end.outcome, end.payoff) == (-1, -points)


@pytest.mark.parametrize("text", ["8/5 6/5", "6/5 8/5", "8/5, 6/5", "8-5 6-5", " 8 / 5  6 / 5 "])
def test_a_play_may_be_written_in_any_order(backgammon, text):
    assert str(backgammon.parse("4HPwATDgc/ABMA 13").play(text)) == "sGfwATDgc/ABMA"


def test_a_hit_on_the_way_may_be_left_out_only_if_it_is_unavoidable(backgammon):
    def bar_after(other, text):
        return board_of(position_with(backgammon, {13: 1, 1: 14}, other, "31").play(text).state)[0][BAR]

    assert [bar_after({15: 1}, text) for text in ("13/9", "13/12/9", "13/10 10/9", "13/10*/9")] == [0, 0, 1, 1]
    assert bar_after({15: 1, 13: 2}, "13/9") == 1
    with pytest.raises(selfplay.AmbiguousMoveError):
        bar_after({15: 1, 13: 1}, "13/9")


@pytest.mark.parametrize(
    ("text", "cause"),
    [("4HPwATDgc/ABM", "14 characters"), ("4HPwATDgc/ABMA 71", "14 characters"), ("//////////////", "more than 15")],
)
def test_a_bad_position_is_refused_with_its_cause(backgammon, text, cause):
    with pytest.raises(selfplay.NotationError, match=cause):
        backgammon.parse(text)


def test_a_bad_move_is_malformed_or_illegal(backgammon):
    with pytest.raises(selfplay.NotationError, match="both sides have men on point 6"):
        position_with(backgammon, {6: 1}, {19: 1})
    for position, text in itertools.product([backgammon.start(), backgammon.start().play("31")], ["", "5/8", "e2e4"]):
        with pytest.raises(selfplay.NotationError, match="is not a"):
            position.play(text)
    with pytest.raises(selfplay.IllegalMoveError):
        backgammon.start().play("31").play("8/5")


def test_the_inputs_count_the_men_and_material_counts_the_pips(backgammon):
    rng, material = random.Random(0), backgammon.hand_weighted["material"].evaluator(pip=1)
    for position in (scattered(backgammon, rng) for _ in range(100)):
        own, other = board = board_of(position.state)
        assert state_of(board, position.state[-1]) == position.state
        assert position.features().tolist() == [[int(n > high) for n in men] for men in board for high in range(15)]
        assert material(position) == sum(place * (other[place] - own[place]) for place in range(BAR + 1))


def test_step_by_step_a_person_can_make_every_legal_play_and_no_other(backgammon):
    def plays_after(position, made, seen):
        steps = backgammon.steps(position.state, 0, made)
        if (key := (tuple(steps.diagram.cells), steps.diagram.dice)) in seen:
            return set()
        seen.add(key)
        assert steps.following or position.moves() == ["pass"]
        further = (plays_after(position, [*made, path], seen) for path, play in steps.following.items() if not play)
        return set(filter(None, steps.following.values())).union(*further)

    rng = random.Random(1)
    for position in (scattered(backgammon, rng) for _ in range(150)):
        if len(position.moves()) < 25:
            assert plays_after(position, [], set()) == set(position.moves()) - {"pass"}, position


def test_the_pictures_show_every_man(backgammon):
    position = backgammon.parse("4HPwATDgc/ABMA 44")
    picture = ElementTree.fromstring(position._repr_svg_())
    assert sum(int(each.get("data-count", 0)) for each in picture.iter()) == 30
    assert len(picture.findall("{*}g[@class='die']")) == 4
    assert [position.board_text().count(f" {mark} ") for mark in "OX"] == [15, 15]


@pytest.mark.parametrize("name", ["hypergammon-1", "hypergammon-2", pytest.param("backgammon", marks=pytest.mark.slow)])
def test_the_games_keep_the_contract(name):
    assert selfplay.find_faults(name, games=8) == []


@pytest.mark.slow
def test_the_legal_plays_of_10_000_positions_are_gnu_backgammons(backgammon, installed, random_positions, tmp_path):
    rng = random.Random(0)
    played = [each for each in random_positions(backgammon, 4_500) if not each.chances()][:2_000]
    positions = played + [scattered(backgammon, rng) for _ in range(10_000 - len(played))]
    commands = ["set player 0 human", "set output rawboard on", "set evaluation chequerplay evaluation plies 0"]
    commands += ["set evaluation chequerplay evaluation cubeful off", "new game"]
    installed("gnubg", "gnubg")
    gnubg, jobs = gnubg_command(), []
    for part in range(10):  # it sleeps for most of the time, so several run at once
        asked = (str(each).split() for each in positions[part::10])
        script = [f"set board {board}\nset dice {' '.join(dice)}\nhint 4000\nshow prompt" for board, dice in asked]
        (tmp_path / f"{part}.in").write_text("\n".join([*commands, *script, ""]))
        with (tmp_path / f"{part}.in").open() as typed, (tmp_path / f"{part}.out").open("w") as printed:
            jobs.append(subprocess.Popen(gnubg, stdin=typed, stdout=printed, stderr=subprocess.STDOUT))
    for part, job in enumerate(jobs):
        job.wait()
        answers = (tmp_path / f"{part}.out").read_text().split("The prompt is set")[:-1]
        for position, answer in zip(positions[part::10], answers, strict=True):
            theirs = re.findall(r"Cubeless 0-ply +(.+?) +Eq", answer) or ["pass"]
            assert sorted(map(position.move_code, theirs)) == sorted(map(position.move_code, position.moves())), (
                position
            )


def plain_name(code):
    """Write a play as in `24/13`, `8/5(2) 6/3*(2)` or `bar/22*/18`. A man's stop on the way is named if it hits."""
    steps, paths = steps_in(code), []
    for origin, target, _ in steps:
        if arrived := next((path for path in paths if path[-1] == origin), None):
            arrived.append(target)
        else:
            paths.append([origin, target])
    hits = {target for _, target, is_hit in steps if is_hit}
    stops = hits - {path[-1] for path in paths}
    named = Counter((path[0], *(place for place in path[1:-1] if place in stops), path[-1]) for path in paths)
    words = []
    for places, count in sorted(named.items(), reverse=True):
        parts = (
            {BAR: "bar", 0: "off"}.get(place, str(place)) + "*" * (place in hits and place != places[0])
            for place in places
        )
        words.append("/".join(parts) + (f"({count})" if count > 1 else ""))
        hits -= set(places[1:])
    return " ".join(words) or "pass"


@pytest.mark.parametrize("name", ["backgammon", "hypergammon"])
def test_compiled_names_are_the_plain_ones(name):
    game, rng = selfplay.load_game(name), random.Random(0)
    for _ in range(12):
        position = game.start()
        while position.outcome is None:
            if not position.chances():
                assert sorted(position.moves()) == sorted(
                    map(plain_name, game.children(position.state)[:, MOVE].tolist())
                )
            position = position.play(rng.choice(position.moves()))
