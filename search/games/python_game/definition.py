"""`PythonGame`, the class that a game in ordinary Python extends."""

import io
import marshal
import pickle
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping
from typing import Any


class PythonGame(ABC):
    """A game for two players, written in ordinary Python. Subclass this, and pass it wherever a game goes.

    A state is any hashable value that holds all that the rules need, including whose turn it is. A move is anything
    that prints, and `str(move)` is its name. No method may change a state, or depend on anything but its arguments.

    Attributes:
        name: The name by which checkpoints and records refer to the game. By default it is that of the class.
        sides: The names of the side that moves first, and of the other.
        rules_text: A line that tells a person the rules.
        shape: The rows and columns of a board that is kept as a flat sequence. A square one needs none.
        max_plies: The number of plies after which an unfinished game is drawn, up to 2,000.
        max_moves: The most moves in any position, up to 4,096. By default it is four times the most in random games.
        has_extra_turns: Set this if a side can move twice in a row, but so seldom that random games do not show it.

    Example:
        >>> import selfplay
        >>> class Matchsticks(selfplay.PythonGame):
        ...     def start(self):
        ...         return 10, 0  # the sticks that are left, and whose turn it is
        ...     def moves(self, state):
        ...         return range(1, min(state[0], 3) + 1)
        ...     def play(self, state, move):
        ...         return state[0] - move, 1 - state[1]
        ...     def mover(self, state):
        ...         return state[1]
        ...     def result(self, state):
        ...         return None if state[0] else (-1, 1)[state[1]]  # whoever took the last stick has won
        >>> selfplay.solve_position(selfplay.load_game(Matchsticks()).start()).best_moves
        ['2']
    """

    name = ""
    sides = ("First", "Second")
    rules_text = ""
    shape: tuple[int, ...] = ()
    max_plies = 400
    max_moves = 0
    has_extra_turns = False

    @abstractmethod
    def start(self) -> Any:
        """Return the state in which a game begins."""

    @abstractmethod
    def moves(self, state: Any) -> Iterable[Any]:
        """Return the legal moves of an unfinished state. There must be at least one, so add a pass if need be."""

    @abstractmethod
    def play(self, state: Any, move: Any) -> Any:
        """Return the state after a move."""

    @abstractmethod
    def mover(self, state: Any) -> Hashable:
        """Return who is to move in an unfinished state, such as 0 or 1. A side may move twice in a row."""

    @abstractmethod
    def result(self, state: Any) -> float | None:
        """Return None while the game goes on. Then return 1 if the side that moved first has won, 0 or -1."""

    def features(self, state: Any) -> Any:
        """Return what a network sees: numbers or symbols, in nested sequences or an array. The default is the state."""
        return state

    def chances(self, state: Any) -> Mapping[Any, float] | None:
        """Return each outcome's probability if chance moves here, and otherwise None. `play` gets the outcome."""
        return None

    def text(self, state: Any) -> str | None:
        """Return the board as a terminal should show it. By default it is drawn from the features."""
        return None

    def identity(self, state: Any) -> bytes:
        """Return bytes that only equal states share, and that are the same in every process."""
        try:
            return marshal.dumps(state, 2)  # later versions record which items are the same object
        except ValueError:
            pickler = pickle.Pickler(written := io.BytesIO())
            pickler.fast = True  # as does pickle without this
            pickler.dump(state)
            return written.getvalue()
