"""Compiled functions for the rules of a `GridGame`. `selfplay.kit` offers them to a game's author."""

import numba

from search.compiler import compiled, loops_are_short
from search.games.grid_game import layout
from search.pointers import Words, as_words, byte_window, holds_bytes, stack_zeros, window
from search.rules import EXTRA_TURN, FLAGS, HINT, IRREVERSIBLE, MAX_MOVES, MOVE, QUIET, add_child, child_at, copy_words

ONGOING = QUIET  # every unfinished position is quiet, so these games have no quiescence search
EMPTY, OWN, OTHER = 0, 1, -1
NOWHERE = -1  # the origin of a newly placed piece, and both the origin and the target of a pass


@compiled
def row_count(sizes: Words) -> int:
    """Return the number of rows on the board. Only a `@compiled` function can call this.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.

    Returns:
        The number of rows.

    Example:
        >>> from selfplay.kit import compiled, row_count
        >>> @compiled
        ... def is_last_row(sizes, row):
        ...     return row == row_count(sizes) - 1
    """
    return sizes[layout.ROWS]


@compiled
def column_count(sizes: Words) -> int:
    """Return the number of columns on the board. Only a `@compiled` function can call this.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.

    Returns:
        The number of columns, which is also the distance in `board` between a cell and the cell above it.

    Example:
        >>> from selfplay.kit import column_count, compiled
        >>> @compiled
        ... def cell_above(sizes, cell):
        ...     return cell - column_count(sizes)
    """
    return sizes[layout.COLUMNS]


@compiled
def cell_count(sizes: Words) -> int:
    """Return the number of cells on the board. Only a `@compiled` function can call this.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.

    Returns:
        The number of rows times the number of columns. The valid indices of `board` run from 0 to one less than this.

    Example:
        >>> from selfplay.kit import cell_count, compiled
        >>> @compiled
        ... def in_last_cell(sizes, board):
        ...     return board[cell_count(sizes) - 1]
    """
    return sizes[layout.CELLS]


@compiled
def neighbour(sizes: Words, cell: int, direction: int) -> int:
    """Return the cell that lies next to this one.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.
        cell: The number of a cell.
        direction: From 0 to 5 on hexagons. On other boards, 0 to 3 are up, right, down and left, and 4 to 7 are the
            diagonals. Both count clockwise.

    Returns:
        The number of the neighbouring cell, or `NOWHERE` past the edge of the board.

    Example:
        >>> from selfplay.kit import NOWHERE, compiled, neighbour
        >>> @compiled
        ... def is_on_right_edge(sizes, cell):
        ...     return neighbour(sizes, cell, 1) == NOWHERE
    """
    table = window(sizes, sizes[layout.NEIGHBOURS_AT], layout.DIRECTIONS * cell_count(sizes))
    return window(table, direction * cell_count(sizes), cell_count(sizes) * (0 <= direction < layout.DIRECTIONS))[cell]


@compiled
def side_to_move(sizes: Words, board: Words) -> int:
    """Say whose turn it is. The game's class must set `sides_differ`.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.
        board: The board.

    Returns:
        0 for the first of the game's `sides`, and 1 for the second.

    Example:
        >>> from selfplay.kit import compiled, side_to_move
        >>> @compiled
        ... def handicap(sizes, board):
        ...     return 3 if side_to_move(sizes, board) == 1 else -3
    """
    return window(board, sizes[layout.SIDE_AT], sizes[layout.SIDE_AT] > 0)[0]


@compiled
def extras(sizes: Words, board: Words) -> Words:
    """Return the numbers that the game's `extra_state` declares.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.
        board: The board, or the one that `add_move` returned, whose numbers you may change.

    Returns:
        An array of the numbers, in the order in which they were declared.

    Example:
        With `extra_state = {"passes": 2}`, a pass counts itself like this.

        >>> from selfplay.kit import NOWHERE, add_move, compiled, extras
        >>> @compiled
        ... def add_pass(sizes, board, children, count):
        ...     after = add_move(sizes, board, children, count, NOWHERE, NOWHERE)
        ...     extras(sizes, after)[0] += 1
    """
    return window(board, cell_count(sizes), sizes[layout.EXTRAS])


@compiled
def parameter(sizes: Words, index: int) -> int:
    """Return one of the game's `parameters`. They let one set of functions serve several variants of a game.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.
        index: The place of the number in `parameters`.

    Returns:
        The number.

    Example:
        >>> from selfplay.kit import compiled, parameter
        >>> @compiled
        ... def is_long_enough(sizes, line_length):
        ...     return line_length >= parameter(sizes, 0)
    """
    return window(sizes, sizes[layout.PARAMETERS_AT], sizes[layout.PARAMETER_COUNT])[index]


@numba.njit(inline="always")  # the array lies in the caller's stack frame, so Numba itself must inline this
def zeros(count: int) -> Words:
    """Return an array of integers to work in. Compiled functions cannot make lists or NumPy arrays.

    Args:
        count: The length of the array, at most 2,048.

    Returns:
        The array, filled with zeros. You can pass it to a helper, but not return it. A call in a loop gives the same
            array each time.

    Example:
        >>> from selfplay.kit import compiled, zeros
        >>> @compiled
        ... def tally(board, wanted):
        ...     counts = zeros(3)
        ...     for cell in range(4):
        ...         counts[board[cell] + 1] += 1
        ...     return counts[wanted + 1]
    """
    return stack_zeros(count)


