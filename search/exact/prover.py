"""Runs the compiled proof search within a budget, and shows its progress."""

import time
from concurrent.futures import wait

import numpy as np

from search.exact import proof
from search.exact.budget import MEGABYTE, Budget, OutOfReachError
from search.game import Game
from search.game_parts.endgames import NO_TABLES
from search.pointers import address
from search.position import State
from search.support.progress import progress_bar
from search.support.threads import check_not_stopped, open_workers

_QUICK_NODES = 200_000  # a search this short is over before anyone would press Ctrl-C
_POLL_SECONDS = 0.05


class Prover:
    """What it has proved, it remembers. One thread at a time may use it."""

    def __init__(self, game: Game, budget: Budget, progress: bool) -> None:
        self.nodes = 0  # spent on the present question
        self._game, self._budget, self._progress = game, budget, progress
        pairs = 1 << (budget.memory * MEGABYTE // (2 * proof.BOUNDS.itemsize)).bit_length() - 1
        try:
            self._table = np.zeros(2 * pairs, proof.BOUNDS)
        except MemoryError:
            raise OutOfReachError(f"this machine has no {budget.memory:,} MB to spare: lower --memory") from None
        self._stack = game.room_for_children(min(game.max_plies, proof.MAX_PROOF_PLY) + 1)
        self._stop = np.zeros(1, np.int64)  # never set: quick proofs are not worth stopping
        self._record = record = np.zeros(1, proof.PROVER)
        record["rules"], record["by_margin"], record["table_pairs"] = game.rules, game.has_margin, pairs
        record["table_at"], record["stack_at"], record["stop_at"] = map(address, (self._table, self._stack, self._stop))
        self.use_tables(0)
        self.bound(game.start().state, 2 * proof.EXACT_WIN)  # compiles it, before any budget runs

    def use_tables(self, pieces: int) -> None:
        tables = self._game.endgames
        self._record["tables"] = tables.as_struct(pieces) if tables and pieces else NO_TABLES

    def new_question(self) -> None:
        """The budget starts again."""
        self.nodes = self._record["nodes"] = 0
        self._began = time.monotonic()

    def bound(self, state: State, target: int) -> int:
        """A lower bound on the score if it reaches the target, else an upper bound."""
        words = np.array(state, np.int64)
        quick = min(self.nodes + _QUICK_NODES, self._budget.nodes)
        bound, self.nodes, halt = proof.prove(self._record, words, target, quick)
        if halt == proof.STOPPED:
            bound, self.nodes, halt = self._prove_at_length(words, target)
        if halt != proof.RUNNING:
            raise OutOfReachError(f"play can go on for more than {proof.MAX_PROOF_PLY} plies")
        return bound

    def _prove_at_length(self, words: np.ndarray, target: int) -> tuple[int, int, int]:
        """On a thread, while this one watches the clock. Leaving the workers' block stops it."""
        bar = progress_bar("Solving", "nodes", self._progress)
        try:
            with open_workers(1) as workers, bar:
                self._record["stop_at"] = address(workers.stop)
                answer = workers.start(lambda: proof.prove(self._record, words, target, self._budget.nodes))
                while not wait([answer], _POLL_SECONDS).done or answer.result()[2] == proof.STOPPED:
                    check_not_stopped()
                    nodes = int(self._record["nodes"][0])
                    bar.update(nodes - bar.n)
                    if limit := self._budget.spent(nodes, time.monotonic() - self._began):
                        raise OutOfReachError(f"no answer within the budget of {limit}")
                return answer.result()
        finally:
            self._record["stop_at"] = address(self._stop)
