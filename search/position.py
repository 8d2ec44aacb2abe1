"""`Position`, through which Python code reads and plays a game."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from search.errors import AmbiguousMoveError, IllegalMoveError, SelfplayError, quoted
from search.rules import (
    CHANCE,
    COUNT_BITS,
    DRAWN,
    FLAGS,
    HINT,
    IRREVERSIBLE,
    MOVE,
    NOISY,
    QUIET,
    REPETITIONS_TO_DRAW,
    STATE,
)
from search.support.svg import draw_svg

State = tuple[int, ...]
Value = TypeVar("Value")


class _OnDemand(Generic[Value]):
    """A `cached_property` without its lock, which may also stand behind a field that `play` leaves out."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        self._function, self.__doc__ = function, function.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: Any = None) -> Value:
        if instance is None and self._name in owner.__annotations__:
            raise AttributeError(self._name)  # or the dataclass would take this for a default
        return self if instance is None else vars(instance).setdefault(self._name, self._function(instance))  # type: ignore[return-value]


@dataclass(frozen=True, repr=False)
class Position:
    """An immutable game position, with the history that the draw rules need.

    Get one from `game.start()`, `game.parse(text)` or `position.play(move)`. Moves are strings in the game's notation,
    and `str(position)` gives text that `game.parse` reads. A notebook shows a position as a picture.

    Attributes:
        game: The `Game` that the position belongs to.
        state: The board as the game's kernels store it, seen by the side to move.
        side: The side to move: 0 for the side that moves first in a game, and 1 for the other.
        history: The earlier states since the last irreversible move, oldest first.
        moves_so_far: The moves that have been played since the start, or since the position that was read from text.
        ply: The number of plies since the start, in a game whose notation counts them. Otherwise None.
        ending_counts: The counts of the draw rules that run on through irreversible moves, as the game packs them.

    Example:
        >>> import selfplay
        >>> position = selfplay.load_game("tictactoe").parse("XX.OO....")
        >>> position.moves()
        ['2', '5', '6', '7', '8']
        >>> after = position.play("2")
        >>> print(after, after.side, after.outcome)  # O is to move, and has lost
        XXXOO.... 1 -1
    """

    game: Any  # a `search.game.Game`, which cannot be imported here because its module imports this one
    state: State = _OnDemand(lambda self: tuple(array("q", self._words)))  # type: ignore[assignment]
    side: int  # type: ignore[misc]
    history: tuple[State, ...] = ()
    moves_so_far: tuple[str, ...] = field(default=(), compare=False)
    ply: int | None = field(default=None, compare=False)
    ending_counts: int = 0

    def __post_init__(self) -> None:
        if len(self.state) != self.game.state_words or len(self.history) > self.game.max_idle_plies:
            raise SelfplayError(f"that is no state of {self.game.name}: get positions from start, parse and play")

    @_OnDemand
    def status(self) -> int:
        """The board's status, as listed in `search.rules`. It ignores draws that depend on the history."""
        return int(self.game.statuses(np.array([self.state], np.int64))[0])

    @property
    def repetitions(self) -> int:
        """The number of times that the position has occurred before with the same side to move."""
        # An extra turn is irreversible, so the sides alternate throughout the history.
        return self.history[-2::-2].count(self.state)

    @property
    def counts(self) -> int:
        """The draw counts, in the word that `search.rules` describes."""
        return len(self.history) | self.ending_counts << COUNT_BITS

    @property
    def limit_reached(self) -> int | None:
        """The limit on plies without progress that the game has reached, or None if it has reached none."""
        if self.ending_counts < 0:
            return -self.ending_counts
        return len(self.history) if len(self.history) >= self.game.max_idle_plies else None

    @_OnDemand
    def outcome(self) -> int | None:
        """The result for the side to move: 1 for a win, 0 for a draw, -1 for a loss, None if unfinished."""
        if self.status < QUIET:
            return self.status
        return DRAWN if self._is_drawn_by_rule() else None

    @property
    def payoff(self) -> int | None:
        """The number of points that the finished game pays the side to move, or None if unfinished.

        It equals `outcome`, except in a game where some wins are worth more than one point.
        """
        return self.game.payoff(self.state) if self.outcome else self.outcome

    def _is_drawn_by_rule(self) -> bool:
        if self.ending_counts < 0 or (idle := len(self.history)) >= self.game.max_idle_plies:
            return True
        return idle >= 2 * (REPETITIONS_TO_DRAW - 1) and self.repetitions + 1 >= REPETITIONS_TO_DRAW

    def moves(self) -> list[str]:
        """Return the legal moves, sorted. A finished game has none, unless its rules set `moves_outlast_game`."""
        return self._moves[:]

    def chances(self) -> dict[str, float] | None:
        """Return the probability of each of `moves`, such as the rolls, or None if chance does not move here."""
        if self.status != CHANCE:
            return None
        total = sum(child[HINT] for child in self._children.values())
        return {name: child[HINT] / total for name, child in self._children.items()}

    def roll(self, seed: int) -> str:
        """Draw the outcome of a chance position.

        Args:
            seed: A number from 0 to 2**63 - 1. The same seed always gives the same outcome.

        Returns:
            One of `moves`, each with its own probability.

        Raises:
            SelfplayError: Chance does not move here.
        """
        if self.status != CHANCE:
            raise SelfplayError(f"there is nothing to roll in {self}")
        return self.game.spell(self.game.drawn_outcome(self.state, seed), self.side)

    def noisy_moves(self) -> list[str]:
        """Return those of `moves` that a search follows beyond its depth limit, such as captures."""
        return [move for move, child in self._children.items() if child[FLAGS] & NOISY]

    def play(self, move: str, *, forgets: bool = False) -> "Position":
        """Make a move.

        Args:
            move: A legal move. It may be shortened where the game's notation allows.
            forgets: Whether to start every count of the draw rules afresh, and `moves_so_far` too.

        Returns:
            The position after the move. This position does not change.

        Raises:
            NotationError: The text is not a move in the game's notation.
            IllegalMoveError: The move is not legal here.
            AmbiguousMoveError: The shortened move fits more than one legal move.
        """
        game, side, history = self.game, self.side, self.history
        stepper, counts = game.steppers.own, len(history) | self.ending_counts << COUNT_BITS
        code = stepper.codes[side].get(move) if self._moves else None
        if code is None or (step := stepper.step(self._words, side, code, counts)) is None:
            move = game.spell(code := self.move_code(move), side)
            step = stepper.step(self._words, side, code, counts)
        words, side, flags, status, counts, moves = step

        # The constructor would take longer than all the rest.
        after = _new(Position)
        known = {
            "game": game,
            "side": side,
            "moves_so_far": () if forgets else self.moves_so_far + (move,),  # noqa: RUF005  (unpacking takes twice as long)
            "_words": words,
            "_moves": moves,
            "status": status,
            "outcome": status if status < QUIET else None,
        }
        _set_attributes(after, known)
        if self.ply is not None:
            known["ply"] = self.ply + 1
        if forgets or counts or not flags & IRREVERSIBLE:  # the state will soon be read
            known["state"] = stepper.unpack(words)
            if not forgets:
                known["history"] = () if flags & IRREVERSIBLE else history + (self.state,)  # noqa: RUF005
                known["ending_counts"] = counts
                if after._is_drawn_by_rule():
                    known["_moves"], known["outcome"] = [], status if status < QUIET else DRAWN
        return after

    def without_history(self) -> "Position":
        """Return the same board and side to move, with every count of the draw rules started afresh."""
        return replace(self, history=(), ending_counts=0)

    def played_on(self) -> "Position":
        """Return a position that goes on after a draw by rule or two passes in Go, or this one if unfinished."""
        return self if self.outcome is None else replace(self.without_history(), state=self.game.resumed(self.state))

    def reversible_line(self) -> tuple["Position", list[str]]:
        """Return the earliest known position since the last irreversible move, and the moves from there to here."""
        position, moves = self, list[str]()
        while position.history and any(position.history[-1]):  # an all-zero state stands for an unknown one
            ply = position.ply and position.ply - 1
            earlier = Position(self.game, position.history[-1], 1 - position.side, position.history[:-1], ply=ply)
            children = self.game.children(earlier.state).tolist()
            move = next(child[MOVE] for child in children if tuple(child[STATE:]) == position.state)
            position, moves = earlier, [self.game.spell(move, earlier.side), *moves]
        return position, moves

    def features(self) -> np.ndarray:
        """Return a network's inputs, as the side to move sees the board.

        The array has a row for each of `game.pieces` and a column for each of `game.squares`. It holds 1 where that
        kind of piece stands on that square, and 0 elsewhere.
        """
        return self.game.features(np.array([self.state], np.int64)).reshape(len(self.game.pieces), -1).astype(np.int64)

    def board_text(self) -> str:
        """Return the board as lines of text for a terminal."""
        return self.game.board_text(self.state, self.side)

    def move_code(self, move: str) -> int:
        """Return the integer by which the kernels identify a legal move, which is written as `play` takes it."""
        if move not in self._moves:
            meant = self.game.match_move(self.state, self.side, str(move), self.moves())
            if len(meant) > 1:
                raise AmbiguousMoveError(f"{quoted(move)} is ambiguous in {self}: write {' or '.join(meant)}")
            if not meant:
                choice = f"the legal moves are {', '.join(self._moves)}" if self._moves else "the game is over"
                raise IllegalMoveError(f"{quoted(move)} is illegal in {self}: {choice}")
            move = meant[0]
        return self._children[move][MOVE]

    @_OnDemand
    def _words(self) -> bytearray:
        return bytearray(array("q", self.state))

    @_OnDemand
    def _moves(self) -> list[str]:
        return [] if self._is_drawn_by_rule() else self.game.steppers.own.moves(self._words, self.side)

    @_OnDemand
    def _children(self) -> dict[str, list[int]]:
        """The move's code, its flags and its hint, for each of `moves`."""
        rows = self.game.children(self.state)[:, :STATE].tolist()
        named = {self.game.spell(child[MOVE], self.side): child for child in rows}
        return {name: named[name] for name in self._moves}

    def __str__(self) -> str:
        return self.game.write_position(self)

    def _repr_svg_(self) -> str:
        """Return the picture that a notebook shows."""
        return draw_svg(self.game.diagram(self.state, self.side))

    def __repr__(self) -> str:
        return f"<{self.game.name} position {self}>"


_new, _set_attributes = object.__new__, vars(Position)["__dict__"].__set__
