"""Our end of a talk with an engine. A subclass has the words of one protocol."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

from search.engine.limits import Limits
from search.engine.searcher import Thought
from search.errors import ForfeitError
from search.position import Position
from selfplay.protocols.process import Process


class Client(ABC):
    """Its methods raise `ForfeitError` if the engine fails, and `IllegalMoveError` if its move does."""

    def __init__(self, process: Process) -> None:
        self.process = process

    @abstractmethod
    def greet(self, seconds: float) -> None: ...

    @abstractmethod
    def begin_game(self, seconds: float) -> None: ...

    @abstractmethod
    def ask(self, position: Position, limits: Limits, seconds: float) -> Thought: ...

    def _lines_until(self, answer: str, seconds: float) -> Iterator[str]:
        """The last is the one that begins with `answer`."""
        deadline = time.monotonic() + seconds
        while (line := self.process.receive(deadline)) is not None:
            yield line
            if line.split()[:1] == [answer]:
                return
        raise ForfeitError(f"the engine did not say {answer} within its timeout of {seconds:g} s")

    def _wait_for(self, answer: str, seconds: float) -> None:
        for _ in self._lines_until(answer, seconds):
            pass


def search_bounds(limits: Limits) -> dict[str, int]:
    """The depth and the nodes, where there are such limits."""
    bounds = {"depth": limits.deepest if limits.by_depth_alone else limits.depth, "nodes": limits.nodes}
    return {name: value for name, value in bounds.items() if value}


def read_whole(text: str) -> int:
    """0 for what is no number: a figure that an engine reports is no reason to forfeit."""
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 20 else 0
