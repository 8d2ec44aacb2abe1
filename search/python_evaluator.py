"""Any Python function of a position as an evaluator. The compiled search calls back for each leaf, which is slow."""

import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from search.errors import SelfplayError, quoted
from search.evaluator import MAX_EVALUATION, Evaluator
from search.game import Game
from search.position import Position

_WORDS, _REALS = ctypes.POINTER(ctypes.c_int64), ctypes.POINTER(ctypes.c_float)
_KERNEL = ctypes.CFUNCTYPE(ctypes.c_float, ctypes.c_void_p, _WORDS, _WORDS, _REALS)


class PythonEvaluator(Evaluator):
    is_compiled = False

    def __init__(self, game: Game, function: Callable[[Position], Any]) -> None:
        super().__init__(None, weights=[0], reply_weights=[1], is_slow=True)  # the weight tells whose turn it is
        self._game, self._function = game, function

    def __call__(self, position: Position, ply: int = 0) -> float:
        answer = self._function(position)
        try:
            if not math.isnan(value := float(answer)):
                return float(np.float32(max(-MAX_EVALUATION, min(value, MAX_EVALUATION))))
        except (TypeError, ValueError):
            pass
        raise SelfplayError(f"the evaluator must return a number, and gave {quoted(answer)} for {position}")

    def values(self, rules: np.ndarray, states: np.ndarray, ply: int = 0) -> np.ndarray:
        return np.array([self(Position(self._game, tuple(state), 0)) for state in states.tolist()])

    def for_search(self, side: int, abandon: Callable[[BaseException], None]) -> Evaluator:
        def call_back(rules: int, state: Any, notes: Any, weights: Any) -> float:
            try:
                return self(Position(self._game, tuple(state[: self._game.state_words]), side ^ int(weights[0])))
            except BaseException as error:  # it cannot pass through compiled code
                abandon(error)
                return 0.0

        bound = PythonEvaluator(self._game, self._function)
        bound.kernel = _KERNEL(call_back)
        return bound

    def _kernel_address(self) -> int:
        return ctypes.cast(self.kernel, ctypes.c_void_p).value or 0  # each search gets its own, from `for_search`
