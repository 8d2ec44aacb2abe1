"""Draws a backgammon board, and lets a person make a play one man at a time."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from search.diagram import Cell, Diagram, Gesture, Steps
from search.errors import IllegalMoveError, quoted
from search.games.backgammon.board import BAR, HOME, OFF, PLACES, POINTS, Board
from search.games.backgammon.notation import after_moving

Dice = tuple[int, ...]  # those that are still to be played

_HALF = POINTS // 2
_BAR_COLUMN, _TRAY_COLUMN = HOME, _HALF + 1
_TEXT_HEIGHT = 5  # a higher stack shows its count in place of its last man
_MARKS = "OX"


def cell_name(place: int, side: int) -> str:
    """Name one of a side's places. A point has the number that side 0 gives it."""
    return {OFF: f"off{side}", BAR: f"bar{side}"}.get(place) or str(BAR - place if side else place)


def pips(men: Sequence[int]) -> int:
    """Return how far one side's men still have to go."""
    return sum(place * count for place, count in enumerate(men))


def _row_and_column(point: int) -> tuple[int, int]:
    """Return where a point is drawn when its side's home board is at the bottom right."""
    along = point - _HALF - 1 if point > _HALF else _HALF - point
    return int(point <= _HALF), along + (along >= _BAR_COLUMN)


def diagram(board: Board, side: int, dice: Dice) -> Diagram:
    """Draw the board with side 0 at the bottom. The points have the numbers of whichever side is there."""
    first, second = board[::-1] if side else board
    cells = []
    for point in range(1, POINTS + 1):
        owner = 0 if first[point] else 1 if second[BAR - point] else None
        cell = Cell(str(point), *_row_and_column(point), owner, count=first[point] + second[BAR - point])
        cells.append(replace(cell, label=str(point), turned_label=str(BAR - point)))
    for owner, men in enumerate((first, second)):
        for place, row, column in ((BAR, owner, _BAR_COLUMN), (OFF, 1 - owner, _TRAY_COLUMN)):
            cells.append(Cell(cell_name(place, owner), row, column, owner if men[place] else None, count=men[place]))
    return Diagram("backgammon", 2, _TRAY_COLUMN + 1, cells, bottom_side=0, is_white_first=True, dice=dice)


def board_text(board: Board, side: int, dice: Dice, names: Sequence[str]) -> str:
    """Draw the board as text, with the mover's home board at the bottom right."""
    own, other = board

    def line(points: Sequence[int], mark: Callable[[int], str], edge: str) -> str:
        halves = ("".join(f"{mark(point):>2} " for point in half) for half in (points[:HOME], points[HOME:]))
        return f"{edge}{f'{edge} {edge}'.join(halves)}{edge}".rstrip()

    def man(height: int, point: int) -> str:
        count = own[point] + other[BAR - point]
        if count > _TEXT_HEIGHT == height:
            return str(count)
        return _MARKS[side if own[point] else 1 - side] if count >= height else "." if height == 1 else ""

    top, bottom, heights = range(_HALF + 1, BAR), range(_HALF, 0, -1), range(1, _TEXT_HEIGHT + 1)
    rim = f"+{'-' * 3 * HOME}+-+{'-' * 3 * HOME}+"
    lines = [line(top, str, " "), rim, *(line(top, functools.partial(man, height), "|") for height in heights)]
    lines += [f"|{'':{3 * HOME}}| |{' '.join(map(str, dice[:2])):^{3 * HOME}}|"]
    lines += [*(line(bottom, functools.partial(man, height), "|") for height in heights[::-1]), rim]
    for row, men, owner in ((2, other, 1 - side), (-2, own, side)):
        lines[row] += f"  {names[owner]} ({_MARKS[owner]}): {pips(men)} pips, {men[BAR]} on the bar, {men[OFF]} off"
    return "\n".join([*lines, line(bottom, str, " ")])


def steps(board: Board, side: int, dice: Dice, plays: Mapping[Board, str], made: Sequence[Gesture]) -> Steps:
    """Return the board after the steps that were `made`, and the steps that can follow.

    `plays` names the legal plays, by the boards that they leave. A step may take one man over several dice, provided
    that its route makes no difference.
    """

    @functools.cache
    def finishes(board: Board, dice: Dice) -> dict[str, Gesture]:
        """Return the plays that can be completed from here, each with its remaining steps."""
        further = {
            play: (cell_name(origin, side), cell_name(target, side), *rest)
            for origin, target, after, left in _single_steps(board, dice)
            for play, rest in finishes(after, left).items()
        }
        return ({plays[board]: ()} if board in plays else {}) | further

    def following(board: Board, dice: Dice) -> dict[Gesture, tuple[Board, Dice]]:
        found = dict[Gesture, tuple[Board, Dice]]()
        routes = [route for route in _single_steps(board, dice) if finishes(*route[2:])]
        while routes:
            ends = dict[Gesture, list[tuple[Board, Dice]]]()
            for origin, target, after, left in routes:
                ends.setdefault((cell_name(origin, side), cell_name(target, side)), []).append((after, left))
            # Of two dice that bear off the same man, the lower is used, since the higher can do no less afterwards.
            same = {clicks: max(each) for clicks, each in ends.items() if len({after for after, _ in each}) == 1}
            found = same | found
            routes = [
                (origin, *further[1:])
                for origin, target, after, left in routes
                for further in _single_steps(after, left)
                if further[0] == target and finishes(*further[2:])
            ]
        return found

    for clicks in made:
        if tuple(clicks) not in (options := following(board, dice)):
            raise IllegalMoveError(f"no man can go from {' to '.join(map(quoted, clicks))} here")
        board, dice = options[tuple(clicks)]
    ahead = {
        clicks: None if any(finishes(*each[2:]) for each in _single_steps(after, left)) else plays[after]
        for clicks, (after, left) in following(board, dice).items()
    }
    return Steps(diagram(board, side, dice), ahead, finishes(board, dice))


def _single_steps(board: Board, dice: Dice) -> Iterator[tuple[int, int, Board, Dice]]:
    """Yield each step by one die: its origin, its target, the board after it, and the dice left."""
    own, other = board
    origins = [BAR] if own[BAR] else [place for place in range(OFF + 1, PLACES) if own[place]]
    for die in set(dice):
        left = dice[: dice.index(die)] + dice[dice.index(die) + 1 :]
        for origin in origins:
            target, rearmost = max(origin - die, OFF), origins[-1]
            if other[BAR - target] < 2 if target != OFF else rearmost <= HOME and origin in (die, rearmost):
                yield origin, target, after_moving(board, [(origin, target)]), left
