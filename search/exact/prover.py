"""Runs the compiled proof search within a budget, and shows its progress."""

import functools
import time
from collections.abc import Callable
from concurrent.futures import wait

import numpy as np

from search.engine import proof
from search.exact.budget import Budget, OutOfReachError
from search.game import Game
from search.game_parts.endgames import NO_TABLES
from search.pointers import address
from search.position import Position
from search.support.progress import progress_bar
from search.support.threads import POLL_SECONDS, check_not_stopped, open_workers

_QUICK_NODES = 200_000  # a search this short is over before anyone would press Ctrl-C
_FIRST_PAIRS = 1 << 18  # a small job keeps to this much of the table, since the rest takes no memory until it is used


class Prover:
    """Tests scores against targets, and keeps its transposition table from one call to the next.

    Only one thread at a time may use it.
    """

    def __init__(self, game: Game, budget: Budget, progress: bool) -> None:
        self.nodes = 0  # counted since the last call of `restart_budget`
        self._game, self._budget, self._progress = game, budget, progress
        self._struct, self._buffers = proof.new_prover(game, budget.memory)
        self._stop = np.zeros(1, np.int64)  # this flag is never set, because short searches need no stopping
        self._struct["stop_at"] = address(self._stop)
        self._pairs, self._searched = int(self._struct["table_pairs"][0]), 0
        self.use_tables(0)
        self.bound(game.start(), 2 * proof.EXACT_WIN)  # compile now, so that no budget pays for it

    def use_tables(self, pieces: int) -> None:
        """Probe the loaded endgame tables for positions with up to `pieces` pieces. Zero turns probing off."""
        tables = self._game.endgames
        self._struct["tables"] = tables.as_struct(pieces) if tables and pieces else NO_TABLES

    def restart_budget(self) -> None:
        self.nodes = self._struct["nodes"] = 0
        self._began = time.monotonic()

    def bound(self, position: Position, target: int) -> int:
        """Return a lower bound on a position's score if the score reaches the target, and otherwise an upper bound.

        Raise `OutOfReachError` if the budget runs out or the search goes too deep.
        """
        history = np.array(position.history, np.int64).reshape(-1, self._game.state_words)
        state, keys = np.array(position.state, np.int64), self._game.keys(history)
        prove = functools.partial(proof.prove, self._struct, state, position.counts, keys, target)
        before = self.nodes
        self._struct["table_pairs"] = self._pairs if self._searched > _QUICK_NODES else min(self._pairs, _FIRST_PAIRS)
        bound, self.nodes, halt = prove(min(self.nodes + _QUICK_NODES, self._budget.nodes))
        self._searched += self.nodes - before
        if halt == proof.STOPPED:
            self._struct["table_pairs"], self._searched = self._pairs, self._searched + 1
            bound, self.nodes, halt = self._prove_on_thread(prove)
        self._game.check_move_counts()
        if halt != proof.RUNNING:
            raise OutOfReachError(f"play can go on for more than {proof.MAX_PROOF_PLY} plies")
        return bound

    def _prove_on_thread(self, prove: Callable[[int], tuple[int, int, int]]) -> tuple[int, int, int]:
        """Search on a worker thread, while this thread checks the budget and updates the progress bar.

        Leaving the `open_workers` block, as an exception does, stops the search.
        """
        bar = progress_bar("Solving", "nodes", self._progress)
        try:
            with open_workers(1) as workers, bar:
                self._struct["stop_at"] = address(workers.stop)
                answer = workers.start(lambda: prove(self._budget.nodes))
                while not wait([answer], POLL_SECONDS).done or answer.result()[2] == proof.STOPPED:
                    check_not_stopped()
                    nodes = int(self._struct["nodes"][0])
                    bar.update(nodes - bar.n)
                    if limit := self._budget.spent(nodes, time.monotonic() - self._began):
                        raise OutOfReachError(f"no answer within the budget of {limit}")
                return answer.result()
        finally:
            self._struct["stop_at"] = address(self._stop)
