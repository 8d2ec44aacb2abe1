"""Structured dtypes that lay out what the compiled search reads and writes. Fields named `*_at` are addresses."""

from dataclasses import fields

import numba
import numpy as np
from numba import types

from search.engine.limits import Refinements, Selectivity
from search.evaluator import EVALUATOR
from search.game_parts.endgames import TABLES
from search.pointers import CACHE_LINE, INT, WORDS
from search.rules import MAX_IDLE_PLIES, RULES

MAX_PLY = 128  # no line goes deeper than this, including quiescence search
HISTORY_BITS = 10
CONTINUATION_BITS, CORRECTION_BITS = 17, 15
MOVES_REMEMBERED = 2  # the selective search orders moves by how they have fared after each of this many earlier moves
UNLIMITED = 2**62
MAX_PLY_NODES = 2**16 - 1

# A search's task is to find the move to play, to report after every depth, or to score every move exactly.
CHOOSE_MOVE, ANALYSE, RANK_MOVES = range(3)

# One player's search options. `Searcher` fills them in.
OPTIONS = np.dtype(
    [
        ("evaluator", EVALUATOR),
        ("tables", TABLES),
        ("search_node_at", np.int64),  # the search's three `KERNELS`
        ("rank_root_at", np.int64),
        ("estimate_root_at", np.int64),
        ("grow_at", np.int64),  # the kernel of `mcts`, which then makes the root's passes; otherwise 0
        ("rollout_plies", np.int64),  # after which it counts a rollout as drawn
        ("scores_are_payoffs", np.bool_),  # whether it reports mean payoffs as they are, as in a game of chance
        ("book_at", np.int64),
        ("book_size", np.int64),  # the number of `BOOK_MOVE` structs; 0 for no book
        ("book_words", np.int64),  # the book knows a position by this many of its state's words
        ("depth", np.int64),
        ("nodes", np.int64),
        ("nanoseconds", np.int64),
        ("soft_nanoseconds", np.int64),  # after which no new pass begins; 0 for no such limit
        ("table_buckets", np.int64),
        ("noise", np.float64),
        ("pruning_scale", np.float64),
        ("is_slow", np.bool_),  # whether to keep every evaluation in the table
        ("by_depth_alone", np.bool_),
        ("averages_rolls", np.bool_),
        ("reduces", np.bool_),
        ("follows_policy", np.bool_),
        *((refinement.name, np.bool_) for refinement in fields(Refinements)),
        *((number.name, np.int64 if number.type is int else np.float64) for number in fields(Selectivity)),
    ],
    align=True,
)

# One entry of the transposition table. It is packed, so that a bucket of three fits in a cache line.
ENTRY = np.dtype(
    [
        ("key", np.int64),
        ("value", np.float32),
        ("evaluation", np.float32),  # the evaluator's own value, or NaN if that is not known
        ("child", np.int16),  # the index of the best move among the position's children
        ("depth", np.int8),
        ("bound_and_age", np.uint8),  # the kind of bound in the low two bits, and the search's `age` in the others
    ]
)
BUCKET_ENTRIES = CACHE_LINE // ENTRY.itemsize
BUCKET = np.dtype({"names": ["entries"], "formats": [(ENTRY, BUCKET_ENTRIES)], "itemsize": CACHE_LINE})

# One move of an opening book, with the key of the position in which it is played.
BOOK_MOVE = np.dtype([("key", np.int64), ("move", np.int64), ("weight", np.float64)], align=True)

# One ply of a played game.
PLY = np.dtype(
    [
        ("move", np.int64),  # the move's code from the game's `expand` kernel
        ("score", np.float32),  # the search's score of the position, for the side that moved
        ("expected_payoff", np.float32),  # the same in points
        ("mover", np.int8),  # 0 for the player who moved first in this game, else 1
        ("is_random", np.bool_),  # whether a random move was played in place of the best
        ("is_noisy", np.bool_),  # whether quiescence follows the best move, as it does a capture
        ("is_chance", np.bool_),  # whether chance made the move; the score is then the static value, unless averaged
        ("is_averaged", np.bool_),  # whether that score is the mean of the search's values over all the outcomes
        ("nodes", np.uint16),  # that the search visited, up to `MAX_PLY_NODES`
    ],
    align=True,
)

