"""Chess. Positions are written as FEN, and moves as in UCI (`e2e4`). SAN (`Nf3`) is also read.

A game is drawn by stalemate, by insufficient material, by threefold repetition, and by the fifty-move rule. These draws
are automatic, and need no claim. `board.py` shows the square numbers.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from search.diagram import Cell, Commentary, Diagram, Gesture
from search.errors import NotationError, quoted
from search.game import Game, Kernels
from search.games.chess import board, exchanges, fen, moves, notation, terms
from search.position import Position, State
from search.rules import DRAWN, FORCED, LOST

_NAMES = ("pawn", "knight", "bishop", "rook", "queen", "king")
_MAX_IRREVERSIBLE_MOVES = 16 * 6 + 30  # 16 pawns step at most six times each, and 30 pieces can be captured
_OUR_VARIANTS = ("", "?", "chess", "standard", "normal", "classical", "from position")


class Chess(Game):
    name, protocol = "chess", "UCI"
    sides = ("White", "Black")
    rules_text = "Checkmate the king. Stalemate, a third repetition and fifty moves without progress all draw."
    start_text = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"

    kernels = Kernels(
        moves.status,
        moves.expand,
        moves.features,
        generate=moves.generate,
        make_move=moves.make_move,
        null_move=moves.null_move,
        loses_exchange=exchanges.loses_exchange,
    )
    state_words = board.STATE_WORDS
    max_moves = board.MAX_MOVES
    can_repeat = moves_outlast_game = True
    max_idle_plies = 100
    max_plies = (_MAX_IRREVERSIBLE_MOVES + 1) * max_idle_plies

    pieces = tuple(f"{owner} {name}" for owner in ("own", "opposing") for name in _NAMES)
    squares = tuple((board.FILES - 1 - square // board.FILES, square % board.FILES) for square in range(board.SQUARES))
    turned_squares = tuple(square ^ board.OTHER_SIDE for square in range(board.SQUARES))
    near_symmetries = (tuple(square ^ board.FILES - 1 for square in range(board.SQUARES)),)  # only castling differs

    hand_weighted = terms.HAND_WEIGHTED
    selectivity = MappingProxyType(
        {
            "futility_depth": 6,
            "futility_margin": 0.11,
            "probcut_margin": 0.08,
            "razoring_margin": 100.0,
            "quiescence_plies": 8,
            "iir_depth": 3,
            "lmp_moves": 6.0,
            "lmp_growth": 2.0,
            "lmr_base": 0.7,
            "lmr_growth": 0.65,
            "lmr_principal": 0.2,
            "lmr_forcing": 0.8,
            "history_rate": 0.035,
        }
    )
    match_opening_plies = 4
    balance_margin = 0.9  # measured in pawns

    position_tag = "FEN"
    record_suffix = ".pgn"

    write_move = staticmethod(notation.write_move)
    match_move = staticmethod(notation.match_move)

    def read_position(self, text: str) -> Position:
        """Parse a FEN. The earlier positions that its halfmove clock counts are unknown, so empty boards fill in."""
        state, side, halfmove_clock, ply = fen.read_fen(text)
        history = ((0,) * self.state_words,) * min(halfmove_clock, self.max_idle_plies)
        return Position(self, state, side, history, ply=ply)

    def write_position(self, position: Position) -> str:
        return fen.write_fen(position.state, position.side, len(position.history), position.ply or 0)

    def record_moves(self, start: Position, moves: Sequence[str]) -> list[str]:
        written, position = [], start
        for move in moves:
            position = position.played_on()
            san = notation.write_san(position.state, position.side, move, position.moves())
            position = position.play(move)
            written.append(san + {LOST: "#", FORCED: "+"}.get(position.status, ""))
        return written

    def check_record(self, tags: Mapping[str, str], moves: Sequence[str]) -> None:
        if tags.get("Variant", "").strip().lower() not in _OUR_VARIANTS:
            raise NotationError(f"this is the variant {quoted(tags['Variant'])}; only standard chess is played")
        if tags.get("GameType", "0") != "0":
            raise NotationError("this is a game of draughts, not of chess")

    def diagram(self, state: State, side: int) -> Diagram:
        letters, cells = fen.board_of(state, side), []
        for square, (name, (row, column)) in enumerate(zip(fen.SQUARE_NAMES, self.squares, strict=True)):
            letter = letters.get(square, "")
            figure = _NAMES[fen.LETTERS.index(letter.lower())] if letter else ""
            cells.append(Cell(name, row, column, int(letter.islower()) if letter else None, figure=figure))
        return Diagram("chessboard", board.FILES, board.FILES, cells, "87654321", "abcdefgh", board.WHITE)

    def gestures(self, state: State, side: int, move: str) -> list[Gesture]:
        """Return the clicks that make this move. All four promotions of a pawn have the same ones."""
        return [(move[:2], move[2:4])]

    def commentary(self, state: State, side: int) -> Commentary:
        position = Position(self, state, side)
        if position.status == DRAWN:
            return Commentary("too few pieces to mate" if position.moves() else "stalemate")
        if position.status not in (LOST, FORCED):
            return Commentary()
        kings = [cell.name for cell in self.diagram(state, side).cells if (cell.figure, cell.owner) == ("king", side)]
        return Commentary("checkmate" if position.status == LOST else "check", kings)

    def board_text(self, state: State, side: int) -> str:
        ranks = zip("87654321", fen.ranks_of(fen.board_of(state, side)), strict=True)
        return "\n".join([*(f"{number} {' '.join(rank)}" for number, rank in ranks), "  a b c d e f g h"])
