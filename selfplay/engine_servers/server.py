"""A player that answers another program. It thinks on a second thread, so that it hears `stop` meanwhile."""

import math
import random
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from search.engine.analysis import Analysis
from search.engine.limits import MAX_DEPTH, MAX_MS, MAX_NODES, Limits
from search.engine.searcher import SearchState, Thought
from search.errors import SelfplayError, quoted
from search.position import Position
from selfplay.players.player import Player, SearchPlayer

MOVES_TO_PLAN_FOR = 30  # where the clock does not say
CLOCK_SHARE = 0.8  # the most of the remaining time that one move takes
PATIENCE_SECONDS = 1.0
ENDLESS = Limits(MAX_DEPTH, MAX_NODES)


class Server(ABC):
    """A subclass has the words of one protocol."""

    def __init__(self, player: Player, write: Callable[[str], None], seed: int = 0) -> None:
        self._player, self._write, self._seed = player, write, seed
        self._position: Position | None = player.game.start()
        self._search_state: SearchState | None = None  # of this game's earlier searches
        self._stop = np.zeros(1, np.int64)
        self._may_answer = threading.Event()
        self._thinker: threading.Thread | None = None
        self._after_pondering: threading.Timer | None = None
        self._chance = random.Random(seed)
        self._writing = threading.Lock()

    @abstractmethod
    def _obey(self, line: str) -> None:
        """Unknown commands are ignored, as the protocols ask."""

    @abstractmethod
    def _complain(self, cause: str) -> None: ...

    @abstractmethod
    def _report(self, thought: Thought, seconds: float) -> None: ...

    @abstractmethod
    def _answer(self, line: list[str]) -> None:
        """An empty line gets the null move, so that the client does not wait for ever."""

    def serve(self, lines: Iterable[str]) -> None:
        """Until `quit`, or the end of the lines."""
        try:
            for line in lines:
                if line.split()[:1] == ["quit"]:
                    break
                try:
                    self._obey(line)
                except SelfplayError as error:
                    self._complain(str(error))
            self._finish()
        finally:
            self._hurry()

    def _warm_up(self) -> None:
        """A first search compiles whatever is needed, which must not happen on the clock."""
        if isinstance(self._player, SearchPlayer) and self._thinker is None:
            next(Analysis(self._player.searcher, self._player.game.start(), stop=self._stop).deepening())

    def _new_game(self) -> None:
        self._finish()
        self._search_state = None

    def _go(self, limits: Limits | None, *, ponder: bool, analyse: bool, wait: bool = False) -> None:
        """`limits` are None for the player's own. With `wait`, the answer is kept until it is asked for."""
        self._finish()
        if self._position is None or not self._position.moves():
            self._complain("there is no position, or no move in it")
            self._answer([])
            return
        if ponder and limits is not None and limits.ms is not None:  # the clock is not running yet
            self._after_pondering, limits = threading.Timer(limits.ms / 1000, self._stop.fill, [1]), ENDLESS
        (self._may_answer.clear if wait else self._may_answer.set)()
        player = self._player if limits is None else self._player.within(limits)
        self._thinker = threading.Thread(target=self._think, args=(player, self._position, analyse))
        self._thinker.start()

    def _start_clock(self) -> None:
        self._may_answer.set()
        if self._after_pondering is not None and self._after_pondering.ident is None:
            self._after_pondering.start()

    def _finish(self) -> None:
        """Commands that are piped in come before their time, so a search gets a moment to end by itself."""
        if self._thinker is not None:
            self._thinker.join(PATIENCE_SECONDS)
        self._hurry()

    def _hurry(self) -> None:
        """End the search, if there is one, and wait for its answer."""
        if self._after_pondering is not None:
            self._after_pondering.cancel()
        self._stop[0] = 1
        self._may_answer.set()
        if self._thinker is not None:
            self._thinker.join()
        self._stop, self._thinker, self._after_pondering = np.zeros(1, np.int64), None, None

    def _think(self, player: Player, position: Position, is_analysis: bool) -> None:
        began, line = time.perf_counter(), []
        try:
            for thought in self._thoughts(player, position):
                line = thought.line or [thought.move]
                self._report(thought, time.perf_counter() - began)
                if len(position.moves()) == 1 and not is_analysis:
                    break
        except Exception as error:  # a user's evaluator may raise anything, and the client is waiting
            self._complain(str(error))
        self._may_answer.wait()
        self._answer(line)

    def _thoughts(self, player: Player, position: Position) -> Iterator[Thought]:
        is_dead = position.outcome is not None  # the client plays on, and any move will do
        if is_dead or (isinstance(player, SearchPlayer) and self._chance.random() < player.searcher.noise):
            return iter([Thought(self._chance.choice(position.moves()))])
        if not isinstance(player, SearchPlayer):
            return iter([player.think(position)])
        analysis = Analysis(player.searcher, position, self._seed, self._stop, self._search_state)
        self._search_state = analysis.search_state
        return analysis.deepening()

    def _say(self, line: str) -> None:
        with self._writing:
            self._write(line)


def limits_of(level: dict[str, float]) -> Limits | None:
    """The keys are depth, nodes, and in seconds move-time or a clock: time, inc and the moves that it is for."""
    seconds = [level["move-time"]] if "move-time" in level else []
    if "time" in level:
        left, increment = level["time"], level.get("inc", 0)
        seconds += [left / (level.get("moves") or MOVES_TO_PLAN_FOR) + increment, CLOCK_SHARE * left]
    limits = Limits(
        int(np.clip(level["depth"], 1, MAX_DEPTH)) if "depth" in level else None,
        int(np.clip(level["nodes"], 1, MAX_NODES)) if "nodes" in level else None,
        float(np.clip(1000 * min(seconds), 0.01, MAX_MS)) if seconds else None,
    )
    return None if limits == Limits() else limits


def read_number(name: str, text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise SelfplayError(f"{name} must be a number, not {quoted(text)}")
