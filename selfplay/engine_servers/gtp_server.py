"""This module runs a player of Go, Hex or Othello as a GTP engine."""

import copy
import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from search.errors import IllegalMoveError, SelfplayError, quoted
from search.game import Game
from search.games.registry import built_in_game, family_of
from search.position import Position
from selfplay.engine_servers.server import limits_of, read_number
from selfplay.installation.release import release
from selfplay.players.player import Player, SearchPlayer
from selfplay.protocols import gtp
from selfplay.records.record import result_in

_COLOURS = {"b": 0, "black": 0, "w": 1, "white": 1}
_COMMAND = re.compile(r"\s*(?P<id>[0-9]*)\s*(?P<words>[^#]*)")


class GtpServer:
    """This server answers the commands of the Go Text Protocol, none of which can interrupt a search."""

    def __init__(self, player: Player, write: Callable[[str], None], seed: int = 0) -> None:
        self._player, self._write = player, write
        self._positions = [player.game.start()]  # one for each `play` or `genmove`, so that `undo` can go back
        self._clocks: list[dict[str, float]] = [{}, {}]  # each side's time, as `limits_of` takes it
        # Each command has its function, and the number of arguments that it needs.
        self._commands: dict[str, tuple[Callable[..., str | None], int]] = {
            "protocol_version": (lambda: "2", 0),
            "name": (lambda: "selfplay", 0),
            "version": (release, 0),
            "known_command": (lambda name: str(name in self._commands).lower(), 1),
            "list_commands": (lambda: "\n".join(self._commands), 0),
            "quit": (lambda: None, 0),
            "boardsize": (self._set_size, 1),
            "clear_board": (self._clear, 0),
            "komi": (self._set_komi, 1),
            "play": (self._play, 2),
            "genmove": (self._generate, 1),
            "reg_genmove": (self._choose, 1),
            "undo": (self._undo, 0),
            "time_settings": (self._set_times, 3),
            "time_left": (self._set_time_left, 3),
            "final_score": (self._score, 0),
            "showboard": (lambda: f"\n{self._positions[-1].board_text()}", 0),
        }

    def serve(self, lines: Iterable[str]) -> None:
        """Handle commands until `quit` or the end of the input."""
        for line in lines:
            parts = _COMMAND.match(line)
            if parts is None or not (words := parts["words"].lower().split()):
                continue
            try:
                answer = f"={parts['id']} {self._run(words[0], words[1:]) or ''}"
            except SelfplayError as error:
                answer = f"?{parts['id']} {' '.join(str(error).split())}"
            self._write(f"{answer}\n")
            if words[0] == "quit":
                return

    def _run(self, command: str, arguments: list[str]) -> str | None:
        if command not in self._commands:
            raise SelfplayError("unknown command")
        function, count = self._commands[command]
        if command == "boardsize":  # programs for Hex give the size twice
            arguments = list(dict.fromkeys(arguments))
        if len(arguments) != count:
            raise SelfplayError(f"syntax error: {command} takes {count} argument{'s' * (count != 1)}")
        return function(*arguments)

    @property
    def _game(self) -> Game:
        return self._player.game

    def _set_size(self, size: str) -> None:
        if read_number("the size", size) != gtp.board_size(self._game):
            raise SelfplayError("unacceptable size")
        self._clear()

    def _clear(self) -> None:
        self._positions = [self._game.start()]

    def _set_komi(self, text: str) -> None:
        """Play by another komi. A network still judges positions by the komi that it was trained for."""
        komi = read_number("the komi", text)
        if komi == getattr(self._game, "komi", komi):
            return
        if not isinstance(self._player, SearchPlayer):
            raise SelfplayError(f"{self._player.name} plays only {self._game.name}")
        game = built_in_game(f"go-{gtp.board_size(self._game)}-k{komi:f}")
        self._player = copy.copy(self._player)
        self._player.game = game
        self._positions = [replace(position, game=game) for position in self._positions]

    def _turn_of(self, colour: str) -> Position:
        """Return the current position with this colour to move. GTP allows either, and play after two passes."""
        position, side = self._positions[-1], _side(colour)
        game = position.game
        if position.side == side and (position.outcome is None or not hasattr(game, "komi")):
            return position
        if not gtp.has_implied_passes(game):
            return game.position_of(game.cells_of(position.state, position.side), side)
        return position.play(gtp.PASS) if position.moves() == [gtp.PASS] else position

    def _play(self, colour: str, move: str) -> None:
        position = self._turn_of(colour)
        try:
            if position.side != _side(colour):
                raise IllegalMoveError(colour)
            self._positions.append(position.play(move))
        except SelfplayError:
            raise SelfplayError("illegal move") from None

    def _choose(self, colour: str) -> str:
        position = self._turn_of(colour)
        if self._positions[-1].outcome is not None:
            return "resign" if family_of(self._game) == "hex" else gtp.PASS
        if position.side != _side(colour):
            raise SelfplayError(f"it is not {colour}'s turn")
        limits = limits_of(self._clocks[position.side])
        return (self._player if limits is None else self._player.within(limits)).think(position).move

    def _generate(self, colour: str) -> str:
        move = self._choose(colour)
        if self._positions[-1].outcome is None:
            self._play(colour, move)
        else:  # `undo` must take back this answer too
            self._positions.append(self._positions[-1])
        return move

    def _undo(self) -> None:
        if len(self._positions) == 1:
            raise SelfplayError("cannot undo")
        self._positions.pop()

    def _set_times(self, *texts: str) -> None:
        """Set the main time, and the overtime for a number of moves. Overtime for no moves means no limit."""
        main, overtime, moves = (read_number("a time", text) for text in texts)
        level = {"time": main} if main else {"time": overtime, "moves": moves}
        self._clocks = [level if (moves if overtime else main) else {}] * 2

    def _set_time_left(self, colour: str, seconds: str, moves: str) -> None:
        self._clocks[_side(colour)] = {"time": read_number("a time", seconds), "moves": read_number("moves", moves)}

    def _score(self) -> str:
        """Return the score of the board as it stands, or the winner in a game that has no score."""
        position = self._positions[-1]
        if self._game.has_margin:
            lead = self._game.points(self._game.margin(position.state)) * (-1) ** position.side
            return f"{'BW'[lead < 0]}+{abs(lead):g}" if lead else "0"
        if (result := result_in(position)) is None:
            raise SelfplayError("cannot score")
        return f"{'BW'[result < 0]}+"


def _side(colour: str) -> int:
    if colour not in _COLOURS:
        raise SelfplayError(f"syntax error: {quoted(colour)} is not a colour")
    return _COLOURS[colour]
