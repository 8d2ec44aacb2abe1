"""This module runs a chess player as a UCI engine."""

import itertools

from search.engine.limits import Limits
from search.engine.searcher import Thought
from search.errors import NotationError, SelfplayError
from search.evaluator import MAX_EVALUATION, WIN
from search.position import Position
from selfplay.engine_servers.server import UNLIMITED, Server, limits_of, read_number
from selfplay.installation.release import release

_PLIES_PER_MOVE, _MILLISECOND = 2, 0.001


class UciServer(Server):
    """This server answers the commands of the Universal Chess Interface (UCI)."""

    def _handle_command(self, line: str) -> None:
        command, *words = line.split() or [""]
        match command:
            case "uci":
                for answer in (f"id name selfplay {release()}", "id author the selfplay project", "uciok"):
                    self._send_line(answer)
            case "isready":
                self._warm_up()
                self._send_line("readyok")
            case "ucinewgame":
                self._new_game()
            case "position":
                self._position = None  # If the new position is invalid, `go` must not search the previous one.
                self._position = self._read_position(words)
            case "go":
                ponder, infinite = "ponder" in words, "infinite" in words
                limits = UNLIMITED if infinite else self._read_limits(words)
                is_timed = limits is not None and limits.fixed_ms is not None
                self._go(limits, ponder=ponder, analyse=not is_timed, wait=ponder or infinite)
            case "stop":
                self._stop_search()
            case "ponderhit":
                self._start_clock()

    def _read_position(self, words: list[str]) -> Position:
        game, setup = self._player.game, list(itertools.takewhile(lambda word: word != "moves", words))
        if setup[:1] not in (["startpos"], ["fen"]):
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
        return limits_of(level)

    def _send_error(self, cause: str) -> None:
        self._send_line(f"info string error: {' '.join(cause.split())}")

    def _send_info(self, thought: Thought, seconds: float) -> None:
        score, line = thought.score, " ".join(thought.line or [thought.move])
        moves_to_mate = (round(WIN - abs(score)) + 1) // 2 * (1 if score > 0 else -1)
        score_text = f"cp {round(100 * score)}" if abs(score) <= MAX_EVALUATION else f"mate {moves_to_mate}"
        self._send_line(
            f"info depth {thought.depth} score {score_text} nodes {thought.nodes} time {seconds * 1000:.0f} pv {line}"
        )

    def _send_move(self, line: list[str]) -> None:
        self._send_line(f"bestmove {' ponder '.join(line[:2]) or '0000'}")
