"""A review scores each move of a recorded game, marks the mistakes, and suggests better moves."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from search.engine.searches import search_for
from search.evaluator import write_score
from search.game import Game
from search.position import Position
from search.support.figures import drawing, label
from search.support.threads import Workers
from selfplay.analysis.position import expected_points, rank_moves
from selfplay.players.player import Player, check_tables_fit, table_megabytes
from selfplay.records.record import Record

MARKS = ("??", "?", "?!")  # for the three sizes in `Search.mistakes`
SHOWN_PLIES = 6  # This many plies of a better line are shown.
MAX_DRAWN_GAMES = 12


@dataclass(frozen=True)
class MoveReview:
    """The move that was played, beside the best move in the same position."""

    ply: int  # The first move is ply 1.
    side: int
    move: str
    score: float  # Both scores are from the view of the side that moved.
    best_score: float
    best_line: Sequence[str]
    mark: str  # The mark is empty unless the move is a mistake.
    expected_payoff: float  # after the move, for the side that made it
    depth: int  # of the search that judged it

    def first_side_points(self, game: Game) -> float:
        """Return side 0's expected points after the move."""
        return expected_points(-self.expected_payoff if self.side else self.expected_payoff, game)

    def __str__(self) -> str:
        better = f"; better was {' '.join(self.best_line[:SHOWN_PLIES])}, {write_score(self.best_score)}"
        return write_score(self.score) + (better if self.mark else "")


@dataclass(frozen=True)
class Review:
    """A recorded game, and the assessment of each of its moves."""

    number: int  # The first game in the file is number 1.
    record: Record
    moves: list[MoveReview]

    @property
    def title(self) -> str:
        names = (self.record.tags.get(side) or side for side in self.record.start.game.sides)
        return f"Game {self.number}: {' against '.join(map(label, names))}"

    def annotated(self, analyst: str) -> Record:
        """Return a copy of the record with each move's score added to its comment, and a mark if it has none."""
        comments = dict(self.record.comments)
        for move in self.moves:
            comments[move.ply] = f"{comments[move.ply]} | {move}" if move.ply in comments else str(move)
        marks = {move.ply: move.mark for move in self.moves if move.mark} | dict(self.record.marks)
        earlier = self.record.tags.get("Annotator", "").removesuffix(analyst).removesuffix(", ")
        annotators = ", ".join(filter(None, [earlier, analyst]))
        return replace(self.record, tags={**self.record.tags, "Annotator": annotators}, comments=comments, marks=marks)


def review_game(player: Player, number: int, record: Record, workers: Workers) -> Review:
    """Score every move of a record, and mark those that lose expected points against the best move.

    The moves of chance are not reviewed, and nor are moves played after the rules have ended the game.
    """
    positions = list(itertools.takewhile(lambda position: position.outcome is None, record.positions()[:-1]))
    plies = [ply for ply, position in enumerate(positions) if not position.chances()]
    check_tables_fit(table_megabytes(player), workers.count)
    moves = workers.map(lambda ply: review_move(player, positions[ply], record.moves[ply], ply + 1), plies)
    return Review(number, record, list(moves))


def review_move(player: Player, position: Position, move: str, ply: int) -> MoveReview:
    """Compare a move, in full notation, with the best one in its position."""
    ranking, game = rank_moves(player, position), position.game
    best, played = ranking[0], next(thought for thought in ranking if thought.move == move)
    search = search_for(game)
    lost = (best.expected_payoff - played.expected_payoff) / search.clear_lead(game)
    mark = next((mark for mark, least in zip(MARKS, search.mistakes, strict=True) if lost >= least), "")
    scores = played.score, best.score
    return MoveReview(ply, position.side, move, *scores, best.line, mark, played.expected_payoff, best.depth)


def draw_reviews(reviews: Sequence[Review], path: Path) -> None:
    """Save a figure that plots side 0's expected points through each game, with the mistakes labelled."""
    columns = 1 if len(reviews) < 4 else 2
    rows = math.ceil(len(reviews) / columns)
    with drawing(path, 4 + 4 * columns, 0.4 + 2.6 * rows) as figure:
        for place, review in enumerate(reviews, start=1):
            axes = figure.add_subplot(rows, columns, place, ylim=(-0.04, 1.04), xlabel="ply", title=review.title)
            game = review.record.start.game
            plies, points = [move.ply for move in review.moves], [move.first_side_points(game) for move in review.moves]
            axes.plot(plies, points)
            axes.fill_between(plies, points, 0.5, alpha=0.15)
            axes.axhline(0.5, color="0.6", linewidth=0.8)
            axes.set_ylabel(f"{game.sides[0]}'s expected points")
            axes.locator_params(axis="x", integer=True)
            for order, move in enumerate(move for move in review.moves if move.mark):
                spot, height = (move.ply, move.first_side_points(game)), 1 + order % 2
                axes.plot(*spot, "o", color="C3", markersize=4)
                # Put the label on the side away from the centre line, unless the edge is too near.
                is_above = 0.5 <= spot[1] < 0.85 or spot[1] < 0.15
                offset = (0, 9 * height if is_above else -4 - 9 * height)
                axes.annotate(
                    move.move + move.mark, spot, offset, textcoords="offset points", ha="center", fontsize=8, color="C3"
                )
