"""A thought is the result of a search, in the game's notation."""

from dataclasses import dataclass, field

import numpy as np

from search.position import Position


@dataclass(frozen=True)
class Thought:
    """A `Thought` is a player's chosen move, with what its search found out.

    Attributes:
        move: The move, in the game's notation. A player of your own needs to give only this.
        score: The position's value for the side to move, in the evaluator's units. A win in n plies scores 10,000 - n,
            and a loss scores the negative of that.
        line: The expected moves of both sides (the principal variation), starting with `move`.
        depth: The greatest depth that was searched completely, in plies. It is 0 for a move made without search.
        nodes: The number of positions that the search visited.

    Example:
        >>> import selfplay
        >>> game = selfplay.load_game("tictactoe")
        >>> thought = selfplay.load_player("heuristic", game, depth=2).think(game.parse("XX.OO...."))
        >>> thought.move, thought.score, thought.line
        ('2', 9999.0, ['2'])
    """

    move: str
    score: float = 0.0
    line: list[str] = field(default_factory=list)
    depth: int = 0
    nodes: int = 0

    @staticmethod
    def found_by(search: np.void, position: Position, depth: int) -> "Thought":
        """Return the best move that a compiled search's `SEARCH` struct holds, after it has completed `depth`."""
        line = search["lines"][0, : search["line_ends"][0]]
        return thought_from(position, line, search["score"], depth, search["nodes"])


def thought_from(position: Position, line: np.ndarray, score: float, depth: int, nodes: int) -> Thought:
    """Build a `Thought` from a compiled search's results, in which `line` holds move codes."""
    moves = position.game.spell_moves(position.state, position.side, line.tolist())
    return Thought(moves[0], float(score) + 0.0, moves, int(depth), int(nodes))  # adding 0.0 turns -0.0 into 0.0
