"""What the compiled search reads and writes, as NumPy records. Fields named `*_at` are addresses."""

from dataclasses import fields

import numba
import numpy as np

from search.engine.limits import Refinements
from search.evaluator import EVALUATOR
from search.game_parts.endgames import TABLES
from search.rules import MAX_IDLE_PLIES, RULES

MAX_PLY = 128  # the deepest that a line goes, quiescence included
HISTORY_BITS = 10
UNLIMITED = 2**62

# What a search is for: the move to play, a report after every depth, or an exact score for every move.
CHOOSE_MOVE, ANALYSE, RANK_MOVES = range(3)

# One player's way of searching.
OPTIONS = np.dtype(
    [
        ("evaluator", EVALUATOR),
        ("tables", TABLES),
        ("depth", np.int64),
        ("nodes", np.int64),
        ("nanoseconds", np.int64),
        ("table_entries", np.int64),
        ("noise", np.float64),
        ("pruning_scale", np.float64),
        ("is_slow", np.bool_),  # whether to keep every evaluation in the table
        ("by_depth_alone", np.bool_),
        *((refinement.name, np.bool_) for refinement in fields(Refinements)),
    ],
    align=True,
)

# A slot of the transposition table.
ENTRY = np.dtype(
    [("key", np.int64), ("value", np.float32), ("child", np.int16), ("depth", np.int8), ("bound", np.int8)], align=True
)

# One ply of a played game.
PLY = np.dtype(
    [
        ("move", np.int64),  # as the game's kernels number it
        ("score", np.float32),  # the search's value of the position, for the side that moved
        ("mover", np.int8),  # 0 for the player who moved first in this game, else 1
        ("is_random", np.bool_),  # whether a random move was played in place of the best
        ("is_noisy", np.bool_),  # whether quiescence follows this move, as it does a capture
    ],
    align=True,
)

# One root move's result in a `RANK_MOVES` search.
RANKED_MOVE = np.dtype(
    [("score", np.float64), ("nodes", np.int64), ("line_end", np.int64), ("line", np.int64, (MAX_PLY + 1,))], align=True
)

SEARCH = np.dtype(
    [
        ("rules", RULES),
        ("options", OPTIONS),
        ("task", np.int64),
        ("ranking_at", np.int64),  # room for a `RANKED_MOVE` for each root move, if the task needs it
        ("table_at", np.int64),
        ("stack_at", np.int64),  # room for one position's children at each ply
        ("workspaces_at", np.int64, (2,)),  # the evaluator's, for each side
        ("stop_at", np.int64),  # a word that another thread sets to end the search
        ("clock_at", np.int64),
        # The budget.
        ("nodes", np.int64),
        ("next_check", np.int64),
        ("deadline", np.int64),
        ("stopped", np.bool_),
        # The answer.
        ("is_decided", np.bool_),  # whether a deeper pass could not change it
        ("move_count", np.int64),  # at the root
        ("is_random", np.bool_),
        ("child", np.int64),
        ("score", np.float64),
        ("depth", np.int64),
        # The keys of the game's positions since its last irreversible move, then those of the line being searched.
        ("root", np.int64),
        ("path", np.int64, (MAX_IDLE_PLIES + MAX_PLY + 1,)),
        # How often each move has refuted a line, for each side.
        ("history", np.int32, (2, 1 << HISTORY_BITS)),
        # lines[ply, ply:line_ends[ply]] is the best line found from that ply.
        ("line_ends", np.int64, (MAX_PLY + 1,)),
        ("lines", np.int64, (MAX_PLY + 1, MAX_PLY + 1)),
    ],
    align=True,
)
SEARCH_TYPE = numba.from_dtype(SEARCH)
