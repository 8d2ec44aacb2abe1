"""Runs a player of any game as an engine, by the Go Text Protocol (GTP)."""

import inspect
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from search.engine.limits import Limits
from search.errors import SelfplayError, quoted
from search.position import Position
from selfplay.installation import release
from selfplay.interfaces.engine_servers.gtp_clock import Clock
from selfplay.interfaces.engine_servers.server import read_number
from selfplay.players.player import Player, SearchPlayer
from selfplay.players.protocols import gtp
from selfplay.records.record import result_in

_COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
_COMMAND = re.compile(r"\s*(?P<id>[0-9]*)(?P<words>[^#]*)")
_IGNORED = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")  # the control characters, except the tab


class GtpServer:
    """Answers the commands of the Go Text Protocol, none of which can interrupt a search."""

    def __init__(self, player: Player, write: Callable[[str], None], seed: int = 0) -> None:
        self._player, self._write, self._seed = player, write, seed
        self._positions = [player.game.start()]  # one for each `play` or `genmove`, so that `undo` can go back
        self._full_clock = Clock()
        self._clocks = [self._full_clock] * 2
        self._extra_komi = 0.0  # the part of the controller's komi that the game cannot hold
        # Each function takes its command's arguments.
        self._commands: dict[str, Callable[..., str | None]] = {
            "protocol_version": lambda: "2",
            "name": lambda: "selfplay",
            "version": release,
            "known_command": lambda name: str(name.lower() in self._commands).lower(),
            "list_commands": lambda: "\n".join(self._commands),
            "quit": lambda: None,
            "setboard": lambda *text: self._begin(self._game.parse(" ".join(text) or self._game.start_text)),
            "legal_moves": lambda: "\n".join(gtp.written(self._positions[-1], m) for m in self._positions[-1].moves()),
            "clear_board": lambda: self._begin(self._game.start()),
            "play": lambda colour, move, *rest: self._play(_side(colour), " ".join([move, *rest])),
            "genmove": self._generate,
            "reg_genmove": lambda colour: self._choose(_side(colour), self._seed),
            "undo": self._undo,
            "time_settings": self._set_times,
            "time_left": self._set_time_left,
            "final_score": self._score,
            "showboard": lambda: f"\n{self._positions[-1].board_text()}",
        }

    def serve(self, lines: Iterable[str]) -> None:
        """Handle commands until `quit` or the end of the input."""
        if isinstance(self._player, SearchPlayer):  # compile before any clock runs
            self._player.within(Limits(depth=1)).choose(self._game.start(), self._seed)
        for line in lines:
            parts = _COMMAND.match(_IGNORED.sub("", line))
            if parts is None or not parts[0].strip():
                continue
            command, *arguments = parts["words"].split() or [""]
            try:
                answer = f"={parts['id']} {self._run(command.lower(), arguments) or ''}"
            except SelfplayError as error:
                answer = f"?{parts['id']} {' '.join(str(error).split())}"
            self._write(f"{answer}\n")
            if command.lower() == "quit":
                return

    def _run(self, command: str, arguments: list[str]) -> str | None:
        if (function := self._commands.get(command)) is None:
            raise SelfplayError("unknown command")
        try:
            inspect.signature(function).bind(*arguments)
        except TypeError as error:
            raise SelfplayError(f"syntax error: {error}") from None
        return function(*arguments)

    @property
    def _game(self) -> Any:
        return self._player.game

    def _begin(self, start: Position) -> None:
        self._positions, self._clocks = [start], [self._full_clock] * 2

    def _play(self, side: int, move: str) -> None:
        """Make a move. An outcome of chance may be given with either colour."""
        with suppress(SelfplayError):
            if (position := self._positions[-1]).side == side or position.chances():
                self._positions.append(position.play(move))
                return
        raise SelfplayError("illegal move")

    def _choose(self, side: int, seed: int | None = None) -> str:
        if (position := self._positions[-1]).side != side and position.outcome is None:
            raise SelfplayError(f"it is {gtp.COLOURS[position.side]}'s turn")
        return gtp.written(position, self._think(position, seed))

    def _think(self, position: Position, seed: int | None) -> str:
        limits = self._clocks[position.side].limits()
        return (self._player if limits is None else self._player.within(limits)).think(position, seed).move

    def _generate(self, colour: str) -> str:
        side, began = _side(colour), time.perf_counter()
        if (move := self._choose(side)) != gtp.RESIGN:
            self._play(side, move)
        self._clocks[side] = self._clocks[side].after(time.perf_counter() - began)
        return move

    def _undo(self) -> None:
        if len(self._positions) == 1:
            raise SelfplayError("cannot undo")
        self._positions.pop()

    def _set_times(self, main: str, period: str, moves: str) -> None:
        self._full_clock = Clock.of(_seconds(main), _seconds(period), read_whole(moves))
        self._clocks = [self._full_clock] * 2

    def _set_time_left(self, colour: str, seconds: str, moves: str) -> None:
        self._clocks[_side(colour)] = self._clocks[_side(colour)].set_to(_seconds(seconds), read_whole(moves))

    def _score(self) -> str:
        """Return the score of the board as it stands, or the winner in a game that has no score."""
        position = self._positions[-1]
        if self._game.has_margin:
            lead = self._game.points(self._game.margin(position.state)) * (-1) ** position.side - self._extra_komi
            return f"{'BW'[lead < 0]}+{abs(lead):.12g}" if lead else "0"
        if (result := result_in(position)) is None:
            raise SelfplayError("cannot score")
        return f"{'BW'[result < 0]}+" if result else "0"


def _side(colour: str) -> int:
    if colour.lower() not in _COLOURS:
        raise SelfplayError(f"syntax error: {quoted(colour)} is not a colour")
    return _COLOURS[colour.lower()]


def read_whole(text: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", text):
        raise SelfplayError(f"syntax error: {quoted(text)} is not a whole number")
    return int(text)


def _seconds(text: str) -> float:
    return read_number("syntax error: a time", text)
