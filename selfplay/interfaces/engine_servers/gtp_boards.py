"""Runs a player of Go, Hex or Othello as a GTP engine, with all that programs for those games expect."""

import copy
from collections.abc import Callable
from contextlib import suppress

from search.errors import SelfplayError, quoted
from search.games.grid_game import EMPTY, OWN
from search.games.registry import family_of
from selfplay.interfaces.engine_servers import gtp_go
from selfplay.interfaces.engine_servers.gtp_server import GtpServer, read_whole
from selfplay.interfaces.engine_servers.server import read_number
from selfplay.players.player import Player
from selfplay.players.protocols import gtp
from selfplay.records.reader import read_records


class BoardGtpServer(GtpServer):
    """Either colour may move at any time, and a finished game gets a pass or a resignation."""

    def __init__(self, player: Player, write: Callable[[str], None], seed: int = 0) -> None:
        super().__init__(player, write, seed)
        self._commands |= {
            "boardsize": self._set_size,
            "komi": lambda komi: self._set_komi(read_number("syntax error: the komi", komi)),
            "loadsgf": self._load,
        }
        if self._game.komi is not None:
            self._commands |= {
                "fixed_handicap": lambda count: self._place(gtp_go.fixed_handicap(self._game, read_whole(count))),
                "place_free_handicap": lambda count: self._place(gtp_go.free_handicap(self._game, read_whole(count))),
                "set_free_handicap": self._set_handicap,
                "final_status_list": self._list_status,
            }

    def _set_size(self, size: str, *again: str) -> None:
        """Accept only the game's own size. Programs for Hex give it twice."""
        if {read_whole(text) for text in (size, *again)} != {gtp.board_size(self._game)}:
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
        plies = None if move_number is None else max(read_whole(move_number) - 1, 0)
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
        if (move := gtp.read_move(move)) == gtp.PASS and self._game.is_idle_pass(self._positions[-1], side):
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
        move = self._think(position, seed)
        return gtp.SWAP_PIECES if move == gtp.SWAP else move

    def _list_status(self, status: str) -> str:
        """List the stones of a status, one chain to a line. By this game's rules, all of them are alive."""
        if status.lower() not in ("alive", "seki", "dead"):
            raise SelfplayError(f"syntax error: {quoted(status)} is not alive, seki or dead")
        return "\n".join(map(" ".join, gtp_go.chains(self._positions[-1]))) if status.lower() == "alive" else ""
