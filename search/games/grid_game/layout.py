"""Lays out the words of a `GridGame`: its `sizes`, its states and its moves' codes.

A state has these parts, of which a game has only those that it needs:

    the board, in bytes: the cells, row by row from the top left, as the side to move sees them; then the author's
        extra state; then the side to move; then zeros to the end of the word
    the private words of a built-in game
    the history, in words: the number of plies played, whether the last move repeated a board, a digest of the rest,
        and a hash of the board at each ply
"""

MAX_SIDE = 16
DIRECTIONS = 8  # the table of neighbours has this many entries for each cell

# The indices of `sizes`. Those that end in _AT give the place of a part, or 0 if the game lacks it.
ROWS, COLUMNS, CELLS, EXTRAS, BOARD_WORDS, STATE_WORDS = range(6)
KINDS, MAX_COUNT, CAN_REPEAT, FORBIDS_REPEATS, MAX_PLIES = range(6, 11)
SQUARES, FEATURE_WORDS = range(11, 13)  # the squares are the network's: the cells, and then those for other state
STATUS, MOVES, FINAL_SCORE, GENERATE, MAKE_MOVE = range(13, 18)  # the addresses of functions
SIDE_AT, HISTORY_AT = range(18, 20)  # places in a state, the first counted in bytes and the second in words
# These tables end `sizes`. SIGNS_AT has a mask for each word of the board, of the bytes that change sign with the turn,
# and SWAPS_AT has the pairs of cells that change places.
TURNED_AT, SIGNS_AT, SWAPS_AT, NEIGHBOURS_AT, EXTRA_LIMITS_AT, TERMS_AT, PARAMETERS_AT = range(20, 27)
SWAP_COUNT, PARAMETER_COUNT = range(27, 29)
HEADER_WORDS = 29

PLIES, HAS_REPEATED, DIGEST, HASHES = range(4)  # places in the history

# A move's code has three digits in this base: the kind of piece chosen, the origin + 1, and the target + 1.
MOVE_BASE = MAX_SIDE * MAX_SIDE + 1
NAMED = MOVE_BASE**3  # a named move's code is this plus its place in `move_names`
