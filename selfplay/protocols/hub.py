"""The words of Fabien Letouzey's Hub protocol, version 2, as pydraughts speaks it for English checkers.

A position is the side to move and a letter for each square. Hub was made for games in which White moves first, so
the first mover is W there, and the board is turned round: the letters run from square 32 down to square 1.
Moves keep the usual numbers. A capture is its two ends and then the squares of the pieces taken, in any order.
"""

import itertools
import re
from collections.abc import Mapping

from search.errors import IllegalMoveError, NotationError, quoted
from search.evaluator import MAX_EVALUATION, WIN
from search.game import Game
from search.position import Position

_SIDES = "WB"
_WON, _PER_PLY = 100.0, 0.01  # a win in n plies scores 100 - n / 100
_LEAST_WIN = 90.0
_ARGUMENT = re.compile(r'([^\s=]+)(?:=(?:"([^"]*)"?|(\S*)))?')


def parse_line(line: str) -> tuple[str, dict[str, str]]:
    """The command and its arguments. A flag's value is empty."""
    command, *rest = line.split(None, 1) or [""]
    return command, {name: in_quotes or bare for name, in_quotes, bare in _ARGUMENT.findall("".join(rest))}


def write_line(command: str, arguments: Mapping[str, object] | None = None) -> str:
    def written(value: object) -> str:
        text = " ".join(str(value).replace('"', "'").replace("=", ":").split())  # clients split on every = sign
        return text if text and " " not in text else f'"{text}"'

    return " ".join([command, *(f"{name}={written(value)}" for name, value in (arguments or {}).items())])


def read_position(game: Game, text: str, moves: str) -> Position:
    if not re.fullmatch("[WB][wbWBe]{32}", text):
        raise NotationError(f"{quoted(text)} is not a checkers position: write W or B, and 32 of w, b, W, B and e")

    def squares(man: str) -> str:
        letters = enumerate(reversed(text[1:]), start=1)
        return ",".join(
            f"K{square}" if letter.isupper() else str(square) for square, letter in letters if letter.lower() == man
        )

    position = game.parse(f"{'BW'[_SIDES.index(text[0])]}:W{squares('b')}:B{squares('w')}")
    for move in moves.split():
        position = position.played_on()  # the client is the judge of draws
        position = position.play(read_move(position, move))
    return position.played_on()


def write_position(position: Position) -> dict[str, str]:
    """The arguments of `pos`: the position after the last irreversible move, and the moves since."""
    start, moves = position.reversible_line()
    cells = reversed(position.game.diagram(start.state, start.side).cells)
    letters = ("e" if c.owner is None else _SIDES[c.owner] if c.is_crowned else _SIDES[c.owner].lower() for c in cells)
    return {"pos": _SIDES[start.side] + "".join(letters)} | ({"moves": " ".join(moves)} if moves else {})


def read_move(position: Position, text: str) -> str:
    """A capture may also be written by its path or by its ends alone, as some engines do."""
    numbers = (
        [int(number) for number in re.findall("[0-9]{1,2}", text)] if re.fullmatch(r"\d\d?([-x]\d\d?)+", text) else []
    )
    for move in position.moves():
        if _numbers(move) == [*numbers[:2], *sorted(numbers[2:])]:
            return move
    if numbers and len(meant := position.game.match_move(position.state, position.side, text, position.moves())) == 1:
        return meant[0]
    raise IllegalMoveError(f"{quoted(text)} is illegal in {position}")


def write_move(move: str) -> str:
    return ("x" if "x" in move else "-").join(map(str, _numbers(move)))


def read_score(text: str) -> float:
    try:
        score = float(text)
    except ValueError:
        return 0.0
    if not abs(score) <= _WON:
        return 0.0
    return (
        score if abs(score) <= _LEAST_WIN else (WIN - round((_WON - abs(score)) / _PER_PLY)) * (1 if score > 0 else -1)
    )


def write_score(score: float) -> str:
    if abs(score) <= MAX_EVALUATION:
        return f"{max(-_LEAST_WIN, min(score, _LEAST_WIN)):z.2f}"
    return f"{(_WON - (WIN - abs(score)) * _PER_PLY) * (1 if score > 0 else -1):.2f}"


def _numbers(move: str) -> list[int]:
    """A legal move's ends, and the squares that it captures on, in order of number."""
    path = [int(square) for square in re.split("[-x]", move)]
    # Midway between a jump's ends, rounded up from an even row and down from an odd one.
    taken = ((start + end + ((start - 1) // 4 % 2 == 0)) // 2 for start, end in itertools.pairwise(path))
    return [path[0], path[-1], *(sorted(taken) if "x" in move else ())]
