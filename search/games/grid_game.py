"""`GridGame` is the short way to write a game with one kind of piece on a rectangular board.

A board holds one 64-bit word for each cell, row by row from the top left, always from the point of view of the side to
move. The user writes two compiled functions, and `docs/extending.md` walks through an example.

    status(sizes, board)             returns LOST, DRAWN or WON for the side to move, or ONGOING
    moves(sizes, board, children)    calls `add_move` for each legal move, and returns how many there are
"""

import re
import string
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from search.bits import WORD_BITS
from search.compiler import Kernel, address_of, compiled
from search.diagram import Diagram, Gesture
from search.errors import NotationError, SelfplayError, quoted
from search.game import Game, Kernels
from search.games.grid import grid_squares
from search.pointers import Words, advance, caller
from search.position import Position, State
from search.rules import EXPAND, FLAGS, IRREVERSIBLE, QUIET, STATE, add_child, child_at, copy_words

ONGOING = QUIET  # every unfinished position is quiet, so these games have no quiescence search
EMPTY, OWN, OTHER = 0, 1, -1
NOWHERE = -1  # the origin of a newly placed piece, and both the origin and the target of a pass
_ROWS, _COLUMNS, _CELLS, _TURNS_ROUND, _CAN_REPEAT, _MOVES = range(6)  # indices into `sizes`
MAX_SIDE = 16

# A move is encoded as two digits in this base: its origin + 1, and its target + 1.
_MOVE_BASE = MAX_SIDE * MAX_SIDE + 1
_call_moves = caller(EXPAND)


@compiled
def row_count(sizes: Words) -> int:
    """Return the number of rows on the board. Only a `@compiled` function can call this.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.

    Returns:
        The number of rows.

    Example:
        The players stack pieces in one column, starting from the bottom row.

        >>> import selfplay
        >>> from selfplay.kit import EMPTY, LOST, NOWHERE, ONGOING, GridGame, add_move, compiled, row_count
        >>> class Stack(GridGame):
        ...     name, start_text = "stack", "././. X"
        ...     @compiled
        ...     def status(sizes, board):
        ...         return ONGOING if board[0] == EMPTY else LOST
        ...     @compiled
        ...     def moves(sizes, board, children):
        ...         row = row_count(sizes) - 1
        ...         while board[row] != EMPTY:
        ...             row -= 1
        ...         add_move(sizes, board, children, 0, NOWHERE, row)
        ...         return 1
        >>> print(Stack().start().play("a1"))
        ././X O
    """
    return sizes[_ROWS]


@compiled
def column_count(sizes: Words) -> int:
    """Return the number of columns on the board. Only a `@compiled` function can call this.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.

    Returns:
        The number of columns, which is also the distance in `board` between a cell and the cell above it.

    Example:
        Each side has one runner, which steps up one row at a time.

        >>> import selfplay
        >>> from selfplay.kit import LOST, ONGOING, OTHER, OWN, GridGame, add_move, column_count, compiled
        >>> class Sprint(GridGame):
        ...     name, start_text, turns_round = "sprint", "O./../.X X", True
        ...     @compiled
        ...     def status(sizes, board):
        ...         return LOST if board[4] == OTHER else ONGOING
        ...     @compiled
        ...     def moves(sizes, board, children):
        ...         runner = 5 if board[5] == OWN else 3
        ...         add_move(sizes, board, children, 0, runner, runner - column_count(sizes))
        ...         return 1
        >>> print(Sprint().start().play("b1b2"))
        O./.X/.. O
    """
    return sizes[_COLUMNS]


@compiled
def cell_count(sizes: Words) -> int:
    """Return the number of cells on the board. Only a `@compiled` function can call this.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.

    Returns:
        The number of rows times the number of columns. The valid indices of `board` run from 0 to one less than this.

    Example:
        The players fill the cells in order, and whoever fills the last cell wins.

        >>> import selfplay
        >>> from selfplay.kit import EMPTY, LOST, NOWHERE, ONGOING, GridGame, add_move, cell_count, compiled
        >>> class Queue(GridGame):
        ...     name, start_text = "queue", "XO/X. O"
        ...     @compiled
        ...     def status(sizes, board):
        ...         return ONGOING if board[cell_count(sizes) - 1] == EMPTY else LOST
        ...     @compiled
        ...     def moves(sizes, board, children):
        ...         cell = 0
        ...         while board[cell] != EMPTY:
        ...             cell += 1
        ...         add_move(sizes, board, children, 0, NOWHERE, cell)
        ...         return 1
        >>> Queue().start().play("b1").outcome == LOST
        True
    """
    return sizes[_CELLS]


