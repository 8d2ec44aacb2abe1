"""This module reads and writes the messages of Fabien Letouzey's Hub protocol, version 2.

It follows the dialect that pydraughts uses for English checkers. A position is the side to move, followed by a letter
for each square. Hub was designed for games in which White moves first, so it calls the first side W and rotates the
board: the letters run from square 32 down to square 1. Moves keep the usual square numbers. A capture is written as
its start and end squares, followed by the squares of the captured pieces in any order.
"""

import itertools
import re
from collections.abc import Mapping

from search.errors import IllegalMoveError, NotationError, quoted
from search.evaluator import MAX_EVALUATION, WIN
from search.game import Game
from search.position import Position

_SIDES = "WB"
_WON, _PER_PLY = 100.0, 0.01  # A win in n plies scores 100 - n / 100.
_WIN_THRESHOLD = 90.0  # A score above this means a forced win.
_ARGUMENT = re.compile(r'([^\s=]+)(?:=(?:"([^"]*)"?|(\S*)))?')


def parse_line(line: str) -> tuple[str, dict[str, str]]:
    """Split a line into its command and its arguments. An argument without a value maps to the empty string."""
    command, *rest = line.split(None, 1) or [""]
    return command, {name: in_quotes or bare for name, in_quotes, bare in _ARGUMENT.findall("".join(rest))}


def write_line(command: str, arguments: Mapping[str, object] | None = None) -> str:
    """Format a command and its arguments as one line."""

    def written(value: object) -> str:
        # Quotes and equals signs are replaced because clients split the line on them.
        text = " ".join(str(value).replace('"', "'").replace("=", ":").split())
        return text if text and " " not in text else f'"{text}"'

    return " ".join([command, *(f"{name}={written(value)}" for name, value in (arguments or {}).items())])


def read_position(game: Game, text: str, moves: str) -> Position:
    """Return the position reached by playing the space-separated `moves` from the Hub position `text`."""
    if not re.fullmatch("[WB][wbWBe]{32}", text):
        raise NotationError(f"{quoted(text)} is not a checkers position: write W or B, and 32 of w, b, W, B and e")

    def squares(man: str) -> str:
        letters = enumerate(reversed(text[1:]), start=1)
        return ",".join(
            f"K{square}" if letter.isupper() else str(square) for square, letter in letters if letter.lower() == man
        )

    position = game.parse(f"{'BW'[_SIDES.index(text[0])]}:W{squares('b')}:B{squares('w')}")
    for move in moves.split():
        position = position.played_on()  # The client decides when a game is drawn.
        position = position.play(read_move(position, move))
    return position.played_on()


def write_position(position: Position) -> dict[str, str]:
    """Return the arguments of `pos`: the position after the last irreversible move, and the moves since then."""
    start, moves = position.reversible_line()
    cells = reversed(position.game.diagram(start.state, start.side).cells)
    letters = ("e" if c.owner is None else _SIDES[c.owner] if c.is_crowned else _SIDES[c.owner].lower() for c in cells)
    return {"pos": _SIDES[start.side] + "".join(letters)} | ({"moves": " ".join(moves)} if moves else {})


def read_move(position: Position, text: str) -> str:
    """Convert a Hub move to a legal move in this project's notation, or raise `IllegalMoveError`.

    A capture may also be given as its full path or as its start and end alone, as some engines write it.
    """
    numbers = (
        [int(number) for number in re.findall("[0-9]{1,2}", text)] if re.fullmatch(r"\d\d?([-x]\d\d?)+", text) else []
    )
    for move in position.moves():
        if _hub_squares(move) == [*numbers[:2], *sorted(numbers[2:])]:
            return move
    if numbers and len(matches := position.game.match_move(position.state, position.side, text, position.moves())) == 1:
        return matches[0]
    raise IllegalMoveError(f"{quoted(text)} is illegal in {position}")


def write_move(move: str) -> str:
    """Convert a move from this project's notation to Hub's."""
    return ("x" if "x" in move else "-").join(map(str, _hub_squares(move)))


def read_score(text: str) -> float:
    """Convert a Hub score to the search's scale. A score that is unreadable or out of range becomes 0."""
    try:
        score = float(text)
    except ValueError:
        return 0.0
    if not abs(score) <= _WON:
        return 0.0
    return (
        score
        if abs(score) <= _WIN_THRESHOLD
        else (WIN - round((_WON - abs(score)) / _PER_PLY)) * (1 if score > 0 else -1)
    )


def write_score(score: float) -> str:
    """Convert a score from the search's scale to Hub's."""
    if abs(score) <= MAX_EVALUATION:
        return f"{max(-_WIN_THRESHOLD, min(score, _WIN_THRESHOLD)):z.2f}"
    return f"{(_WON - (WIN - abs(score)) * _PER_PLY) * (1 if score > 0 else -1):.2f}"


def _hub_squares(move: str) -> list[int]:
    """Return a legal move's start and end squares, followed by the captured squares in increasing order."""
    path = [int(square) for square in re.split("[-x]", move)]
    # The captured square's number is the mean of the jump's two ends, rounded up if the jump starts on an even row and
    # down otherwise.
    taken = ((start + end + ((start - 1) // 4 % 2 == 0)) // 2 for start, end in itertools.pairwise(path))
    return [path[0], path[-1], *(sorted(taken) if "x" in move else ())]
