"""A search that reports as it goes: after each depth, on the best move or on every move."""

from collections.abc import Callable, Iterator

import numpy as np

from search.engine import root
from search.engine.searcher import Searcher, SearchState, Thought
from search.engine.structs import SEARCH_TYPE, UNLIMITED
from search.evaluator import WIN
from search.pointers import INT
from search.position import Position
from search.threads import interruptibly

_SEARCHES, _STATE = SEARCH_TYPE[::1], INT[::1]


class Analysis:
    """One search of an unfinished position, within the searcher's limits, which count from now. It has no noise.

    Setting `stop[0]` from another thread ends it early.
    """

    def __init__(
        self,
        searcher: Searcher,
        position: Position,
        seed: int = 0,
        stop: np.ndarray | None = None,
        earlier: SearchState | None = None,
    ) -> None:
        self._position, self._seed, self._stop = position, seed, stop
        self.search_state = searcher.prepare_state(position, earlier)
        self._search = self.search_state.searches[0]
        self._state = np.array(position.state, np.int64)
        self._deepest = int(self._search["options"]["depth"])
        if not root.search_all.signatures:  # or else the compiler's time would count
            for step in (root.search_all, root.search_one):
                step.compile((_SEARCHES, _STATE, INT, INT))
        root.begin(self.search_state.searches, self._state, len(position.history), seed)

    def deepening(self) -> Iterator[Thought]:
        """One for each finished depth. If a limit cuts a depth short, a last one has the best move by then."""
        for depth in range(1, self._deepest + 1):
            self._run(root.search_all, depth, self._seed)
            thought = self._thought(depth - bool(self._search["stopped"]))
            yield thought
            if self._search["stopped"] or abs(thought.score) >= WIN - depth:
                return

    def ranking(self) -> list[Thought]:
        """Every move with its own exact score, the best first, from the last depth at which all were searched."""
        return interruptibly(lambda _: self._ranking())  # one thread for all the calls, and not one for each

    def _ranking(self) -> list[Thought]:
        options, ranked = self._search["options"], []
        budget = options["nodes"], options["nanoseconds"]
        for depth in range(1, self._deepest + 1):
            options["nodes"], options["nanoseconds"] = (
                (UNLIMITED, 0) if depth == 1 else budget
            )  # so that there is an answer
            self._search["next_check"], thoughts = 0, []
            for index in range(len(self._position.moves())):
                self._run(root.search_one, depth, index)
                thoughts.append(self._thought(depth))
            if self._search["stopped"]:
                break
            ranked = sorted(thoughts, key=lambda thought: -thought.score)
        return ranked

    def _run(self, step: Callable[..., None], *arguments: int) -> None:
        def run_watching(stop: np.ndarray) -> None:
            self.search_state.watch(stop)
            step(self.search_state.searches, self._state, *arguments)
            self.search_state.check()

        if self._stop is None:
            interruptibly(run_watching)
        else:
            run_watching(self._stop)

    def _thought(self, depth: int) -> Thought:
        return Thought.found_by(self._search, self._position, depth)
