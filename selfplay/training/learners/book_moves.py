"""The moves that masters chose: reading them, training a model on them, and measuring its agreement with them.

A move's rating is its value in a one-ply search: the evaluation of the quiet position that quiescence search reaches
after it.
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
from selfplay.matches.journal_v1 import as_stored
from selfplay.records.reader import Problem, check_file
from selfplay.training.learners import gradient

MAX_PLIES = 20_000_000  # in one book
INVERSE_TEMPERATURE = 4.0  # of the softmax: a move that is rated 1 higher is e^4 times as likely
WIN_RATING = 5.0  # the rating of a won game; a lost game gets its negative


@dataclass(frozen=True)
class BookMoves:
    """Book positions that have at least two legal moves, each with the move that the master chose."""

    game: Game
    states: np.ndarray
    chosen: np.ndarray  # the states that the masters' moves lead to

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, rows: np.ndarray | slice) -> "BookMoves":
        return BookMoves(self.game, self.states[rows], self.chosen[rows])

    def fingerprint(self) -> np.ndarray:
        """Return a checksum of the moves, with which a resumed run detects that the book has changed."""
        return np.array([zlib.crc32(self.game.feature_bits(self.chosen).tobytes())])

    def has_fingerprint(self, saved: np.ndarray) -> bool:
        """Return whether a run's saved checksum is of these moves.

        Before version 3 it covered their raw states, and such a one is saved inverted. A history cannot be rebuilt as
        it was then, so it has to be trusted.
        """
        if saved[0] >= 0:
            return saved[0] == self.fingerprint()[0]
        states = np.array([as_stored(self.game, tuple(state)) for state in self.chosen.tolist()], np.int64)
        return self.game.holds_history or ~saved[0] == zlib.crc32(states.tobytes())

    def agreement(self, model: Model) -> dict[str, float]:
        """Measure how well the model agrees with the masters.

        `coefficient` is Samuel's (L - H) / (L + H), where L and H count the moves rated lower and higher than the
        master's. `first_choice_share` is how often the master's move is rated highest.
        """
        if not len(self):
            return {}
        moves = _LegalMoves(self, model)
        ratings = moves.padded(moves.signs * moves.fixed_or(model.evaluator().values(self.game.rules, moves.leaves)))
        masters = np.take_along_axis(ratings, moves.masters[:, None], axis=1)
        lower, higher = np.sum((ratings < masters) & moves.is_move), np.sum(ratings > masters, axis=1)
        first = (higher == 0) / np.sum(ratings == masters, axis=1)  # a tie among n moves counts as 1/n
        return {
            "coefficient": float((lower - higher.sum()) / max(lower + higher.sum(), 1)),
            "first_choice_share": float(first.mean()),
        }

    def fit(self, model: Model, rate: float, batch_size: int, rng: np.random.Generator) -> float:
        """Train for one epoch on the cross-entropy of the masters' moves under a softmax, and return the mean loss."""
        moves, device = _LegalMoves(self, model), next(model.parameters()).device
        bits = self.game.input_bits(moves.leaves)
        leaf_indices = moves.padded(np.arange(len(bits)))

        def loss_on(rows: np.ndarray) -> torch.Tensor:
            is_move = moves.is_move[rows]
            leaves = leaf_indices[rows][is_move].astype(int)
            given = (
                self.game.unpack_features(bits[leaves], model.input_count),
                moves.signs[leaves],
                moves.fixed[leaves],
            )
            features, signs, fixed = (torch.from_numpy(part).to(device, torch.float32) for part in given)
            values = signs * torch.where(fixed.isnan(), model(features), fixed)
            ratings = torch.full(is_move.shape, -torch.inf, device=device).masked_scatter(
                torch.from_numpy(is_move).to(device), values
            )
            return torch.nn.functional.cross_entropy(
                INVERSE_TEMPERATURE * ratings, torch.from_numpy(moves.masters[rows]).to(device)
            )

        return gradient.descend(model, loss_on, gradient.batches(len(self), batch_size, 1, rng), rate)


class _LegalMoves:
    """All the legal moves of some book positions, each with the quiet leaf position that gives its rating."""

    def __init__(self, book: BookMoves, model: Model) -> None:
        game = book.game
        children, counts = game.all_children(book.states)
        self.is_move = np.arange(counts.max()) < counts[:, None]
        following = np.ascontiguousarray(children[:, STATE:])
        self.masters = self.padded((following == np.repeat(book.chosen, counts, axis=0)).all(axis=1)).argmax(axis=1)
        self.leaves, signs = Searcher(model.evaluator()).quiet_leaves(game, following)
        self.signs = np.where(children[:, FLAGS] & EXTRA_TURN, signs, -signs)  # to the master's point of view
        statuses = game.statuses(self.leaves)
        # A finished game has a fixed rating. NaN marks the leaves that the model must evaluate.
        self.fixed = np.where(statuses < QUIET, WIN_RATING * statuses, np.nan)

    def fixed_or(self, values: np.ndarray) -> np.ndarray:
        """Return the model's `values`, with the fixed rating substituted wherever the game is over."""
        return np.where(np.isnan(self.fixed), values, self.fixed)

    def padded(self, by_move: np.ndarray) -> np.ndarray:
        """Arrange one value per move into one row per position, padded with minus infinity."""
        table = np.full(self.is_move.shape, -np.inf)
        table[self.is_move] = by_move
        return table


def read_book(game: Game, path: str, held_out: float) -> tuple[BookMoves, BookMoves, int]:
    """Read a file of games. Return the training moves, the held-out moves and the number of unreadable games.

    `held_out` is the share of the games to hold out. Their positions are dropped if a training game also reached them.
    """
    with failing_to("read", user_path(path)):
        stamp = user_path(path).stat()
    return _read_book(game, os.path.realpath(user_path(path)), held_out, (stamp.st_mtime_ns, stamp.st_size))


@functools.lru_cache(1, typed=True)
def _read_book(game: Game, path: str, held_out: float, stamp: object) -> tuple[BookMoves, BookMoves, int]:
    """Do the work of `read_book`. `stamp` is only part of the cache key, so that a changed file is read again."""
    parts: tuple[list[np.ndarray], list[np.ndarray]] = ([], [])
    plies, bad_games, problem = 0, 0, None
    for entry in check_file(path, game):
        if isinstance(entry, Problem):
            problem, bad_games = problem or entry, bad_games + 1
            continue
        if (plies := plies + len(entry.record.moves)) > MAX_PLIES:
            raise SelfplayError(f"{path} has more than the limit of {MAX_PLIES:,} plies: use fewer games")
        line = np.array(entry.states, np.int64)
        is_held_out = int(entry.number * held_out) > int((entry.number - 1) * held_out)  # spread evenly
        parts[is_held_out].append(np.hstack([line[:-1], line[1:]]))
    training, test = (_distinct_choices(game, part) for part in parts)
    if not len(training):
        raise SelfplayError(f"{path} has no moves to learn from" + (f"; {problem}" if problem else ""))
    reached = np.vstack(parts[0]).reshape(-1, game.state_words)
    test = test[~np.isin(game.keys(test.states), game.keys(reached))]
    return training, test[np.random.default_rng(0).permutation(len(test))], bad_games


def _distinct_choices(game: Game, games: list[np.ndarray]) -> BookMoves:
    rows = np.unique(np.vstack([np.zeros((0, 2 * game.state_words), np.int64), *games]), axis=0)
    moves = BookMoves(game, *(np.ascontiguousarray(half) for half in np.hsplit(rows, 2)))
    return moves[game.all_children(moves.states)[1] > 1]
