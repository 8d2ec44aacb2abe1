"""The player `engine:COMMAND`: another program, whose every move is checked."""

import copy
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from search.engine.limits import Limits
from search.engine.searcher import Thought
from search.errors import ForfeitError, IllegalMoveError, SelfplayError, check_range, quoted
from search.exact.budget import MAX_SECONDS
from search.game import Game
from search.position import Position
from selfplay.players.player import Player
from selfplay.protocols.client import Client
from selfplay.protocols.process import Process
from selfplay.protocols.registry import CLIENTS, protocol_of

START_SECONDS = 60.0
UNTIMED_SECONDS = 10.0  # for a move under a depth or node limit
GRACE_SECONDS = 1.0  # beyond twice a time limit


class OutsideEngine(Player):
    """Each game in progress has a process of its own. One that forfeits is killed, and the next game starts another."""

    def __init__(self, name: str, game: Game, command: str, limits: Limits, timeout: float | None = None) -> None:
        super().__init__(name, game)
        protocol = protocol_of(game)
        self._client_class = CLIENTS[protocol]
        if timeout is not None:
            check_range("timeout", timeout, 0.001, MAX_SECONDS, whole=False)
        self._command, self._limits, self._timeout = _words(command), limits, timeout
        self._start_seconds = max(START_SECONDS, timeout or 0)
        self._in_game = False  # see `for_one_game`
        self._client: Client | None = None
        try:
            self._idle = [self._start()]
        except ForfeitError as error:
            raise SelfplayError(f"{quoted(name)} does not work as a {protocol} engine: {error}") from None

    def choose(self, position: Position, seed: int) -> Thought:
        if not self._in_game:
            with self.for_one_game() as player:
                return player.choose(position, seed)
        try:
            if self._client is None:
                self._client = self._take_idle() or self._start()
                self._client.begin_game(self._start_seconds)
            return self._ask(self._client, position)
        except BaseException:  # it may be in the middle of anything
            if self._client is not None:
                self._client.process.kill()
            self._client = None
            raise

    def within(self, limits: Limits) -> "OutsideEngine":
        limited = copy.copy(self)
        limited._limits = limits
        return limited

    def at_most(self, ms: float) -> "OutsideEngine":
        hurried = self.within(self._limits.at_most(ms))
        hurried._timeout = self._timeout and min(self._timeout, 2 * ms / 1000)
        return hurried

    @contextmanager
    def for_one_game(self) -> Iterator["OutsideEngine"]:
        """A copy that shares the idle processes, and keeps one to itself from its first move on."""
        player = copy.copy(self)
        player._in_game = True
        try:
            yield player
        finally:
            if player._client is not None:
                self._idle.append(player._client)

    def close(self) -> None:
        while client := self._take_idle():
            client.process.close("quit")

    def _take_idle(self) -> Client | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _start(self) -> Client:
        client = self._client_class(Process(self._command))
        try:
            client.greet(self._start_seconds)
        except BaseException:
            client.process.kill()
            raise
        return client

    def _ask(self, client: Client, position: Position) -> Thought:
        limits = self._limits
        seconds = self._timeout or (UNTIMED_SECONDS if limits.ms is None else 2 * limits.ms / 1000 + GRACE_SECONDS)
        try:
            return client.ask(position, limits, seconds)
        except IllegalMoveError as error:
            raise ForfeitError(f"the engine's move {error}") from None


def _words(command: str) -> list[str]:
    """Split as a shell would, though none is run."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape = ""  # backslashes separate folders there
    try:
        words = list(lexer)
    except ValueError as error:
        raise SelfplayError(f"cannot read the command {quoted(command)}: {error}") from None
    if not words:
        raise SelfplayError("write the engine's command after the colon, as in engine:./scan")
    return [os.path.expanduser(words[0]), *words[1:]]  # noqa: PTH111  (Path would drop a leading ./)
