"""Endgame tables, as the search and the solver see them. A game that has some subclasses `EndgameTables`.

    probe(directory, state, pieces)    the exact score of an unfinished position of up to `pieces`, or NOT_KNOWN

An exact score is 0 for a draw, `EXACT_WIN - n` for a win in n plies, and its negative for a loss.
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
    max_pieces: int
    default_pieces: int
    probe: Kernel
    directory: np.ndarray  # whatever `probe` needs to find the loaded tables

    @abstractmethod
    def count_pieces(self, state: State) -> int: ...

    @abstractmethod
    def load(self, pieces: int) -> None:
        """Make every table with up to so many pieces ready, building those that are missing or damaged."""

    @abstractmethod
    def load_for(self, state: State) -> None:
        """The same, for just the tables that play from this position can reach."""

    @abstractmethod
    def sample(self, pieces: int, count: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """Distinct unfinished states with up to so many pieces, all equally likely, and how many the tables hold."""

    def as_struct(self, pieces: int) -> np.ndarray:
        """Return the `TABLES` struct with which compiled code looks up positions of up to so many pieces."""
        return struct(TABLES, probe=address_of(self.probe, PROBE), directory=address(self.directory), pieces=pieces)


@compiled
def probe(tables: Struct, state: Words) -> int:
    if not tables.pieces:
        return NOT_KNOWN
    return _call_probe(tables.probe, (words_at(tables.directory), state, tables.pieces))