@compiled
def add_move(sizes: Words, board: Words, children: Words, count: int, origin: int, target: int) -> Words:
    """Add a legal move that takes the mover's piece from `origin` to `target`, replacing whatever stands there.

    Call this from a game's `moves` function, once for each legal move. No two moves of a position may have both the
    same origin and the same target.

    Args:
        sizes: The first argument of `moves`.
        board: The board before the move. It is not changed.
        children: The buffer that `moves` was given for the successor positions.
        count: How many moves have been added so far for this position.
        origin: The cell that the piece leaves, or `NOWHERE` to place a new piece or to pass.
        target: The cell that the piece lands on, or `NOWHERE` to remove the piece or to pass.

    Returns:
        The board after the move, still from the mover's point of view. Write any other effect of the move into it,
        such as a capture on another cell.

    Example:
        X jumps from cell 0 to cell 2, and captures the piece in between.

        >>> import selfplay
        >>> from selfplay.kit import EMPTY, LOST, ONGOING, OWN, GridGame, add_move, compiled
        >>> class Jump(GridGame):
        ...     name, start_text = "jump", "XO. X"
        ...     @compiled
        ...     def status(sizes, board):
        ...         return ONGOING if board[0] == OWN else LOST
        ...     @compiled
        ...     def moves(sizes, board, children):
        ...         after = add_move(sizes, board, children, 0, 0, 2)
        ...         after[1] = EMPTY
        ...         return 1
        >>> print(Jump().start().play("a1c1"))
        ..X O
    """
    after = add_child(children, count, cell_count(sizes), (origin + 1) * _MOVE_BASE + target + 1, IRREVERSIBLE, 0)
    copy_words(board, after, cell_count(sizes))
    if origin != NOWHERE:
        after[origin] = EMPTY
    if target != NOWHERE:
        after[target] = OWN
    return after


