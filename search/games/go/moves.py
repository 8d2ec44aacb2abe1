"""The kernels of Go, which work on sets of cells.

A chain is a connected set of stones of one colour, and its liberties are the empty points beside it.
"""

from search.bits import wrapping_add
from search.compiler import compiled, loops_are_short
from search.games.cell_sets import (
    BOARD,
    NO_CELLS,
    Cells,
    beside,
    both,
    either,
    first_of,
    flood,
    is_empty,
    lowest_cell,
    only,
    part,
    size_of,
    steps,
    without,
)
from search.games.grid_game import history, layout
from search.games.grid_game.board import EMPTY, NOWHERE, ONGOING, OTHER, OWN, extras, row_count, side_to_move
from search.games.grid_game.kernels import board_of, cells_holding, list_move, list_placements, set_side, turn_board
from search.pointers import Bytes, Words, advance, as_words
from search.rules import DRAWN, LOST, NOISY_MOVES, WON

PASSES = 0  # the index of the extra state: the number of passes in a row
KOMI, KO = range(2)  # the private words: the komi in quarter points, and the `ko_point` + 1
_PASS = 0  # the code of the move


@compiled
def private_words(sizes: Words, state: Words) -> Words:
    return advance(state, sizes[layout.BOARD_WORDS])


@compiled
def ko_point(sizes: Words, state: Words) -> int:
    """Return the point on which the mover may not take back a single stone at once, or `NOWHERE`."""
    return private_words(sizes, state)[KO] - 1


@compiled
def points_of(sizes: Words, board: Bytes) -> tuple[Cells, Cells, Cells]:
    """Return the mover's stones, the opponent's, and the empty points."""
    own, other = cells_holding(sizes, board, OWN), cells_holding(sizes, board, OTHER)
    return own, other, without(part(row_count(sizes), BOARD), either(own, other))


@compiled
def area_lead(sizes: Words, board: Bytes) -> int:
    """Return the mover's area minus the opponent's. An area is a side's stones and the points only they border."""
    own, other, empty = points_of(sizes, board)  # a point that both sides reach cancels out
    return size_of(flood(row_count(sizes), own, empty)) - size_of(flood(row_count(sizes), other, empty))


@compiled
def _liberties(width: int, stones: Cells, empty: Cells) -> int:
    total = 0
    while not is_empty(stones):
        chain = flood(width, first_of(stones), stones)
        total, stones = total + size_of(both(beside(width, chain), empty)), without(stones, chain)
    return total


@compiled
def liberty_lead(sizes: Words, board: Bytes) -> int:
    """Return the liberties of the mover's chains minus those of the opponent's."""
    own, other, empty = points_of(sizes, board)
    return _liberties(row_count(sizes), own, empty) - _liberties(row_count(sizes), other, empty)


@compiled
def final_score(sizes: Words, board: Bytes) -> int:
    """Return the mover's lead in quarter points, with the komi given to White."""
    komi = private_words(sizes, as_words(board))[KOMI]
    return 4 * area_lead(sizes, board) + (komi if side_to_move(sizes, board) else -komi)


@compiled
def point_lead(sizes: Words, board: Bytes) -> float:
    """Return the mover's lead in area, with the komi."""
    return final_score(sizes, board) / 4


@compiled
def status(sizes: Words, board: Bytes) -> int:
    if extras(sizes, board)[PASSES] < 2:
        return ONGOING
    lead = final_score(sizes, board)
    return WON if lead > 0 else LOST if lead < 0 else DRAWN


@compiled
def in_atari(width: int, stones: Cells, empty: Cells) -> Cells:
    """Return those of one side's stones whose chains have one liberty."""
    one = two = found = NO_CELLS
    for has_liberty in steps(width, empty):
        one, two = either(one, has_liberty), either(two, both(one, has_liberty))
    left = without(stones, flood(width, both(stones, two), stones))  # most chains have a stone with two liberties
    while not is_empty(left):
        chain = flood(width, first_of(left), left)
        found = either(found, chain) if size_of(both(beside(width, chain), empty)) == 1 else found
        left = without(left, chain)
    return found


@compiled
def _captives(width: int, point: int, other: Cells, empty: Cells) -> Cells:
    """Return the opposing stones whose last liberty is this point."""
    free, found = beside(width, without(empty, only(point))), NO_CELLS
    left = without(both(beside(width, only(point)), other), free)
    while not is_empty(left):
        chain = flood(width, first_of(left), other)
        found, left = either(found, chain) if is_empty(both(chain, free)) else found, without(left, chain)
    return found


@compiled
def _hash_after(sizes: Words, state: Words, point: int, captives: Cells) -> int:
    hashes, plies = history.hashes_of(sizes, state)
    key = wrapping_add(hashes[plies], history.cell_hash(sizes, state, point, OWN))
    while not is_empty(captives):
        key = history.minus(key, history.cell_hash(sizes, state, lowest_cell(captives), OTHER))
        captives = without(captives, first_of(captives))
    return key


@compiled
def generate(sizes: Words, state: Words, children: Words, stage: int) -> int:
    """List the captures, the other moves that are not suicide, and a pass. No move may repeat a board."""
    if stage == NOISY_MOVES:
        return 0
    width, (own, other, empty) = row_count(sizes), points_of(sizes, board_of(sizes, state))
    left = captures = both(beside(width, in_atari(width, other, empty)), empty)
    breathing = either(empty, without(own, in_atari(width, own, empty)))
    others = without(both(beside(width, breathing), empty), captures)
    while not is_empty(left):
        point, left = lowest_cell(left), without(left, first_of(left))
        if history.is_repeat(sizes, state, _hash_after(sizes, state, point, _captives(width, point, other, empty))):
            captures = without(captures, only(point))
    hashes, plies = history.hashes_of(sizes, state)
    for ply in range(plies):
        point = history.added_cell(sizes, state, history.minus(hashes[ply], hashes[plies]), OWN)
        if point != NOWHERE:
            others = without(others, only(point))
    count = list_placements(sizes, children, list_placements(sizes, children, 0, captures), others)
    return list_move(sizes, children, count, _PASS)


@compiled
def make_move(sizes: Words, state: Words, move: int, after: Words) -> None:
    """Write the state after a move. The board is turned first, so the new stone is `OTHER` there."""
    loops_are_short()
    width, point, before, board = row_count(sizes), move - 1, board_of(sizes, state), board_of(sizes, after)
    hashes, plies = history.hashes_of(sizes, state)
    key, ko = hashes[plies], NOWHERE
    turn_board(sizes, state, after)
    set_side(sizes, state, after, True)
    extras(sizes, board)[PASSES] = extras(sizes, before)[PASSES] + 1 if move == _PASS else 0
    if move != _PASS:
        own, other, empty = points_of(sizes, before)
        captives, board[point] = _captives(width, point, other, empty), OTHER
        key = _hash_after(sizes, state, point, captives)
        if size_of(captives) == 1 and is_empty(both(beside(width, only(point)), either(own, empty))):
            ko = lowest_cell(captives)
        while not is_empty(captives):
            board[lowest_cell(captives)], captives = EMPTY, without(captives, first_of(captives))
    private_words(sizes, after)[KOMI], private_words(sizes, after)[KO] = private_words(sizes, state)[KOMI], ko + 1
    history.extend(sizes, state, after, key, False)
