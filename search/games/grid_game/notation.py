"""The part of `GridGame` that reads and writes positions and moves.

A position is the board's rows, the side to move, any extra state, and any moves that would repeat an earlier board:

    .X./XO./... O 0 !c2
"""

import re
from collections.abc import Sequence
from functools import cached_property

from search.bits import WORD_BITS, signed
from search.errors import NotationError, SelfplayError, quoted
from search.games.grid_game import layout
from search.games.grid_game.board import EMPTY
from search.games.grid_game.rules import GridRules
from search.position import Position, State
from search.rules import MOVE, STATE

_PASS = "pass"
_POSITION = re.compile(
    r"(?P<board>.+?)\s+(?P<side>[XO])(?P<extras>(\s+[0-9]{1,3})*)(?P<repeats>(\s*![a-z0-9]+)*)", re.I | re.S
)


class GridNotation(GridRules):
    """`GridGame` documents this notation."""

    def position_of(self, cells: Sequence[int], side: int, extras: Sequence[int] = ()) -> Position:
        """Build a position without a history. `cells` is the board as side 0 sees it, with its own pieces positive."""
        numbers = [*self._flipped(cells, side), *(extras or [0] * len(self.extra_state)), side]
        board = self._packed(numbers if self._side_at else numbers[:-1])
        return Position(self, (*board, *self._private_words, *[0] * self.history_words), side)

    def _with_history(self, position: Position, hashes: Sequence[int]) -> Position:
        """Return a position with the hashes of these boards as its history. The last is that of its own board."""
        words = (*position.state[: self._history_at], len(hashes) - 1, 0, hash(tuple(hashes)), *hashes)
        return Position(self, (*words, *[0] * (self.state_words - len(words))), position.side)

    def _hashes_of(self, state: State) -> State:
        return state[self._history_at + layout.HASHES :][: state[self._history_at + layout.PLIES] + 1]

    @cached_property
    def cell_names(self) -> list[str]:
        """The names of the cells, in the order in which side 0 numbers them."""
        return [cell.name for cell in self._shape.cells]

    def cells_of(self, state: State, side: int) -> list[int]:
        """Return the board as side 0 sees it, with its own pieces positive."""
        return self._flipped(self.numbers_of(state)[: self._cells], side)

    def _flipped(self, cells: Sequence[int], side: int) -> list[int]:
        return [-cell if side and not self.max_count else cell for cell in self._as_seen_by(side, cells)]

    @cached_property
    def _marks(self) -> dict[int, str]:
        """Maps each value that a cell can have to its text."""
        if self.max_count:
            return {count: str(count) for count in range(self.max_count + 1)}
        pairs = [(letter, letter.lower()) for letter in self.piece_kinds] or [("X", "O")]
        marks = {sign * kind: pair[sign < 0] for kind, pair in enumerate(pairs, start=1) for sign in (1, -1)}
        return {EMPTY: "."} | marks

    def read_position(self, text: str) -> Position:
        refusal, parts = f"{quoted(text)} is not a position of {self.name}", _POSITION.fullmatch(text.strip())
        if not parts or (cells := self._read_board(parts["board"])) is None:
            pieces = f"marks ({', '.join(self._marks.values())})"
            marks = f"counts up to {self.max_count}, with commas," if self.max_count else pieces
            raise NotationError(
                f"{refusal}: write {self.rows} rows of {self.columns} {marks} with / between them, then a space and "
                "the side to move, X or O"
            )
        extras, limits = list(map(int, parts["extras"].split())), self.extra_state.values()
        if extras and (len(extras) != len(limits) or any(map(int.__gt__, extras, limits))):
            wanted = ", ".join(f"{name} (0 to {limit})" for name, limit in self.extra_state.items()) or "nothing"
            raise NotationError(f"{refusal}: the side to move is followed by {wanted}")
        position = self.position_of(cells, "XO".index(parts["side"].upper()), extras)
        if repeats := parts["repeats"].lower().replace("!", " ").split():
            hashes = self._hashes_after(position) if self.holds_history else {}
            if wrong := [move for move in repeats if move not in hashes]:
                raise NotationError(f"{refusal}: {quoted(wrong[0])} is not a move that could repeat a board")
            earlier = [hashes[move] for move in sorted(set(repeats))]
            return self._with_history(position, [*earlier[: self.max_plies - 1], 0])
        return position

    def _read_board(self, text: str) -> list[int] | None:
        """Return the cells' values, or None if the text is not a board of this game."""
        values = {mark: value for value, mark in self._marks.items()}
        rows = [re.findall(r"[^\s,]+" if self.max_count else r"\S", row) for row in text.strip("/").split("/")]
        cells = [mark if self.piece_kinds else mark.upper() for row in rows for mark in row]
        if len(cells) != self._cells or any(len(row) % self.columns for row in rows) or not values.keys() >= set(cells):
            return None
        return [values[mark] for mark in cells]

    def write_position(self, position: Position) -> str:
        extras = self.numbers_of(position.state)[self._cells :][: len(self.extra_state)]
        rows = (("," if self.max_count else "").join(row) for row in self._rows_of(position.state, position.side))
        repeats = (f"!{move}" for move in self._repeating_moves(position))
        return " ".join(["/".join(rows), "XO"[position.side], *map(str, extras), *repeats])

    def _rows_of(self, state: State, side: int) -> list[list[str]]:
        """Return the text of each cell, row by row."""
        marks, cells = self._marks, self.cells_of(state, side)
        if wrong := [value for value in self.numbers_of(state)[: self._cells] if value not in marks]:
            raise SelfplayError(
                f"a move put {wrong[0]} in a cell, but the values of cells run from {min(marks)} to {max(marks)}: "
                "see piece_kinds and max_count"
            )
        return [[marks[cell] for cell in cells[at : at + self.columns]] for at in range(0, len(cells), self.columns)]

    def _repeating_moves(self, position: Position) -> list[str]:
        """Return the moves that would bring back a board from the position's history."""
        if not self.holds_history or position.outcome is not None:
            return []
        hashes = self._hashes_of(position.state)
        differences = {signed((earlier - hashes[-1]) % 2**WORD_BITS) for earlier in hashes}
        without_history = self._with_history(position, [0])
        return sorted(move for move, key in self._hashes_after(without_history).items() if key in differences)

    def _hashes_after(self, position: Position) -> dict[str, int]:
        """Return the board's hash after each move that changes it, in a position that has no history."""
        at, children = STATE + self._history_at + layout.HASHES + 1, self.children(position.state)
        return {self.spell(move, position.side): key for move, key in children[:, [MOVE, at]].tolist() if key}

    def write_move(self, move: int, side: int) -> str:
        if move >= layout.NAMED:
            if move - layout.NAMED >= len(self.move_names):
                raise SelfplayError(f"a move has the name number {move - layout.NAMED}, which move_names lacks")
            return self.move_names[move - layout.NAMED]
        kind = move // layout.MOVE_BASE**2
        return "".join(self.origin_and_target(move, side)) + ["", *self.piece_kinds][kind].lower() or _PASS

    def origin_and_target(self, move: int, side: int) -> tuple[str, ...]:
        """Return the names of a move's origin and target, as far as it has them."""
        if move >= layout.NAMED:
            return ()
        names = self._as_seen_by(side, self.cell_names)
        return tuple(names[place - 1] for place in divmod(move % layout.MOVE_BASE**2, layout.MOVE_BASE) if place)