@compiled
def _expand(sizes: Words, board: Words, children: Words) -> int:
    """Call the user's `moves`, and convert each new board to the point of view of the side that moves next."""
    count, cells = _call_moves(sizes[_MOVES], (sizes, board, children)), cell_count(sizes)
    for index in range(count):
        child = child_at(children, index, cells)
        after, pieces_added = advance(child, STATE), 0
        for cell in range(cells):
            after[cell] = -after[cell]
            pieces_added += abs(after[cell]) - abs(board[cell])
        for cell in range(cells // 2 if sizes[_TURNS_ROUND] else 0):
            after[cell], after[cells - 1 - cell] = after[cells - 1 - cell], after[cell]
        # A move that leaves the number of pieces unchanged counts as reversible.
        if sizes[_CAN_REPEAT] and not pieces_added:
            child[FLAGS] = 0
    return count


@compiled
def _features(sizes: Words, board: Words, bits: Words) -> None:
    for word in range(-(-2 * cell_count(sizes) // WORD_BITS)):
        bits[word] = 0
    for cell in range(cell_count(sizes)):
        feature = cell + cell_count(sizes) * (board[cell] == OTHER)
        bits[feature // WORD_BITS] |= (board[cell] != EMPTY) << feature % WORD_BITS


class GridGame(Game):
    """This is the base class for a user's game with one kind of piece on a rectangular board.

    A subclass sets `name`, `start_text`, `status` and `moves`. The notation, the network's inputs and the diagram come
    with this class. The sides are X and O, and moves are written like `a2b3`, `c3` or `pass`, with a1 at the bottom
    left. `selfplay.kit` explains the board that the two functions see.

    Attributes:
        name: The game's name, in lower-case letters and digits. It must differ from every built-in game's.
        start_text: The starting position: the rows from the top as `X`, `O` and `.`, with `/` between rows, then a
            space and the side to move. A board has at most 16 rows and 16 columns.
        status: A `@compiled` function `status(sizes, board)`. It returns `LOST`, `DRAWN` or `WON` for the side to move,
            or `ONGOING`.
        moves: A `@compiled` function `moves(sizes, board, children)`. It calls `add_move` for each legal move, and
            returns how many there are. An unfinished position must have at least one move.
        turns_round: Whether the board is rotated by 180 degrees for O, so that forward is up for both sides. The
            default is False.
        can_repeat: Whether a position can occur again, in which case its third occurrence draws. The default is False.
        max_moves: The most legal moves in any position. The default is 8 for each cell.
        max_plies: The most plies (moves by either side) in a game. The default is 1,000.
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

    status: ClassVar[Kernel]
    moves: ClassVar[Kernel]
    turns_round = False

    sides = ("X", "O")
    pieces = ("own piece", "opposing piece")
    max_plies = 1_000

    def __init__(self) -> None:
        if missing := [name for name in ("name", "start_text", "status", "moves") if not hasattr(self, name)]:
            raise SelfplayError(f"{type(self).__name__} must also set {', '.join(missing)}")
        rows = self.start_text.split()[0].split("/")
        self.rows, self.columns = len(rows), len(rows[0])
        if max(self.rows, self.columns) > MAX_SIDE:
            raise SelfplayError(f"a board has at most {MAX_SIDE} rows and {MAX_SIDE} columns")
        self.squares, self.state_words = grid_squares(self.columns, self.rows), self.rows * self.columns
        self.turned_squares = range(self.state_words)[::-1] if self.turns_round else None
        self.max_moves = getattr(self, "max_moves", 8 * self.state_words)
        self.kernels = Kernels(type(self).status, _expand, _features)
        self._names = [f"{string.ascii_lowercase[column]}{self.rows - row}" for row, column in self.squares]

    @cached_property
    def sizes(self) -> tuple[int, ...]:  # type: ignore[override]
        """These numbers reach every compiled function as `sizes`. The last is the address of the user's `moves`."""
        moves = address_of(type(self).moves, EXPAND)
        return self.rows, self.columns, self.state_words, self.turns_round, self.can_repeat, moves

    def read_position(self, text: str) -> Position:
        if not re.fullmatch(rf"([XO.]{{{self.columns}}}/?){{{self.rows}}}\s+[XO]", marks := text.strip().upper()):
            raise NotationError(
                f"{quoted(text)} is not a position of {self.name}: write {self.rows} rows of {self.columns} marks "
                "(X, O or .) with / between them, then a space and the side to move"
            )
        cells = [EMPTY if mark == "." else OWN if mark == marks[-1] else OTHER for mark in re.findall("[XO.]", marks)]
        side = "XO".index(marks[-1])
        return Position(self, tuple(cells[:-1][:: self._direction(side)]), side)

    def write_position(self, position: Position) -> str:
        state, side = position.state, position.side
        letters = {EMPTY: ".", OWN: "XO"[side], OTHER: "OX"[side]}
        marks = "".join(letters[cell] for cell in state[:: self._direction(side)])
        return f"{'/'.join(re.findall('.' * self.columns, marks))} {letters[OWN]}"

    def write_move(self, move: int, side: int) -> str:
        names = ["", *self._names[:: self._direction(side)]]
        return "".join(names[place] for place in divmod(move, _MOVE_BASE)) or "pass"

    def board_text(self, state: State, side: int) -> str:
        rows = str(Position(self, state, side)).split()[0].split("/")
        lines = [f"{self.rows - index:2} {' '.join(row)}" for index, row in enumerate(rows)]
        return "\n".join([*lines, f"   {' '.join(string.ascii_lowercase[: self.columns])}"])

    def diagram(self, state: State, side: int) -> Diagram:
        plain = super().diagram(state[:: self._direction(side)], side)
        cells = [replace(cell, name=name, label="") for cell, name in zip(plain.cells, self._names, strict=True)]
        names = [str(self.rows - row) for row in range(self.rows)], string.ascii_lowercase[: self.columns]
        return Diagram("felt", self.rows, self.columns, cells, *names, 0 if self.turns_round else None)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        return [] if move == "pass" else [tuple(re.findall("[a-z][0-9]+", move))]

    def _direction(self, side: int) -> int:
        """Return the slice step that converts between the order of the cells in text and in this side's board."""
        return -1 if side and self.turns_round else 1
