"""The evaluator socket: a compiled function that scores a state for the side to move, and the numbers it reads.

    evaluate(rules, state, dimensions, weights) -> float32

`dimensions` holds whole numbers, such as a layer's width. Each search has its own copy of them for each side, in which
a kernel may keep workspace that save it work. Zero is the value of a draw.
"""

import math
import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
from numba import types

from search.bits import WORD_BITS
from search.compiler import Kernel, address_of, compiled, entry_point
from search.errors import check_range, unknown
from search.pointers import (
    REALS,
    WORDS,
    Reals,
    Struct,
    Words,
    address,
    aligned_copy,
    caller,
    pointer,
    reals_at,
    scratch,
    struct,
)
from search.position import Position
from search.rules import RULES_TYPE, write_features

SEARCHER, OPPONENT = range(2)  # who is to move at a node of a search: its `mover`

WIN = 10_000.0  # a won game scores this for each point of its payoff, less one for each ply until then
MAX_EVALUATION = 9_000.0  # evaluations are clipped here, so that none passes for a win
MAX_HAND_WEIGHT = 500

EVALUATE = types.float32(RULES_TYPE, WORDS, WORDS, REALS)
EVALUATOR = np.dtype(
    [("kernel", np.int64), ("dimensions", np.int64), ("dimension_count", np.int64), ("weights", np.int64, (2,))],
    align=True,
)

_call_evaluate = caller(EVALUATE)


class Evaluator:
    """A kernel with its own copy of the weights.

    `reply_weights` are read in place of `weights` where the searcher's opponent is to move. They let a model judge
    every leaf from the searcher's side of the board. `is_slow` says that its answers are worth prepare_state.
    `pruning_scale` is a lead that is seldom lost again, such as a man in checkers; a selective search prunes by it.
    """

    is_compiled = True

    def __init__(
        self,
        kernel: Kernel,
        weights: npt.ArrayLike = (),
        dimensions: npt.ArrayLike = (),
        reply_weights: npt.ArrayLike | None = None,
        is_slow: bool = False,
        pruning_scale: float = math.inf,
    ) -> None:
        self.is_slow, self.pruning_scale = is_slow, pruning_scale
        self.kernel = kernel
        self.weights = aligned_copy(np.asarray(weights, np.float32))
        self.reply_weights = (
            self.weights if reply_weights is None else aligned_copy(np.asarray(reply_weights, np.float32))
        )
        self.dimensions = np.array(dimensions, np.int64)

    def as_struct(self) -> np.ndarray:
        """Return the `EVALUATOR` struct. Its addresses are valid for as long as this object lives."""
        return struct(
            EVALUATOR,
            kernel=self._kernel_address(),
            dimensions=address(self.dimensions),
            dimension_count=len(self.dimensions),
            weights=(address(self.weights), address(self.reply_weights)),
        )

    def for_search(self, side: int, abandon: Callable[[BaseException], None]) -> "Evaluator":
        """What one search for this side calls. It may `abandon` the search, with the cause."""
        return self

    def values(self, rules: np.ndarray, states: np.ndarray, mover: int = SEARCHER) -> np.ndarray:
        check_range("mover", mover, SEARCHER, OPPONENT)
        values = np.empty(len(states))
        _evaluate_all(self.as_struct(), rules, np.ascontiguousarray(states), self.dimensions.copy(), mover, values)
        return values

    def __call__(self, position: Position, mover: int = SEARCHER) -> float:
        """Return the position's value for the side to move, which is the `SEARCHER` or its `OPPONENT`."""
        return float(self.values(position.game.rules, np.array([position.state]), mover)[0])

    def _kernel_address(self) -> int:
        return address_of(self.kernel, EVALUATE)

    def __reduce__(self) -> tuple[Any, ...]:
        """Its kernel travels by name, so that another process takes it from its own cache."""
        kernel = f"{self.kernel.__module__}:{self.kernel.__name__}"
        replies = None if self.reply_weights is self.weights else self.reply_weights
        return _arrived, (kernel, self.weights, self.dimensions, replies, self.is_slow, self.pruning_scale)


def _arrived(kernel: str, *numbers: Any) -> Evaluator:
    return Evaluator(pkgutil.resolve_name(kernel), *numbers)


@dataclass(frozen=True)
class HandWeighted:
    """An evaluation written by hand. Its kernel reads the weights in the order in which they are named here."""

    kernel: Kernel
    weights: Mapping[str, float]

    def evaluator(self, **changes: float) -> Evaluator:
        for name, value in changes.items():
            if name not in self.weights:
                raise unknown("weight", name, self.weights)
            check_range(name, value, -MAX_HAND_WEIGHT, MAX_HAND_WEIGHT, whole=False)
        return Evaluator(self.kernel, list({**self.weights, **changes}.values()))


def write_score(score: float) -> str:
    """A search's score as people read it."""
    if abs(score) <= MAX_EVALUATION:
        return f"{round(score, 2) + 0.0:+.2f}"
    points = round(abs(score) / WIN)
    size = f" of {points}" if points > 1 else ""
    return f"{'win' if score > 0 else 'loss'}{size} in {round(points * WIN - abs(score))}"


def finished_score(payoff: int, plies: int) -> float:
    """Return the score of a game that ends with this payoff after so many plies. A quicker win scores more."""
    return payoff * WIN - (plies if payoff > 0 else -plies if payoff < 0 else 0)


def expected_results(scores: np.ndarray, max_payoff: int) -> np.ndarray:
    """Turn a search's scores into expected payoffs, as shares from -1 to 1 of the game's largest payoff."""
    return np.where(np.abs(scores) > MAX_EVALUATION, np.round(scores / WIN) / max_payoff, np.tanh(scores))


@compiled
def always_even(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """The evaluation of a player who knows only the rules."""
    return 0.0


@compiled
def piece_count(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """The mover's pieces less the opponent's, in any game: the first half of the features are the mover's."""
    bits, lead = scratch(), 0
    write_features(rules, state, bits)
    for feature in range(rules.feature_count):
        if bits[feature // WORD_BITS] >> feature % WORD_BITS & 1:
            lead += 1 if 2 * feature < rules.feature_count else -1
    return weights[0] * lead


@compiled
def evaluate(evaluator: Struct, rules: Struct, state: Words, workspace: Words, mover: int) -> float:
    """`workspace` began as a copy of the evaluator's dimensions."""
    arguments = (rules, state, workspace, reals_at(evaluator.weights[mover]))
    value = float(_call_evaluate(evaluator.kernel, arguments))
    return min(value, MAX_EVALUATION) if value > -MAX_EVALUATION else -MAX_EVALUATION  # NaN is clipped too


@entry_point
def _evaluate_all(
    evaluator: np.ndarray, rules: np.ndarray, states: np.ndarray, workspace: np.ndarray, mover: int, values: np.ndarray
) -> None:
    for row in range(len(states)):
        values[row] = evaluate(evaluator[0], rules[0], pointer(states[row]), pointer(workspace), mover)
