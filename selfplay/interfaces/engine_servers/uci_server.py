"""Runs a chess player as an engine of the Universal Chess Interface (UCI)."""

import copy
import itertools
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from search.engine.limits import Limits
from search.engine.thought import Thought
from search.engine.time_control import DEFAULT_OVERHEAD
from search.errors import NotationError, SelfplayError, check_range, quoted, unknown
from search.evaluator import MAX_EVALUATION, WIN, Evaluator
from search.position import Position
from search.support import settings
from selfplay.interfaces.engine_servers.server import UNLIMITED, Server, limits_of, read_number
from selfplay.interfaces.engine_servers.uci_options import CHECKS, EMPTY, EVAL_FILE, SPINS, greeting
from selfplay.players.checkpoints import load_evaluator
from selfplay.players.player import Player, SearchPlayer, check_tables_fit, table_megabytes

_PLIES_PER_MOVE, _MILLISECOND = 2, 0.001
_COMMANDS = "uci|debug|isready|setoption|register|ucinewgame|position|go|stop|ponderhit|quit"
_COMMAND = re.compile(rf"(?<!\S)({_COMMANDS})(?!\S).*")


class UciServer(Server):
    def __init__(self, player: Player, write: Callable[[str], None], seed: int = 0) -> None:
        super().__init__(player, write, seed)
        self._overhead, self._first_player = DEFAULT_OVERHEAD, player
        self._is_analysing = self._is_infinite = False

    def serve(self, lines: Iterable[str]) -> None:
        """Handle each line from its first known command on, as UCI requires."""
        super().serve(found[0] for found in map(_COMMAND.search, lines) if found)

    def _handle_command(self, line: str) -> None:
        command, *words = line.split()
        match command:
            case "uci":
                for answer in greeting().splitlines():
                    self._send_line(answer)
            case "setoption":
                self._set_option(line)
            case "isready":
                self._warm_up()
                self._send_line("readyok")
            case "ucinewgame":
                self._new_game()
            case "position":
                self._position = None  # If the new position is invalid, `go` must not search the previous one.
                self._position = self._read_position(words)
            case "go":
                ponder, self._is_infinite = "ponder" in words, "infinite" in words
                limits = UNLIMITED if self._is_infinite else self._read_limits(words)
                analyse = self._is_analysing or self._is_infinite or "mate" in words
                among = self._read_search_moves(words)
                if self._position is not None and not self._position.moves():
                    self._send_line(f"info depth 0 score {'mate' if self._position.outcome else 'cp'} 0")
                self._go(limits, ponder=ponder, analyse=analyse, wait=ponder or self._is_infinite, among=among)
            case "stop":
                self._stop_search()
            case "ponderhit" if not self._is_infinite:
                self._start_clock()

    def _set_option(self, line: str) -> None:
        if not (found := re.fullmatch(r"\s*setoption\s+name\s+(.+?)(?:\s+value(?:\s+(.*?))?)?\s*", line)):
            raise SelfplayError("write setoption name NAME value VALUE")
        names, text = {name.lower(): name for name in (*SPINS, *CHECKS, EVAL_FILE)}, found[2] or ""
        if (name := names.get(" ".join(found[1].lower().split()))) is None:
            raise unknown("option", found[1], names.values())
        if name == EVAL_FILE:
            self._change_search(name, evaluator=self._evaluator_in(text))
        elif name in CHECKS:
            self._set_check(name, text.lower())
        else:
            self._set_spin(name, text)

    def _set_check(self, name: str, text: str) -> None:
        if text not in ("true", "false"):
            raise SelfplayError(f"{name} must be true or false, not {quoted(text)}")
        if name == "UCI_AnalyseMode":
            self._is_analysing = text == "true"
        elif name == "OwnBook" and isinstance(self._first_player, SearchPlayer):
            self._change_search(name, book=self._first_player.searcher.book if text == "true" else None)

    def _set_spin(self, name: str, text: str) -> None:
        check_range(name, value := settings.read_number(name, text), *SPINS[name][1:])
        if name == "Move Overhead":
            self._overhead = value * _MILLISECOND
        elif name == "MultiPV":
            self._line_count = int(value)
        else:
            self._change_search(name, **{name.lower(): value})

    def _evaluator_in(self, path: str) -> Evaluator:
        """Return the evaluator of a checkpoint, or without a path, that of the player that the server began with."""
        if path in ("", EMPTY):
            return _searching(self._first_player, EVAL_FILE).searcher.evaluator
        return load_evaluator(path, self._player.game)[0]

    def _change_search(self, option: str, **changes: Any) -> None:
        player = copy.copy(_searching(self._player, option))
        player.searcher = replace(player.searcher, **changes)
        self._new_game()
        check_tables_fit(table_megabytes(player), workers=1)
        self._player = player

    def _read_search_moves(self, words: list[str]) -> list[str]:
        """Return the legal moves that follow `searchmoves`, and report the others."""
        if "searchmoves" not in words or self._position is None:
            return []
        named = list(itertools.takewhile(lambda word: not word.isalpha(), words[words.index("searchmoves") + 1 :]))
        legal = self._position.moves()
        for move in set(named) - set(legal):
            self._send_error(f"searchmoves: {quoted(move)} is illegal")
        return [move for move in named if move in legal]

    def _read_position(self, words: list[str]) -> Position:
        words = list(itertools.dropwhile(lambda word: word not in ("startpos", "fen"), words))
        game, setup = self._player.game, list(itertools.takewhile(lambda word: word != "moves", words))
        if not setup:
            raise NotationError("write position startpos, or position fen and a FEN")
        position = game.start() if setup[0] == "startpos" else game.parse(" ".join(setup[1:]))
        for move in words[len(setup) + 1 :]:
            position = position.played_on().play(move)  # The client decides when a game is drawn.
        return position.played_on()

    def _read_limits(self, words: list[str]) -> Limits | None:
        """Parse the limits of `go`. An invalid one is reported and ignored, because the client still needs a move."""
        own = "wb"[self._position.side if self._position else 0]
        meanings = {
            "depth": ("depth", 1),
            "mate": ("depth", _PLIES_PER_MOVE),
            "nodes": ("nodes", 1),
            "movestogo": ("moves", 1),
            "movetime": ("move-time", _MILLISECOND),
            f"{own}time": ("time", _MILLISECOND),
            f"{own}inc": ("inc", _MILLISECOND),
        }
        level = {}
        for word, text in itertools.pairwise(words):
            try:
                if word in meanings:
                    name, unit = meanings[word]
                    level[name] = read_number(word, text) * unit
            except SelfplayError as error:
                self._send_error(str(error))
        return limits_of(level, self._overhead)

    def _send_error(self, cause: str) -> None:
        self._send_line(f"info string error: {' '.join(cause.split())}")

    def _send_info(self, thoughts: list[Thought], seconds: float) -> None:
        nodes = max(thought.nodes for thought in thoughts)
        for rank, thought in enumerate(thoughts, start=1):
            score, line = thought.score, " ".join(thought.line or [thought.move])
            moves_to_mate = (round(WIN - abs(score)) + 1) // 2 * (1 if score > 0 else -1)
            text = f"cp {round(100 * score)}" if abs(score) <= MAX_EVALUATION else f"mate {moves_to_mate}"
            which = f"depth {thought.depth}" + (f" multipv {rank}" if self._line_count > 1 else "")
            self._send_line(f"info {which} score {text} nodes {nodes} time {seconds * 1000:.0f} pv {line}")

    def _send_move(self, line: list[str]) -> None:
        self._send_line(f"bestmove {' ponder '.join(line[:2]) or '0000'}")


def _searching(player: Player, option: str) -> SearchPlayer:
    if not isinstance(player, SearchPlayer):
        raise SelfplayError(f"{option} is for a player that searches, and {player.name} does not")
    return player