@compiled
def _copy_board(source: Words, target: Words, words: int) -> None:
    loops_are_short()
    for word in range(words):
        target[word] = source[word]


@compiled
def add_move(sizes: Words, board: Words, children: Words, count: int, origin: int, target: int, kind: int = 0) -> Words:
    """Add a legal move that takes the mover's piece from `origin` to `target`, replacing whatever stands there.

    Call this from a game's `moves` function, once for each legal move. No two moves of a position may have the same
    origin, target and kind. Where cells hold counts, all of the origin's are added to the target's.

    Args:
        sizes: The first argument of `moves`.
        board: The board before the move. It is not changed.
        children: The buffer that `moves` was given for the successor positions.
        count: How many moves have been added so far for this position.
        origin: The cell that the piece leaves, or `NOWHERE` to place a new piece or to pass.
        target: The cell that the piece lands on, or `NOWHERE` to remove the piece or to pass.
        kind: The number of the kind of piece that the move puts on `target`, where the mover has a choice, as in a
            promotion. Its letter ends the move's name. By default a piece keeps its kind, and a new one is of kind 1.

    Returns:
        The board after the move, still from the mover's point of view. Write any other effect of the move into it,
        such as a capture on another cell.

    Example:
        A piece jumps two cells to the right, and captures the piece in between.

        >>> from selfplay.kit import EMPTY, add_move, compiled
        >>> @compiled
        ... def add_jump(sizes, board, children, count, origin):
        ...     after = add_move(sizes, board, children, count, origin, origin + 2)
        ...     after[origin + 1] = EMPTY
    """
    cells, code = cell_count(sizes), (kind * layout.MOVE_BASE + origin + 1) * layout.MOVE_BASE + target + 1
    whole = add_child(children, count, sizes[layout.STATE_WORDS], code, IRREVERSIBLE, 1)  # 1 is an outcome's weight
    words, copied = sizes[layout.BOARD_WORDS], cells + sizes[layout.EXTRAS]
    if holds_bytes(board):
        _copy_board(as_words(board), as_words(whole), words)
    else:  # the author has worked out a board in `zeros`
        whole[words - 1] = 0
        copy_words(window(board, 0, copied), byte_window(whole, copied), copied)
    after, moved = byte_window(whole, cells), OWN
    if origin != NOWHERE:
        moved, after[origin] = board[origin] if sizes[layout.KINDS] != 1 else OWN, EMPTY
    if target != NOWHERE:
        after[target] = after[target] + moved if sizes[layout.MAX_COUNT] else kind if kind else moved
    return after


@compiled
def add_named_move(sizes: Words, board: Words, children: Words, count: int, name: int, weight: int = 1) -> Words:
    """Add a move that takes no piece anywhere, such as a decision to roll, or one of the outcomes of a roll.

    Where `status` returns `CHANCE`, the moves are the outcomes, and chance picks one of them. The game's class must
    then set `has_chance`. The turn passes after an outcome as it does after any move, unless you call `extra_turn`.

    Args:
        sizes: The first argument of `moves`.
        board: The board before the move. It is not changed.
        children: The buffer that `moves` was given for the successor positions.
        count: How many moves have been added so far for this position.
        name: The place of the move's name in the game's `move_names`.
        weight: For an outcome, how likely it is compared with the others, from 1 to 10,000.

    Returns:
        The board after the move, still from the mover's point of view. Write the move's effects into it.

    Example:
        With `move_names = ("heads", "tails")`, a coin that shows heads three times in four fills the first cell.

        >>> from selfplay.kit import OTHER, OWN, add_named_move, compiled
        >>> @compiled
        ... def toss(sizes, board, children):
        ...     add_named_move(sizes, board, children, 0, 0, 3)[0] = OWN
        ...     add_named_move(sizes, board, children, 1, 1)[0] = OTHER
        ...     return 2
    """
    after = add_move(sizes, board, children, count, NOWHERE, NOWHERE)
    child = child_at(children, min(count, MAX_MOVES), sizes[layout.STATE_WORDS])
    child[MOVE], child[HINT] = layout.NAMED + name, weight
    return after


@compiled
def extra_turn(sizes: Words, children: Words, count: int) -> None:
    """Let the same side move again after a move. The game's class must set `has_extra_turns`.

    Args:
        sizes: The first argument of the game's `status` or `moves` function.
        children: The buffer that `moves` was given.
        count: The `count` with which `add_move` has added that move.

    Returns:
        Nothing.

    Example:
        >>> from selfplay.kit import NOWHERE, add_move, compiled, extra_turn
        >>> @compiled
        ... def add_free_piece(sizes, board, children, count, cell):
        ...     add_move(sizes, board, children, count, NOWHERE, cell)
        ...     extra_turn(sizes, children, count)
    """
    child_at(children, min(count, MAX_MOVES), sizes[layout.STATE_WORDS])[FLAGS] |= EXTRA_TURN
