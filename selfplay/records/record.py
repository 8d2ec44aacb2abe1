"""A game as it is written down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from search.position import Position

UNFINISHED = "*"
RESULT_TEXTS = {1: "1-0", 0: "1/2-1/2", -1: "0-1", None: UNFINISHED}


@dataclass(frozen=True)
class Record:
    start: Position
    moves: Sequence[str] = ()
    result: int | None = None  # 1, 0 or -1 for the side that moves first in a whole game; None if there is none
    tags: Mapping[str, str] = field(default_factory=dict)
    comments: Mapping[int, str] = field(default_factory=dict)  # by the number of plies that come before
    marks: Mapping[int, str] = field(default_factory=dict)  # such as ?, keyed alike; written, but not read

    def positions(self) -> list[Position]:
        """The start, and the position after each move. People may play on where a draw could have been claimed."""
        positions = [self.start]
        for move in self.moves:
            positions[-1] = positions[-1].played_on()
            positions.append(positions[-1].play(move))
        return positions


def result_in(position: Position) -> int | None:
    """The position's outcome as a record gives it."""
    return None if position.outcome is None else position.outcome * (-1) ** position.side


def write_ending(position: Position) -> str:
    """How a finished game ended, in a sentence."""
    game = position.game
    if position.outcome:
        margin = f" by {abs(game.margin(position.state))}" if game.has_margin else ""
        return f"{game.sides[position.side if position.outcome > 0 else 1 - position.side]} wins{margin}."
    if position.played_on().outcome is not None:
        return "A draw."
    is_idle = len(position.history) >= game.max_idle_plies
    return f"A draw: {game.max_idle_plies} plies without progress." if is_idle else "A draw by repetition."
