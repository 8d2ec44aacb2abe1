"""This is the interface through which the search and the solver use a game's endgame tables (tablebases).

A game that has tables subclasses `EndgameTables`, and supplies one kernel:

    probe(directory, state, pieces)    returns the exact score of an unfinished state for the side to move, or
                                       `NOT_KNOWN` if it has more than `pieces` pieces

An exact score is 0 for a draw, `EXACT_WIN - n` for a win in n plies, and `n - EXACT_WIN` for a loss in n plies.
"""

from abc import ABC, abstractmethod

import numpy as np

from search.compiler import Kernel, address_of, compiled
from search.evaluator import WIN
from search.pointers import INT, WORDS, Struct, Words, address, caller, struct, word_struct, words_at
from search.position import State

EXACT_WIN = int(WIN)
NOT_KNOWN = 2 * EXACT_WIN

PROBE = INT(WORDS, WORDS, INT)
TABLES = word_struct("probe", "directory", "pieces")
NO_TABLES = struct(TABLES, probe=0, directory=0, pieces=0)

_call_probe = caller(PROBE)


class EndgameTables(ABC):
    """Endgame tables hold the exact score of every position with only a few pieces.

    Attributes:
        max_pieces: The most pieces for which tables can be built.
        default_pieces: The number of pieces to use when the user does not choose one.
        probe: The kernel that looks up a state. The tables that it reads must have been loaded.
        directory: The int64 words that `probe` needs to find the loaded tables. Their layout is up to the game.
    """

    max_pieces: int
    default_pieces: int
    probe: Kernel
    directory: np.ndarray

    @abstractmethod
    def count_pieces(self, state: State) -> int:
        """Return the number of pieces on the board, counting both sides."""

    @abstractmethod
    def load(self, pieces: int) -> None:
        """Load every table with up to `pieces` pieces, first building any that is missing or damaged."""

    @abstractmethod
    def load_for(self, state: State) -> None:
        """Load or build only the tables that play from this state can reach."""

    @abstractmethod
    def sample(self, pieces: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """Draw up to `count` distinct unfinished states uniformly from the tables with up to `pieces` pieces.

        Return the states, one in each row, and an estimate of how many unfinished states those tables hold.
        """

    def as_struct(self, pieces: int) -> np.ndarray:
        """Return the `TABLES` struct with which compiled code looks up states of up to `pieces` pieces."""
        return struct(TABLES, probe=address_of(self.probe, PROBE), directory=address(self.directory), pieces=pieces)


@compiled
def probe(tables: Struct, state: Words) -> int:
    """Return a state's exact score from the tables, or `NOT_KNOWN` if they are not in use or do not cover it."""
    if not tables.pieces:
        return NOT_KNOWN
    return _call_probe(tables.probe, (words_at(tables.directory), state, tables.pieces))
