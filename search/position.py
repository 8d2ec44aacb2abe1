"""A position for Python code: unchangeable, in the game's own notation, with the history that draws need."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from search.errors import AmbiguousMoveError, IllegalMoveError, SelfplayError, quoted
from search.rules import DRAWN, FLAGS, IRREVERSIBLE, MOVE, NOISY, QUIET, REPETITIONS_TO_DRAW, STATE, side_after
from search.support.svg import draw_svg

State = tuple[int, ...]


@dataclass(frozen=True, repr=False)
class Position:
    """Get one from `game.start()`, `game.parse(text)` or `position.play(move)`."""

    game: Any  # a `search.game.Game`; that module is built on this one
    state: State
    side: int  # to move: 0 for whoever moves first in a game, else 1
    history: tuple[State, ...] = ()  # the earlier states since the last irreversible move
    moves_so_far: str | None = field(default=None, compare=False)  # in games that write a position as its moves
    ply: int | None = field(default=None, compare=False)  # since the start, in games whose positions count them

    def __post_init__(self) -> None:
        if len(self.state) != self.game.state_words or len(self.history) > self.game.max_idle_plies:
            raise SelfplayError(f"that is no state of {self.game.name}: get positions from start, parse and play")

    @cached_property
    def status(self) -> int:
        """What the board alone says: one of the statuses in `search.rules`."""
        return int(self.game.statuses(np.array([self.state], np.int64))[0])

    @property
    def repetitions(self) -> int:
        """How often this position has stood before, with the same side to move."""
        # An extra turn is irreversible, so the sides alternate throughout the history.
        return self.history[-2::-2].count(self.state)

    @property
    def outcome(self) -> int | None:
        """None while the game goes on; else 1, 0 or -1 for the side to move."""
        if self.status < QUIET:
            return self.status
        return DRAWN if self._is_drawn_by_rule else None

    @property
    def payoff(self) -> int | None:
        """The points that the finished game pays the side to move; None while it goes on.

        This equals `outcome`, except in a game where some wins are worth more than one point.
        """
        return self.game.payoff(self.state) if self.outcome else self.outcome

    @property
    def _is_drawn_by_rule(self) -> bool:
        return self.repetitions + 1 >= REPETITIONS_TO_DRAW or len(self.history) >= self.game.max_idle_plies

    def moves(self) -> list[str]:
        """The legal moves; none once the game is over, unless the game's `moves_outlast_game`."""
        return list(self._children)

    def noisy_moves(self) -> list[str]:
        """Those legal moves, such as captures, that a search follows beyond its depth."""
        return [move for move, child in self._children.items() if child[FLAGS] & NOISY]

    def play(self, move: str) -> "Position":
        """The position after a move, which may be shortened where the game's notation allows."""
        child = self._child(move)
        history = () if child[FLAGS] & IRREVERSIBLE else (*self.history, self.state)
        so_far = None if self.moves_so_far is None else self.moves_so_far + self.game.write_move(child[MOVE], self.side)
        ply = None if self.ply is None else self.ply + 1
        return Position(self.game, tuple(child[STATE:]), side_after(self.side, child[FLAGS]), history, so_far, ply)

    def played_on(self) -> "Position":
        """The same board with the draw rules started afresh, if they have ended the game."""
        return self if self.outcome is None else replace(self, history=())

    def reversible_line(self) -> tuple["Position", list[str]]:
        """The earliest known position since the last irreversible move, and the moves from it to this one."""
        position, moves = self, list[str]()
        while position.history and any(position.history[-1]):  # an empty board stands in for one that is not known
            ply = position.ply and position.ply - 1
            earlier = Position(self.game, position.history[-1], 1 - position.side, position.history[:-1], ply=ply)
            children = self.game.children(earlier.state).tolist()
            move = next(child[MOVE] for child in children if tuple(child[STATE:]) == position.state)
            position, moves = earlier, [self.game.spell(move, earlier.side), *moves]
        return position, moves

    def features(self) -> np.ndarray:
        """As the mover sees the board: a row for each of the game's `pieces`, with a 1 for each square that has one."""
        return self.game.features(np.array([self.state], np.int64)).reshape(len(self.game.pieces), -1).astype(np.int64)

    def board_text(self) -> str:
        return self.game.board_text(self.state, self.side)

    def move_code(self, move: str) -> int:
        """A legal move as compiled code identifies it."""
        return self._child(move)[MOVE]

    def _child(self, move: str) -> list[int]:
        if move in self._children:
            return self._children[move]
        meant = self.game.match_move(self.state, self.side, str(move), self.moves())
        if len(meant) > 1:
            raise AmbiguousMoveError(f"{quoted(move)} is ambiguous in {self}: write {' or '.join(meant)}")
        if not meant:
            choice = f"the legal moves are {', '.join(self.moves())}" if self.moves() else "the game is over"
            raise IllegalMoveError(f"{quoted(move)} is illegal in {self}: {choice}")
        return self._children[meant[0]]

    @cached_property
    def _children(self) -> dict[str, list[int]]:
        rows = [] if self._is_drawn_by_rule else self.game.children(self.state).tolist()
        named = {self.game.spell(child[MOVE], self.side): child for child in rows}
        return {name: named[name] for name in sorted(named, key=_numbers_by_value)}

    def __str__(self) -> str:
        return self.game.write_position(self)

    def _repr_svg_(self) -> str:
        """A notebook shows this."""
        return draw_svg(self.game.diagram(self.state, self.side))

    def __repr__(self) -> str:
        return f"<{self.game.name} position {self}>"


def _numbers_by_value(move: str) -> list[str | int]:
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", move)]
