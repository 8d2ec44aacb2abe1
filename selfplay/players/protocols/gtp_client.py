"""Asks an outside engine for moves by the Go Text Protocol (GTP)."""

import itertools
import math
import time
from collections.abc import Iterator, Mapping

from search.engine.limits import Limits
from search.engine.thought import Thought
from search.errors import ForfeitError, IllegalMoveError, SelfplayError, quoted
from search.game import Game
from search.position import Position, State
from selfplay.players.protocols import gtp
from selfplay.players.protocols.client import Client
from selfplay.players.protocols.process import Process

MAX_POSITIONS_TRIED = 20_000  # when looking for the moves that lead to a position
_FEW_POSITIONS = 200  # the limit where the stones could also simply be placed

Play = tuple[int, str]  # a side and its move


class GtpClient(Client):
    """Speaks the Go Text Protocol (GTP).

    GTP has no command that sets a position. The engine keeps a board of its own, and is sent the moves that bring it up
    to date. After a swap in Hex its board is set up afresh, because some engines exchange the players' colours and
    leave the stone where it is.
    """

    def __init__(self, process: Process, game: Game) -> None:
        super().__init__(process, game)
        self._known: Position | None = None  # the position on the engine's board
        self._knows_history = True

    def greet(self, seconds: float, options: Mapping[str, str]) -> None:
        self._send("protocol_version", seconds)
        for name, value in options.items():  # GTP has no options, but engines have commands such as `level 5`
            self._send(" ".join(f"{name} {value}".split()), seconds)

    def begin_game(self, seconds: float) -> None:
        self._known = None

    def ask(self, position: Position, limits: Limits, seconds: float) -> Thought:
        game, colour = position.game, gtp.COLOURS[position.side]
        if game.has_implied_passes and position.moves() == [gtp.PASS]:
            return Thought(gtp.PASS)
        if self._known is None or (plays := _plays_between(self._known, position)) is None:
            plays = self._set_up(position, limits, seconds)
        for side, move in plays:
            if move != gtp.PASS or not game.has_implied_passes:
                self._send(f"play {gtp.COLOURS[side]} {move}", seconds)
        if limits.tc:
            self._send(f"time_left {colour} {int(limits.tc.left)} 0", seconds, may_fail=True)
        move = gtp.read_move(self._send(f"genmove {colour}", seconds))
        if move == gtp.RESIGN:
            raise ForfeitError("the engine resigned")
        if move not in position.moves() and not self._knows_history and f"!{move}" in str(position).split():
            raise SelfplayError(f"the engine could not be told that {move} would repeat a board, in {position}")
        if move not in position.moves():
            raise IllegalMoveError(f"{quoted(move)} is illegal in {position}")
        self._known = None if move == gtp.SWAP else position.play(move)
        return Thought(move, line=[move])

    def _set_up(self, position: Position, limits: Limits, seconds: float) -> list[Play]:
        """Clear the engine's board, and return the plays that lead from there to the position."""
        game = position.game
        self._send(f"boardsize {gtp.board_size(game)}", seconds)
        self._send("clear_board", seconds)
        if game.komi is not None:
            self._send(f"komi {game.komi:g}", seconds)
        self._set_clock(limits, seconds)
        plays = _plays_between(game.start(), position)
        self._knows_history = plays is not None
        if plays is not None:
            return plays
        if game.has_implied_passes:
            raise SelfplayError(f"a GTP engine must be sent the moves that lead to {position}, and they were not found")
        return [(side, cell) for cell, side in gtp.stones(position).items()]  # no order of these captures anything

    def _set_clock(self, limits: Limits, seconds: float) -> None:
        if limits.tc:
            self._send(f"time_settings {math.ceil(limits.tc.left)} 0 0", seconds, may_fail=True)
        elif limits.ms and limits.ms >= 1000:  # GTP counts whole seconds
            self._send(f"time_settings 0 {int(limits.ms / 1000)} 1", seconds, may_fail=True)

    def _send(self, command: str, seconds: float, may_fail: bool = False) -> str:
        """Send a command, and return the first line of its answer. A refusal is a misunderstanding, not a forfeit."""
        self.process.send(command)
        deadline = time.monotonic() + seconds
        while (line := self.process.receive(deadline)) is not None:
            if line.startswith("Unknown command"):
                raise ForfeitError(f"it does not know the command {command}")
            if line.startswith("?") and not may_fail:
                raise SelfplayError(f"the engine refused {quoted(command)}: {quoted(line[1:].strip())}")
            if line.startswith(("=", "?")):
                return line[1:].strip()
        raise ForfeitError(f"the engine did not answer {command} within its timeout of {seconds:g} s")


class PlainGtpClient(GtpClient):
    """Speaks GTP in any game, to an engine that knows `setboard`."""

    def ask(self, position: Position, limits: Limits, seconds: float) -> Thought:
        earlier, moves = position.reversible_line()  # so that the engine sees repetitions
        self._send(f"setboard {earlier}", seconds)
        for ply, move in enumerate(position.game.record_moves(earlier, moves)):
            self._send(f"play {gtp.COLOURS[(earlier.side + ply) % 2]} {move}", seconds)
        self._set_clock(limits, seconds)
        if (answer := self._send(f"genmove {gtp.COLOURS[position.side]}", seconds)) == gtp.RESIGN:
            raise ForfeitError("the engine resigned")
        move = position.game.spell(position.move_code(answer), position.side)
        return Thought(move, line=[move])


def _plays_between(start: Position, end: Position) -> list[Play] | None:
    """Find moves that lead from one position to another, or return None if a short search finds none.

    Beyond a single move, the search tries only passes and the cells that are occupied at the end.
    """
    for move in start.moves():
        if move != gtp.SWAP and start.play(move) == end:
            return [(start.side, move)]
    game, owners, seen = start.game, gtp.stones(end), set[tuple[State, int]]()
    can_flip = game.has_implied_passes

    def lines_from(position: Position, plays: list[Play]) -> Iterator[list[Play] | None]:
        seen.add((position.state, position.side))
        yield plays if (position.state, position.side) == (end.state, end.side) else None
        for move in position.moves():
            if move == gtp.PASS or owners.get(move) == position.side or (can_flip and move in owners):
                following = position.play(move)
                if (following.state, following.side) not in seen:
                    yield from lines_from(following, [*plays, (position.side, move)])

    tried = itertools.islice(lines_from(start, []), MAX_POSITIONS_TRIED if can_flip else _FEW_POSITIONS)
    return next((plays for plays in tried if plays is not None), None)