# One root move's result in a `RANK_MOVES` search.
RANKED_MOVE = np.dtype(
    [
        ("is_skipped", np.bool_),  # the caller sets this for a move that it does not want scored
        ("score", np.float64),
        ("nodes", np.int64),
        ("line_end", np.int64),
        ("line", np.int64, (MAX_PLY + 1,)),
    ],
    align=True,
)

# The search state: everything that one running search reads and writes.
SEARCH = np.dtype(
    [
        ("rules", RULES),
        ("options", OPTIONS),
        ("task", np.int64),
        ("ranking_at", np.int64),  # room for a `RANKED_MOVE` for each root move, if the task needs it
        ("table_at", np.int64),
        ("stack_at", np.int64),  # the move stack, with room for one position's children at each ply
        ("workspaces_at", np.int64, (2,)),  # the evaluator's workspace for each mover
        ("age", np.int64),  # counts the searches that have used the table
        ("stop_at", np.int64),  # a word that another thread sets to end the search
        ("clock_at", np.int64),
        # With endgame tables, the kernel `proof.settle` scores the root's moves. It has a `PROVER` struct of its own.
        ("settle_at", np.int64),
        ("prover_at", np.int64),
        ("proof_nodes", np.int64),  # spent on this move so far
        ("has_old_proofs", np.bool_),  # whether the prover's table is from another game
        ("tree_size", np.int64),  # the nodes of `mcts`
        ("payoff_squares", np.int64),  # summed over its rollouts
        # If the evaluator gives NaN, these say where.
        ("has_failed", np.bool_),
        ("failed_mover", np.int64),
        ("failed_state_at", np.int64),
        # The limits, which are checked when `nodes` reaches `next_check`.
        ("nodes", np.int64),
        ("next_check", np.int64),
        ("max_nodes", np.int64),
        ("began", np.int64),
        ("deadline", np.int64),
        ("stopped", np.bool_),
        # The result so far.
        ("is_decided", np.bool_),  # whether a deeper pass could not change the result, or is not worth its time
        ("move_count", np.int64),  # the number of legal moves at the root
        ("is_random", np.bool_),
        ("is_noisy", np.bool_),  # whether quiescence follows the best move, even if a random one replaces it
        ("child", np.int64),  # the index of the chosen move among the root's children
        ("score", np.float64),
        ("estimate", np.float64),  # the root's score without a search
        ("depth", np.int64),
        ("root_at", np.int64),  # the root's state
        ("counts", np.int64),  # its draw counts
        ("seed", np.int64),  # breaks ties
        # `path` holds the keys of the game's positions since its last irreversible move, and then those of the line
        # being searched. `root` is the root's index in it.
        ("root", np.int64),
        ("path", np.int64, (MAX_IDLE_PLIES + max(MAX_PLY, MAX_IDLE_PLIES) + 2,)),
        # The history heuristic scores each mover's moves by the beta cutoffs that they have caused.
        ("history", np.int32, (2, 1 << HISTORY_BITS)),
        # A selective search has richer scores. For each ply it also keeps the move that it is trying, with the plies
        # shifted up by `MOVES_REMEMBERED`.
        ("continuations", np.int16, (1 << CONTINUATION_BITS,)),
        ("moves", np.int64, (MOVES_REMEMBERED + MAX_PLY + 1,)),
        ("corrections", np.float32, (1 << CORRECTION_BITS,)),
        # lines[ply, ply:line_ends[ply]] is the best line found from that ply.
        ("line_ends", np.int64, (MAX_PLY + 1,)),
        ("lines", np.int64, (MAX_PLY + 1, MAX_PLY + 1)),
    ],
    align=True,
)
SEARCH_TYPE = numba.from_dtype(SEARCH)

# The signatures of a search's kernels, which `searches.py` specifies.
SEARCH_NODE = types.float64(SEARCH_TYPE, WORDS, WORDS, INT, INT, INT, INT, types.float64, types.float64)
KERNELS = {
    "search_node": SEARCH_NODE,
    "rank_root": INT(SEARCH_TYPE, WORDS, WORDS, INT, INT, INT),
    "estimate_root": types.float64(SEARCH_TYPE, WORDS),
}
