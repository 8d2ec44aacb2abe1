"""The solver for games of chance. It keeps the equities that `value_iteration` has found, for each game."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np

from search.errors import CheckpointError, SelfplayError
from search.exact.budget import Budget, OutOfReachError
from search.exact.solution import Solution
from search.exact.value_iteration import EquityTable
from search.game import Game
from search.position import Position
from search.rules import EXTRA_TURN, FLAGS, FORCED, MOVE, STATE
from search.support.kernel_cache import cache_root
from search.support.standard_error import warn
from search.support.tensor_files import TensorFormat

TABLE = TensorFormat("equity table", version=1, has_checksum=True)
SAVED_POSITIONS = 2_000_000  # a built-in game's table is kept on disk if it is this large, and so takes minutes
EQUAL = 1e-6  # equities that differ by less than this count as equal

_tables: dict[int, EquityTable] = {}  # by the game's id, since two versions of a game in a notebook compare equal
_lock = threading.RLock()


class EquitySolver:
    """A solver that has the methods of `Solver`. It finds the equities of all that can follow a position at once."""

    def __init__(self, game: Game, budget: Budget | None = None, progress: bool = False) -> None:
        self.game, self._budget, self._progress = game, budget or Budget(), progress

    def at_most(self, seconds: float) -> "EquitySolver":
        """Return a solver whose time budget is at most `seconds`."""
        return EquitySolver(self.game, replace(self._budget, seconds=min(seconds, self._budget.seconds)))

    def solve(self, position: Position) -> Solution:
        """Return a position's equity and its best moves."""
        equity, moves, nodes = self.best(position)
        plies = None if position.outcome is None else 0
        return Solution(int(np.sign(equity)), moves, moves[:1], plies, None, nodes, equity)

    def best(self, position: Position) -> tuple[float, list[str], int]:
        """Return a position's equity, the moves that achieve it, and the number of positions in the table."""
        if position.payoff is not None:
            return position.payoff, [], 0
        by_code, chances = self.move_equities(position), position.chances()
        equities = {move: by_code[position.move_code(move)] for move in position.moves()}
        size = len(self._table().states)
        if chances:
            return sum(chances[outcome] * equities[outcome] for outcome in chances), [], size
        best = max(equities.values())
        return best, [move for move, equity in equities.items() if equity > best - EQUAL], size

    def final_score(self, position: Position) -> float:
        """Return the exact score of a finished game."""
        return position.payoff or 0

    def payoff_of(self, score: float) -> float:
        """Return the points that an exact score stands for."""
        return float(score)

    def move_equities(self, position: Position) -> dict[int, float]:
        """Return the equity after each move or outcome of an unfinished position, for its side to move, by code."""
        children = self.game.children(position.state)
        states = np.ascontiguousarray(children[:, STATE:])
        equities = self._table().look_up(states)
        for row in np.flatnonzero(np.isnan(equities)).tolist():
            child = Position(self.game, tuple(states[row].tolist()), 0)
            if position.chances() and child.status == FORCED:  # the table leaves out such a position
                equities[row] = max(self.move_equities(child).values())
            else:
                equities[row] = self.table_with(child).look_up(states[row : row + 1])[0]
        signs = np.where(children[:, FLAGS] & EXTRA_TURN, 1, -1)
        return dict(zip(children[:, MOVE].tolist(), (signs * equities + 0.0).tolist(), strict=True))

    def table_with(self, position: Position) -> EquityTable:
        """Return the game's table, after adding this position if necessary."""
        with _lock:
            table = known = self._table()
            if np.isnan(known.look_up(np.array([position.state]))[0]):
                try:
                    table = _tables[id(self.game)] = known.extended(position.state, self._budget, self._progress)
                except OutOfReachError as error:
                    raise OutOfReachError(f"{self.game.name} is out of the solver's reach here: {error}") from None
                if self.game.is_built_in and len(table.states) >= len(known.states) + SAVED_POSITIONS:
                    save_table(table, _path_of(self.game))
            return table

    def _table(self) -> EquityTable:
        game = self.game
        with _lock:
            if id(game) not in _tables:
                saved = load_table(game, _path_of(game)) if game.is_built_in and _path_of(game).exists() else None
                _tables[id(game)] = saved or EquityTable.empty(game)
            return _tables[id(game)]


def _path_of(game: Game) -> Path:
    return cache_root() / "equities" / f"{game.name}-v{TABLE.version}.safetensors"


def save_table(table: EquityTable, path: Path) -> None:
    """Write a table to a file, or warn that it could not be kept."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        TABLE.write(path, {"states": table.states, "equities": table.equities}, {"game": table.game.name})
    except (OSError, SelfplayError) as error:
        warn(f"The equities could not be kept for next time: {error}")


def load_table(game: Game, path: Path) -> EquityTable | None:
    """Read a table from a file. If that is damaged, warn and return None, so that the game is solved again."""
    try:
        tensors, header = TABLE.read(path)
        states, equities = tensors.get("states", np.zeros(0)), tensors.get("equities", np.zeros(0))
        if header.get("game") != game.name or states.shape != (len(equities), game.state_words):
            raise CheckpointError(f"{path} is not a table of {game.name}")
    except SelfplayError as error:
        warn(f"{error}; it is not used")
        return None
    return EquityTable.of(game, states.astype(np.int64), equities.astype(np.float64))
