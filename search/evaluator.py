"""An evaluator scores a position. It consists of a kernel (a compiled function) and the numbers that the kernel reads.

    evaluate(rules, state, dimensions, weights) -> float32

The kernel returns the value of an unfinished state for the side to move. Higher is better, and zero is the value of a
draw. The caller clips the value to `MAX_EVALUATION` on either side of zero, and NaN is an error. In a game of chance,
values must be averaged, so the search converts each to an expected payoff: the game's largest payoff times its tanh.

    rules         the game's `RULES` struct, through which the kernel can ask for the state's features
    state         the position, which the kernel must not change
    dimensions    int64 parameters, such as a layer's width. Each search has its own copy for each mover, so the kernel
                  may also use it as a workspace, to keep results such as an accumulator from one call to the next
    weights       float32 parameters, which searches share and the kernel must not change

An evaluator may also have a policy, by which a selective search orders, reduces and prunes moves. This second kernel
overwrites each child's hint with a float32 logit: the logarithm of the move's chance to be best, plus any constant.

    policy(rules, state, dimensions, weights, children, count)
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
from search.errors import SelfplayError, check_range, unknown
from search.pointers import (
    INT,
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

SEARCHER, OPPONENT = range(2)  # the values of `mover`, which says who is to move at a node of a search

WIN = 10_000.0  # a win scores this for each point of its payoff, minus one for each ply until the game ends
MAX_EVALUATION = 9_000.0  # evaluations are clipped here, so that none is mistaken for a win
MAX_HAND_WEIGHT = 500

EVALUATE = types.float32(RULES_TYPE, WORDS, WORDS, REALS)
POLICY = types.void(RULES_TYPE, WORDS, WORDS, REALS, WORDS, INT)
EVALUATOR = np.dtype(
    [
        *((name, np.int64) for name in ("kernel", "policy", "dimensions", "dimension_count")),
        ("weights", np.int64, (2,)),
    ],
    align=True,
)

_call_evaluate, _call_policy = caller(EVALUATE), caller(POLICY)


class Evaluator:
    """A kernel, with its own copy of the kernel's parameters.

    Attributes:
        kernel: A `compiled` function that keeps the contract at the top of this module.
        weights: The kernel's float32 parameters.
        dimensions: The kernel's int64 parameters, which are also the initial content of its workspace.
        is_slow: Whether the kernel is slow enough that the search should cache its values in the transposition table.
        pruning_scale: The size of a lead that is seldom lost again, such as one man in checkers. A selective search
            measures its pruning thresholds in this unit, and infinity switches that pruning off.
        policy: The kernel that rates moves, or None.
        is_compiled: False if the kernel calls back into Python.
    """

    is_compiled = True

    def __init__(
        self,
        kernel: Kernel,
        weights: npt.ArrayLike = (),
        dimensions: npt.ArrayLike = (),
        is_slow: bool = False,
        pruning_scale: float = math.inf,
        policy: Kernel = None,
    ) -> None:
        self.is_slow, self.pruning_scale = is_slow, pruning_scale
        self.kernel, self.policy = kernel, policy
        self.weights = aligned_copy(np.asarray(weights, np.float32))
        self.dimensions = np.array(dimensions, np.int64)

    def as_struct(self) -> np.ndarray:
        """Return the `EVALUATOR` struct. Its addresses are valid for as long as this object lives."""
        return struct(
            EVALUATOR,
            kernel=self._kernel_address(),
            policy=address_of(self.policy, POLICY) if self.policy else 0,
            dimensions=address(self.dimensions),
            dimension_count=len(self.dimensions),
            weights=[address(self.weights_for(mover)) for mover in (SEARCHER, OPPONENT)],
        )

    def for_search(self, side: int, abandon: Callable[[BaseException], None]) -> "Evaluator":
        """Return the evaluator to use in one search, in which `side` is the searcher.

        A compiled evaluator returns itself. An evaluator that can fail calls `abandon` with the exception, which ends
        the search.
        """
        return self

    def values(self, rules: np.ndarray, states: np.ndarray, mover: int = SEARCHER) -> np.ndarray:
        """Return the value of each row of `states` for its side to move. `rules` is the game's `RULES` struct."""
        check_range("mover", mover, SEARCHER, OPPONENT)
        values = np.empty(len(states))
        workspace = aligned_copy(self.dimensions)
        _evaluate_all(self.as_struct(), rules, np.ascontiguousarray(states), workspace, mover, values)
        return values

    def __call__(self, position: Position, mover: int = SEARCHER) -> float:
        """Return the position's value for the side to move, which is the `SEARCHER` or its `OPPONENT`."""
        if math.isnan(value := float(self.values(position.game.rules, np.array([position.state]), mover)[0])):
            raise not_a_number(position)
        return value

    def weights_for(self, mover: int) -> np.ndarray:
        """Return the weights that the kernel reads where this side is to move."""
        return self.weights

    def _kernel_address(self) -> int:
        return address_of(self.kernel, EVALUATE)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the kernels by name, so that another process loads them from the cache of compiled code."""
        kernels = (each and f"{each.__module__}:{each.__name__}" for each in (self.kernel, self.policy))
        numbers = self.weights, self.dimensions, self.is_slow, self.pruning_scale
        return _unpickle_evaluator, (type(self), *kernels, *numbers)


def not_a_number(position: Position, knows_side: bool = True) -> SelfplayError:
    """Return the error for an evaluator that gave NaN in this position. A state alone does not say who is to move."""
    where = (str(position) or "the start") + ("" if knows_side else ", or the same with the sides exchanged")
    return SelfplayError(f"the evaluator must return a number, and gave NaN for {where}")


def _unpickle_evaluator(kind: type[Evaluator], kernel: str, policy: str | None, *numbers: Any) -> Evaluator:
    evaluator = kind(pkgutil.resolve_name(kernel), *numbers)
    evaluator.policy = policy and pkgutil.resolve_name(policy)
    return evaluator


@dataclass(frozen=True)
class HandWeighted:
    """A hand-written evaluation kernel with default weights, which it reads in the order given here."""

    kernel: Kernel
    weights: Mapping[str, float]
    dimensions: tuple[int, ...] = ()

    def evaluator(self, **changes: float) -> Evaluator:
        """Return an `Evaluator` with the default weights, except those that `changes` overrides by name."""
        for name, value in changes.items():
            if name not in self.weights:
                raise unknown("weight", name, self.weights)
            check_range(name, value, -MAX_HAND_WEIGHT, MAX_HAND_WEIGHT, whole=False)
        return Evaluator(self.kernel, list({**self.weights, **changes}.values()), self.dimensions)


def write_score(score: float) -> str:
    """Format a search's score for display, as in "+0.25" or "win in 3"."""
    if abs(score) <= MAX_EVALUATION:
        return f"{round(score, 2) + 0.0:+.2f}"
    points = round(abs(score) / WIN)
    size = f" of {points}" if points > 1 else ""
    return f"{'win' if score > 0 else 'loss'}{size} in {round(points * WIN - abs(score))}"


