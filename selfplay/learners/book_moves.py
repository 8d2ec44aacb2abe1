"""Positions with the move that a master chose: reading them, learning from them, and scoring a model on them.

A move is rated as a one-ply search rates it: by the position where the captures that follow it come to rest.
"""

import functools
import os
import zlib
from dataclasses import dataclass

import numpy as np
import torch

from models.model import Model
from search.engine.searcher import Searcher
from search.errors import SelfplayError
from search.game import Game
from search.rules import EXTRA_TURN, FLAGS, QUIET, STATE
from search.support.files import failing_to, user_path
from selfplay.learners import gradient
from selfplay.records.reader import Problem, check_file

MAX_PLIES = 20_000_000  # in one book
SHARPNESS = 4.0  # a lead of 1 in score makes a move e^4 times as likely
DECIDED = 5.0  # the score of a finished game


@dataclass(frozen=True)
class BookMoves:
    """One row for each choice among two moves or more."""

    game: Game
    states: np.ndarray
    chosen: np.ndarray  # the states that the masters' moves lead to

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: np.ndarray | slice) -> "BookMoves":
        return BookMoves(self.game, self.states[rows], self.chosen[rows])

    def fingerprint(self) -> np.ndarray:
        return np.array([zlib.crc32(self.chosen.tobytes())])

    def agreement(self, model: Model) -> dict[str, float]:
        """Samuel's (L - H) / (L + H), for the moves rated below and above the master's; and how often it leads."""
        if not len(self):
            return {}
        options = _Options(self, model)
        ratings = options.padded(
            options.signs * options.fixed_or(model.evaluator().values(self.game.rules, options.leaves))
        )
        masters = np.take_along_axis(ratings, options.masters[:, None], axis=1)
        lower, higher = np.sum((ratings < masters) & options.is_move), np.sum(ratings > masters, axis=1)
        first = (higher == 0) / np.sum(ratings == masters, axis=1)  # a tie is settled by lot
        return {
            "coefficient": float((lower - higher.sum()) / max(lower + higher.sum(), 1)),
            "first_choice_share": float(first.mean()),
        }

    def fit(self, model: Model, rate: float, batch_size: int, rng: np.random.Generator) -> float:
        """One pass that makes the masters' moves likelier under a softmax of the ratings. Returns the mean loss."""
        options, device = _Options(self, model), next(model.parameters()).device
        bits = self.game.feature_bits(options.leaves)
        places = options.padded(np.arange(len(bits)))

        def loss_on(rows: np.ndarray) -> torch.Tensor:
            is_move = options.is_move[rows]
            leaves = places[rows][is_move].astype(int)
            given = (self.game.unpack_features(bits[leaves]), options.signs[leaves], options.fixed[leaves])
            features, signs, fixed = (torch.from_numpy(part).to(device, torch.float32) for part in given)
            values = signs * torch.where(fixed.isnan(), model(features), fixed)
            ratings = torch.full(is_move.shape, -torch.inf, device=device).masked_scatter(
                torch.from_numpy(is_move).to(device), values
            )
            return torch.nn.functional.cross_entropy(
                SHARPNESS * ratings, torch.from_numpy(options.masters[rows]).to(device)
            )

        return gradient.descend(model, loss_on, gradient.batches(len(self), batch_size, 1, rng), rate)


class _Options:
    """Every legal move of some book positions, each with the leaf that gives it its rating under the model."""

    def __init__(self, book: BookMoves, model: Model) -> None:
        game = book.game
        children, counts = game.all_children(book.states)
        self.is_move = np.arange(counts.max()) < counts[:, None]
        following = np.ascontiguousarray(children[:, STATE:])
        self.masters = self.padded((following == np.repeat(book.chosen, counts, axis=0)).all(axis=1)).argmax(axis=1)
        self.leaves, signs = Searcher(model.evaluator()).quiet_leaves(game, following)
        self.signs = np.where(children[:, FLAGS] & EXTRA_TURN, signs, -signs)  # from the master's side
        statuses = game.statuses(self.leaves)
        self.fixed = np.where(statuses < QUIET, DECIDED * statuses, np.nan)  # NaN where the model is asked

    def fixed_or(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(self.fixed), values, self.fixed)

    def padded(self, by_move: np.ndarray) -> np.ndarray:
        """A row for each position, filled up with minus infinity."""
        table = np.full(self.is_move.shape, -np.inf)
        table[self.is_move] = by_move
        return table


def read_book(game: Game, path: str, held_out: float) -> tuple[BookMoves, BookMoves, int]:
    """The choices to study; those of held-out games, in positions that no studied game reached; and the bad games."""
    with failing_to("read", user_path(path)):
        stamp = user_path(path).stat()
    return _read_book(game, os.path.realpath(user_path(path)), held_out, (stamp.st_mtime_ns, stamp.st_size))


@functools.lru_cache(1)
def _read_book(game: Game, path: str, held_out: float, stamp: object) -> tuple[BookMoves, BookMoves, int]:
    parts: tuple[list[np.ndarray], list[np.ndarray]] = ([], [])
    plies, bad_games, problem = 0, 0, None
    for entry in check_file(path, game):
        if isinstance(entry, Problem):
            problem, bad_games = problem or entry, bad_games + 1
            continue
        if (plies := plies + len(entry.record.moves)) > MAX_PLIES:
            raise SelfplayError(f"{path} has more than the limit of {MAX_PLIES:,} plies: use fewer games")
        line = np.array(entry.states, np.int64)
        is_held_out = int(entry.number * held_out) > int((entry.number - 1) * held_out)  # evenly through the file
        parts[is_held_out].append(np.hstack([line[:-1], line[1:]]))
    studied, tested = (_distinct_choices(game, part) for part in parts)
    if not len(studied):
        raise SelfplayError(f"{path} has no moves to learn from" + (f"; {problem}" if problem else ""))
    reached = np.vstack(parts[0]).reshape(-1, game.state_words)
    tested = tested[~np.isin(game.keys(tested.states), game.keys(reached))]
    return studied, tested[np.random.default_rng(0).permutation(len(tested))], bad_games


def _distinct_choices(game: Game, games: list[np.ndarray]) -> BookMoves:
    rows = np.unique(np.vstack([np.zeros((0, 2 * game.state_words), np.int64), *games]), axis=0)
    moves = BookMoves(game, *(np.ascontiguousarray(half) for half in np.hsplit(rows, 2)))
    return moves[game.all_children(moves.states)[1] > 1]
