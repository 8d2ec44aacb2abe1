"""This module holds the part of an engine client that does not depend on the protocol."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator

from search.engine.limits import Limits
from search.engine.searcher import Thought
from search.errors import ForfeitError
from search.position import Position
from selfplay.protocols.process import Process


class Client(ABC):
    """A client asks an outside engine for moves. Each subclass implements one protocol.

    Its methods raise `ForfeitError` if the engine exits or does not reply within `seconds`, and `IllegalMoveError` if
    the engine plays an illegal move.
    """

    def __init__(self, process: Process) -> None:
        self.process = process

    @abstractmethod
    def greet(self, seconds: float) -> None:
        """Carry out the protocol's opening handshake."""

    @abstractmethod
    def begin_game(self, seconds: float) -> None:
        """Tell the engine that a new game is starting."""

    @abstractmethod
    def ask(self, position: Position, limits: Limits, seconds: float) -> Thought:
        """Have the engine search a position within the limits, and return its move and score."""

    def _lines_until(self, answer: str, seconds: float) -> Iterator[str]:
        """Yield the engine's lines, up to and including the first one that begins with the word `answer`."""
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
    """Return the depth and node limits to send to an engine, leaving out any that is not set."""
    bounds = {"depth": limits.deepest if limits.by_depth_alone else limits.depth, "nodes": limits.nodes}
    return {name: value for name, value in bounds.items() if value}


def read_integer(text: str) -> int:
    """Parse an integer, or return 0 if the text is not one. A garbled statistic should not forfeit the game."""
    return int(text) if text.removeprefix("-").isdecimal() and len(text) < 20 else 0
