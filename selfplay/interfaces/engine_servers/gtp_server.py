"""Runs a player of Go, Hex or Othello as a GTP engine."""

import copy
import inspect
import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from search.engine.limits import Limits
from search.errors import SelfplayError, quoted
from search.games.grid_game import EMPTY, OWN
from search.games.registry import family_of
from search.position import Position
from selfplay.installation import release
from selfplay.interfaces.engine_servers import gtp_go
from selfplay.interfaces.engine_servers.gtp_clock import Clock
from selfplay.interfaces.engine_servers.server import read_number
from selfplay.players.player import Player, SearchPlayer
from selfplay.players.protocols import gtp
from selfplay.records.reader import read_records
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
            "boardsize": self._set_size,
            "clear_board": lambda: self._begin(self._game.start()),
            "komi": lambda komi: self._set_komi(read_number("syntax error: the komi", komi)),
            "play": lambda colour, move: self._play(_side(colour), gtp.read_move(move)),
            "genmove": self._generate,
            "reg_genmove": lambda colour: self._choose(_side(colour), self._seed),
            "undo": self._undo,
            "time_settings": self._set_times,
            "time_left": self._set_time_left,
            "final_score": self._score,
            "loadsgf": self._load,
            "showboard": lambda: f"\n{self._positions[-1].board_text()}",
        }
        if self._game.komi is not None:
            self._commands |= {
                "fixed_handicap": lambda count: self._place(gtp_go.fixed_handicap(self._game, _whole(count))),
                "place_free_handicap": lambda count: self._place(gtp_go.free_handicap(self._game, _whole(count))),
                "set_free_handicap": self._set_handicap,
                "final_status_list": self._list_status,
            }

    def serve(self, lines: Iterable[str]) -> None:
        """Handle commands until `quit` or the end of the input."""
        if isinstance(self._player, SearchPlayer):  # compile before any clock runs
            self._player.within(Limits(depth=1)).think(self._game.start(), self._seed)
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

    def _set_size(self, size: str, *again: str) -> None:
        """Accept only the game's own size. Programs for Hex give it twice."""
        if {_whole(text) for text in (size, *again)} != {gtp.board_size(self._game)}:
            raise SelfplayError("unacceptable size")
        self._begin(self._game.start())

    def _set_komi(self, komi: float) -> None:
        """Play by another komi. Only a `conv` that was trained with a `komi_spread` adapts its judgement."""
        if self._game.komi is None:
            return
        self._player = copy.copy(self._player)
        self._player.game = self._game.with_komi(komi)
        self._extra_komi = komi - self._game.komi
        self._positions = [self._game.adopted(position) for position in self._positions]

    def _set_handicap(self, *points: str) -> None:
        self._place([point.lower() for point in points])

    def _place(self, points: list[str]) -> str:
        """Put handicap stones on the empty board, where `undo` cannot take them back, and return their points."""
        names = self._game.cell_names
        if gtp.stones(self._positions[-1]):
            raise SelfplayError("board not empty")
        if not gtp_go.MIN_HANDICAP <= len(points) == len({*points} & {*names}) < len(names):
            raise SelfplayError("bad vertex list")
        self._positions = [self._game.position_of([OWN if name in points else EMPTY for name in names], 1)]
        return " ".join(points)

    def _load(self, path: str, move_number: str | None = None) -> None:
        """Take any komi from a file's first game, and replay its main line up to the move with this number."""
        plies = None if move_number is None else max(_whole(move_number) - 1, 0)
        try:
            record = next(read_records(path))
        except SelfplayError:
            raise SelfplayError("cannot load file") from None
        theirs, ours = record.start.game, self._game
        is_alike = family_of(theirs) == family_of(ours) and gtp.board_size(theirs) == gtp.board_size(ours)
        if not is_alike or (gtp.SWAP in record.moves and gtp.SWAP not in ours.move_names):
            raise SelfplayError(f"cannot load file: it holds {theirs.name}, and this engine plays {ours.name}")
        if theirs.komi is not None and "KM" in record.tags:
            self._set_komi(theirs.komi)
        self._begin(self._game.parse(str(record.start)))
        for position, move in zip(record.positions(), record.moves[:plies], strict=False):
            self._play(position.side, move)

    def _play(self, side: int, move: str) -> None:
        if move == gtp.PASS and self._game.is_idle_pass(self._positions[-1], side):
            self._positions.append(self._positions[-1])
            return
        with suppress(SelfplayError):
            if (position := self._game.with_turn(self._positions[-1], side)).side == side:
                self._positions.append(position.play(move))
                return
        raise SelfplayError("illegal move")

    def _choose(self, side: int, seed: int | None = None) -> str:
        if self._game.is_idle_pass(self._positions[-1], side):
            return gtp.PASS
        if (position := self._game.with_turn(self._positions[-1], side)).outcome is not None:
            return gtp.RESIGN
        limits = self._clocks[side].limits()
        move = (self._player if limits is None else self._player.within(limits)).think(position, seed).move
        return gtp.SWAP_PIECES if move == gtp.SWAP else move

    def _generate(self, colour: str) -> str:
        side, began = _side(colour), time.perf_counter()
        if (move := self._choose(side)) != gtp.RESIGN:
            self._play(side, gtp.read_move(move))
        self._clocks[side] = self._clocks[side].after(time.perf_counter() - began)
        return move

    def _undo(self) -> None:
        if len(self._positions) == 1:
            raise SelfplayError("cannot undo")
        self._positions.pop()

    def _set_times(self, main: str, period: str, moves: str) -> None:
        self._full_clock = Clock.of(_seconds(main), _seconds(period), _whole(moves))
        self._clocks = [self._full_clock] * 2

    def _set_time_left(self, colour: str, seconds: str, moves: str) -> None:
        self._clocks[_side(colour)] = self._clocks[_side(colour)].set_to(_seconds(seconds), _whole(moves))

    def _score(self) -> str:
        """Return the score of the board as it stands, or the winner in a game that has no score."""
        position = self._positions[-1]
        if self._game.has_margin:
            lead = self._game.points(self._game.margin(position.state)) * (-1) ** position.side - self._extra_komi
            return f"{'BW'[lead < 0]}+{abs(lead):.12g}" if lead else "0"
        if (result := result_in(position)) is None:
            raise SelfplayError("cannot score")
        return f"{'BW'[result < 0]}+"

    def _list_status(self, status: str) -> str:
        """List the stones of a status, one chain to a line. By this game's rules, all of them are alive."""
        if status.lower() not in ("alive", "seki", "dead"):
            raise SelfplayError(f"syntax error: {quoted(status)} is not alive, seki or dead")
        return "\n".join(map(" ".join, gtp_go.chains(self._positions[-1]))) if status.lower() == "alive" else ""


def _side(colour: str) -> int:
    if colour.lower() not in _COLOURS:
        raise SelfplayError(f"syntax error: {quoted(colour)} is not a colour")
    return _COLOURS[colour.lower()]


def _whole(text: str) -> int:
    if not re.fullmatch("[0-9]{1,10}", text):
        raise SelfplayError(f"syntax error: {quoted(text)} is not a whole number")
    return int(text)


def _seconds(text: str) -> float:
    return read_number("syntax error: a time", text)
