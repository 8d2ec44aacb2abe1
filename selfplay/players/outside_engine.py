"""The player `engine:COMMAND` gets its moves from another program, and checks that each is legal."""

import copy
import os
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from search.engine.limits import Limits
from search.engine.thought import Thought
from search.engine.time_control import TimeControl
from search.errors import ForfeitError, IllegalMoveError, SelfplayError, check_range, quoted
from search.exact.budget import MAX_SECONDS
from search.game import Game
from search.position import Position
from selfplay.players.player import Player
from selfplay.players.protocols.client import Client
from selfplay.players.protocols.gnubg_client import GnubgClient
from selfplay.players.protocols.gtp_client import GtpClient, PlainGtpClient
from selfplay.players.protocols.hub_client import HubClient
from selfplay.players.protocols.process import Process
from selfplay.players.protocols.uci_client import UciClient
from selfplay.players.specs import ENGINE_OPTION

START_SECONDS = 60.0  # the timeout for starting up, and for beginning a game
UNTIMED_SECONDS = 10.0  # the timeout for a move under a depth or node limit
GRACE_SECONDS = 1.0  # under a time limit, the timeout for a move is twice that limit plus this

PLAIN_GTP = "plain GTP"
CLIENTS: dict[str, type[Client]] = {
    **{"Hub": HubClient, "UCI": UciClient, "GTP": GtpClient},
    **{"gnubg": GnubgClient, PLAIN_GTP: PlainGtpClient},
}


def protocol_of(game: Game) -> str:
    """Return the name of the game's engine protocol."""
    return game.protocol if game.protocol and game.is_built_in else PLAIN_GTP


class OutsideEngine(Player):
    """Runs one engine process for each game in progress, and reuses the processes between games.

    A process that forfeits a game is killed, and a later game starts a new one.
    """

    def __init__(
        self, name: str, game: Game, command: str, limits: Limits, timeout: float | None, options: Mapping[str, str]
    ) -> None:
        super().__init__(name, game)
        protocol = protocol_of(game)
        self._client_class = CLIENTS[protocol]
        if timeout is not None:
            check_range("timeout", timeout, 0.001, MAX_SECONDS, whole=False)
        self._command, self._limits, self._timeout = _words(command), limits, timeout
        self._options, self.time_control = options, limits.tc
        self._start_seconds = max(START_SECONDS, timeout or 0)
        self._in_game = False  # see `for_one_game`
        self._client: Client | None = None
        try:
            self._idle = [self._start()]
        except ForfeitError as error:
            raise SelfplayError(f"{quoted(name)} does not work as a {protocol} engine: {error}") from None
        self.numeric_options = {ENGINE_OPTION + name: each for name, each in self._idle[0].options.items() if each}

    def choose(self, position: Position, seed: int) -> Thought:
        if not self._in_game:
            with self.for_one_game() as player:
                return player.choose(position, seed)
        with self._connected() as client:
            return self._ask(client, position)

    def within(self, limits: Limits) -> "OutsideEngine":
        limited = copy.copy(self)
        limited._limits, limited.time_control = limits, limits.tc
        return limited

    def on_clock(self, tc: TimeControl) -> "OutsideEngine":
        if not self._in_game:
            return self.within(replace(self._limits, tc=tc))
        self._limits = replace(self._limits, tc=tc)  # this is already one game's copy, and it owns the process
        return self

    def at_most(self, ms: float) -> "OutsideEngine":
        capped = self.within(self._limits.at_most(ms))
        capped._timeout = self._timeout and min(self._timeout, 2 * ms / 1000)
        return capped

    @contextmanager
    def for_one_game(self) -> Iterator["OutsideEngine"]:
        """Yield a copy that takes a process from the shared pool at its first move, and returns it after the game."""
        player = copy.copy(self)
        player._in_game = True
        try:
            if self.time_control:  # start the process before the clock; a failure shows again at the first move
                with suppress(ForfeitError), player._connected():
                    pass
            yield player
        finally:
            if player._client is not None:
                self._idle.append(player._client)

    def close(self) -> None:
        while client := self._take_idle():
            client.process.close()

    @contextmanager
    def _connected(self) -> Iterator[Client]:
        """Yield this game's client, and start one if there is none. Kill it if anything goes wrong."""
        try:
            if self._client is None:
                self._client = self._take_idle() or self._start()
                self._client.begin_game(self._start_seconds)
            yield self._client
        except BaseException:  # the engine's state is now unknown, so it cannot be reused
            if self._client is not None:
                self._client.process.kill()
            self._client = None
            raise

    def _take_idle(self) -> Client | None:
        try:
            return self._idle.pop()
        except IndexError:
            return None

    def _start(self) -> Client:
        client = self._client_class(Process(self._command), self.game)
        try:
            client.greet(self._start_seconds, self._options)
        except BaseException:
            client.process.kill()
            raise
        return client

    def _ask(self, client: Client, position: Position) -> Thought:
        limits = self._limits
        allowed = limits.tc.left if limits.tc else limits.ms and 2 * limits.ms / 1000
        seconds = self._timeout or (UNTIMED_SECONDS if allowed is None else allowed + GRACE_SECONDS)
        try:
            return client.ask(position, limits, seconds)
        except IllegalMoveError as error:
            raise ForfeitError(f"the engine's move {error}") from None


def _words(command: str) -> list[str]:
    """Split a command into arguments as a shell would, without running a shell."""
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
