"""The inputs that Othello, Connect Four and backgammon derive, against the moves of the games themselves."""

import numpy as np
import pytest

import selfplay
from search.games.backgammon.board import BAR, board_of, state_of
from search.position import Position
from search.rules import LOST, MOVE


def derived(position):
    game = position.game
    return game.unpack_features(game.input_bits(np.array([position.state])), game.input_count)[0, game.feature_count :]


def targets(position, wanted=lambda after: True):
    """The squares on which the moves place a disc."""
    empty, found = position.features().sum(0) == 0, np.zeros(len(position.game.squares), bool)
    for after in filter(wanted, map(position.play, position.moves())):
        found |= empty & (after.features().sum(0) > 0)
    return found


def passed(position):
    return Position(position.game, position.state[::-1], 1 - position.side)


@pytest.mark.parametrize("name", ["othello", "othello-6x6"])
def test_othello_shows_both_sides_moves(random_positions, name):
    for position in random_positions(selfplay.load_game(name), 60):
        assert np.array_equal(derived(position).reshape(2, -1), [targets(position), targets(passed(position))])


@pytest.mark.parametrize("name", ["connect4", "connect4-9x6"])
def test_connect_four_shows_the_playable_cells_and_which_of_them_win(random_positions, name):
    def wins(position):
        return targets(position, lambda after: after.status == LOST)

    positions = random_positions(selfplay.load_game(name), 60)
    for position in positions:
        playable, own_later, other_later, own, other = derived(position).reshape(5, -1)
        assert np.array_equal([playable, own, other], [targets(position), wins(position), wins(passed(position))])
        assert not ((own_later | other_later) & (playable | position.features().any(0))).any()
    assert sum(derived(each).reshape(5, -1) for each in positions).any(1).all()


def numbers(position):
    flags = derived(position).reshape(-1, 16)
    assert (flags[:, :12].sum(1) == 1).all()
    assert (flags[:, 12:].sum(1) == 1).all()
    return (4 * flags[:, :12].argmax(1) + flags[:, 12:].argmax(1)).tolist()


def set_up(game, *sides):
    return Position(game, state_of([[men.get(place, 0) for place in range(BAR + 1)] for men in sides]), 0)


# The rolls of 36 that hit a lone man at each distance, as every book on the game lists them.
SHOTS = {1: 11, 2: 12, 3: 14, 4: 15, 5: 15, 6: 17, 7: 6, 8: 6, 9: 5, 10: 3, 11: 2, 12: 3, 13: 0, 15: 1, 16: 1, 20: 1}


def test_backgammon_counts_the_published_shots(backgammon):
    found = {gap: numbers(set_up(backgammon, {24: 1, 0: 14}, {1 + gap: 1, 0: 14})) for gap in SHOTS}
    assert {gap: each[0] for gap, each in found.items()} == SHOTS
    assert all(each[1] == min(SHOTS[gap] * (24 - gap) // 12, 47) for gap, each in found.items())


def test_backgammon_counts_the_rolls_that_have_a_hitting_play(backgammon, random_positions):
    def hitting_rolls(position):
        def can_hit(roll):
            plays = backgammon.children(position.play(roll).state)[:, MOVE].tolist()
            return any("*" in backgammon.spell(play, 0) for play in plays)

        return round(36 * sum(chance for roll, chance in position.chances().items() if can_hit(roll)))

    # The count ignores the rule that both dice must be played, and a third man on the bar.
    positions = [
        each for each in random_positions(backgammon, 100) if each.chances() and board_of(each.state)[0][BAR] < 3
    ]
    assert np.mean([numbers(each)[0] == hitting_rolls(each) for each in positions]) > 0.9


def test_backgammon_describes_both_sides_alike(backgammon):
    own, other = {24: 2, 13: 5, 8: 2, 7: 2, 6: 2, 4: 2}, {20: 1, 6: 14}  # 163 pips against 104
    ours, theirs = numbers(set_up(backgammon, own, other)), numbers(set_up(backgammon, other, own))
    assert (ours[:8], ours[8:16]) == (theirs[8:16], theirs[:8])
    assert ours[4:8] == [24, 23, 4 * 3, 4 * 2]  # its last man; 90 pips to pass; three points in a row; two at home
    assert (ours[16:], theirs[16:]) == ([0, 11], [47, 34])
