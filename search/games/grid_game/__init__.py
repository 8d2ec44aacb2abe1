"""`GridGame` is the short way to write a game whose board is a grid of cells.

`board.py` holds the functions that its author can call. `rules.py` and `kernels.py` make a `Game` of the author's
rules, and `notation.py`, `symmetries.py` and this file add its text, its symmetries and its pictures.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache

from search.diagram import FIGURES, Cell, Diagram, Gesture
from search.games.grid_game.board import EMPTY, OTHER, OWN
from search.games.grid_game.shapes import LOOKS
from search.games.grid_game.symmetries import GridSymmetries
from search.position import Position, State
from search.rules import MOVE

__all__ = ["EMPTY", "OTHER", "OWN", "GridGame"]  # `cells_of` returns the first three


class GridGame(GridSymmetries):
    """The base class for a user's game on a grid of up to 16 by 16 cells.

    A subclass sets `name`, `start_text`, `status` and `moves`. The notation, the network's inputs and the diagram come
    with this class. The sides are X and O, and moves are written like `a2b3`, `c3` or `pass`, with a1 at the bottom
    left. `selfplay.kit` explains the board that the two functions see, and `docs/extending.md` the other attributes.

    Attributes:
        name: The game's name, in lower-case letters and digits.
        start_text: The starting position: the rows from the top as `X`, `O` and `.`, with `/` between rows, then a
            space and the side to move.
        status: A `@compiled` function `status(sizes, board)`. It returns `LOST`, `DRAWN` or `WON` for the side to move,
            or `ONGOING`, or `CHANCE` if chance makes the next move.
        moves: A `@compiled` function `moves(sizes, board, children)`. It calls `add_move` for each legal move, and
            returns how many there are. An unfinished position must have at least one move.
        final_score: An optional `@compiled` function `final_score(sizes, board)`. It returns the whole number of points
            by which the side to move leads at the end.
        board_shape: "squares", "chessboard", "hexagons", "points", "pits" or "pits and stores".
        goal_edges: Whether to draw the top and bottom edges in X's colour, and the others in O's.
        turns_round: Whether the board is rotated by 180 degrees for O, so that forward is up for both sides.
        piece_kinds: The name of each kind of piece, by its capital letter. A cell then holds 1 for the mover's piece of
            the first kind, 2 for the second, and so on, or the negative of that for the opponent's.
        max_count: If this is above 0, a cell holds a count up to this, such as of seeds, in place of a piece.
        extra_state: The largest value of each number that a position has besides its cells, by name. See `extras`.
        sides_differ: Whether the rules need `side_to_move`.
        has_extra_turns: Whether the rules call `extra_turn`.
        has_chance: Whether `status` can return `CHANCE`. See `add_named_move`.
        move_names: The names of the moves that `add_named_move` adds.
        can_repeat: Whether a position can occur again, in which case its third occurrence draws.
        repetition: "illegal" forbids a move that brings back an earlier board, and "loss" makes it lose. The default,
            "draw", leaves repetitions to `can_repeat`.
        parameters: Whole numbers that the rules can read with `parameter`.
        material_terms: For the player `material`, each term's `@compiled` function and its weight, by name. A term
            takes `sizes` and `board`, and returns a number that is higher if the side to move stands better.
        heuristic_terms: The same, for the player `heuristic`.
        symmetries: Permutations of the cells that leave the game unchanged. What each does to `extra_state` is worked
            out from random play. If this is not set, training finds the board's rotations and reflections in the same
            way, as `near_symmetries`. `()` means that there are none.
        max_moves: The most legal moves in any position. The default is 8 for each cell.
        max_plies: The most plies (moves by either side) in a game. The default is 1,000, or 200 with a `repetition`.
        rows: The number of rows, which is taken from `start_text`.
        columns: The number of columns, which is taken from `start_text`.

    Raises:
        SelfplayError: A required attribute is missing, or the board is too large.

    Example:
        The players mark empty cells, and whoever marks the first cell wins.

        >>> import selfplay
        >>> from selfplay.kit import EMPTY, LOST, NOWHERE, ONGOING, GridGame, add_move, cell_count, compiled
        >>> class Corner(GridGame):
        ...     name = "corner"
        ...     start_text = "../.. X"
        ...     @compiled
        ...     def status(sizes, board):
        ...         return ONGOING if board[0] == EMPTY else LOST
        ...     @compiled
        ...     def moves(sizes, board, children):
        ...         count = 0
        ...         for cell in range(cell_count(sizes)):
        ...             if board[cell] == EMPTY:
        ...                 add_move(sizes, board, children, count, NOWHERE, cell)
        ...                 count += 1
        ...         return count
        >>> game = selfplay.load_game(Corner())
        >>> sorted(game.start().moves())
        ['a1', 'a2', 'b1', 'b2']
    """

    goal_edges = False

    @property
    def board_squares(self) -> int:
        return self._cells

    def board_text(self, state: State, side: int) -> str:
        shape, marks = self._shape, [mark for row in self._rows_of(state, side) for mark in row]
        width, slant = len(str(self.max_count)), " " * (shape.name == "hexagons")
        rows = [[""] * len(shape.column_names) for _ in range(self.rows)]
        for number, cell in enumerate(shape.cells):
            rows[number // self.columns][cell.column] = marks[number]
        named = enumerate(zip([*shape.row_names, ""], [*rows, shape.column_names], strict=True))
        lines = (f"{slant * at}{name:>2} {' '.join(mark.rjust(width) for mark in row)}" for at, (name, row) in named)
        return "\n".join(map(str.rstrip, lines))

    def diagram(self, state: State, side: int) -> Diagram:
        shape, bottom = self._shape, 0 if self.turns_round and self.rows > 1 else None
        cells = list(map(self._filled, shape.cells, self._swept(state, side)))
        names = shape.row_names, shape.column_names
        return Diagram(LOOKS[shape.name], self.rows, len(names[1]), cells, *names, bottom, self.goal_edges)

    def _swept(self, state: State, side: int) -> list[int]:
        """Return the cells. At the end each row's seeds go to its store, if that is how the final score counts them."""
        cells = self.cells_of(state, side)
        if self._shape.has_stores and self.has_margin and Position(self, state, side).outcome is not None:
            upper, lower = sum(cells[: self.columns]), sum(cells[self.columns :])
            if abs(upper - lower) == abs(self.margin(state)):
                return [upper, *[0] * (len(cells) - 2), lower]
        return cells

    def _filled(self, cell: Cell, value: int) -> Cell:
        """Return a cell with its content. A piece that is named after a chess piece is drawn as one."""
        if self.max_count or value == EMPTY:
            return replace(cell, count=value if self.max_count else None)
        letter, name = [*self.piece_kinds.items(), ("", "")][abs(value) - 1]
        return replace(cell, owner=int(value < 0), letter=letter, figure=name if name in FIGURES else "")

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        """Return the clicks that make a move. A move whose click would begin another move gets a button."""
        return self._cached_gestures(state, side).get(move, [])

    @cached_property
    def _cached_gestures(self) -> Callable[[State, int], dict[str, list[Gesture]]]:
        return lru_cache(16)(self._all_gestures)

    def _all_gestures(self, state: State, side: int) -> dict[str, list[Gesture]]:
        codes = self.children(state)[:, MOVE].tolist()
        clicks = {self.spell(move, side): self.origin_and_target(move, side) for move in codes}
        beginnings = {(), *(each[:1] for each in clicks.values() if len(each) > 1)}
        return {move: [each] for move, each in clicks.items() if each not in beginnings}