@compiled
def always_even(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Evaluate every position as a draw, which gives a player that knows only the rules."""
    return 0.0


@compiled
def piece_count(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Evaluate a position as the side to move's piece count minus its opponent's, times the first weight.

    This works in any game where the first half of the features describes the pieces of the side to move.
    """
    bits, lead = scratch(), 0
    write_features(rules, state, bits)
    for feature in range(rules.feature_count):
        if bits[feature // WORD_BITS] >> feature % WORD_BITS & 1:
            lead += 1 if 2 * feature < rules.feature_count else -1
    return weights[0] * lead


@compiled
def evaluate(evaluator: Struct, rules: Struct, state: Words, workspace: Words, mover: int) -> float:
    """Call an evaluator's kernel and clip its value. `workspace` must have begun as a copy of its dimensions."""
    arguments = (rules, state, workspace, reals_at(evaluator.weights[mover]))
    value = float(_call_evaluate(evaluator.kernel, arguments))
    return math.copysign(MAX_EVALUATION, value) if abs(value) > MAX_EVALUATION else value  # NaN stays NaN


@compiled
def rate_moves(evaluator: Struct, rules: Struct, state: Words, workspace: Words, children: Words, count: int) -> None:
    """Call an evaluator's policy."""
    _call_policy(evaluator.policy, (rules, state, workspace, reals_at(evaluator.weights[SEARCHER]), children, count))


@entry_point
def _evaluate_all(
    evaluator: np.ndarray, rules: np.ndarray, states: np.ndarray, workspace: np.ndarray, mover: int, values: np.ndarray
) -> None:
    for row in range(len(states)):
        values[row] = evaluate(evaluator[0], rules[0], pointer(states[row]), pointer(workspace), mover)
