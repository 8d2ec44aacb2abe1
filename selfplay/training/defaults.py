"""The defaults that depend on the game. They follow from its measurements, so a user's game gets the same."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from search.engine.limits import DEFAULT_DEPTH
from selfplay.training.budget import default_work, generations_for
from selfplay.training.profile import Profile, profile_of

if TYPE_CHECKING:
    from search.game import Game

_MATCH_NODES, _NODE_WORK = 15_000, 2e-7  # in one game of gating or measuring, and the work of each if compiled
_WIDE = 15  # moves in a position; from here on, a second ply costs more than it teaches
_USUAL_ACTIVE, _USUAL_RATE = 20, 0.006

# The dice do the exploring, and make a deeper search costly.
_WITH_CHANCE = {"depth": 1, "noise": 0.0, "opening_plies": 0, "trace_decay": 0.5}
# With few moves it costs little to search every roll, but the dice alone would leave some choices untried.
_FEW_MOVES, _WITH_FEW_MOVES = 10, {"average_from": 1, "noise": 0.02, "opening_plies": 30, "variety": 3}
# Games cannot show whether a network knows the rare positions, so training visits them (variety, noise) and nothing
# evolves. So many random moves make a game's result unreliable, so it learns from the search's scores (trace_decay).
_SMALL = {
    **{"model": "mlp", "second_hidden": 64, "population": 1, "depth": 3, "noise": 0.3, "variety": 25},
    **{"trace_decay": 0.0, "learning_rate": 0.01, "weight_decay": 0.0, "averaging": 0.0},
}
_MANY_POSITIONS = 10_000  # a small game with more needs a wider network
# Its weights are shared, so it learns from smaller batches, and faster.
_CONV = {"learning_rate": 0.012, "batch_size": 256}
_POLICY_MOVES = 6  # with fewer moves in a position, a policy saves little
_POLICY_NODES = 40  # with a policy, a search of a few nodes is worth more than one of every move


def measuring_defaults(game: "Game") -> dict[str, Any]:
    """Return the values that every method takes."""
    profile = profile_of(game)
    affordable = (depth for depth in range(DEFAULT_DEPTH, 1, -1) if _is_affordable(profile, depth))
    values = {"match_depth": 1 if profile.is_small or game.has_chance else next(affordable, 1)}
    return values | {"verify_positions": 2_000 * game.is_small} | ({"depth": 1} if game.has_chance else {})


def learning_defaults(game: "Game", given: Mapping[str, Any], is_model_open: bool) -> dict[str, Any]:
    """Return the values with which learning from returns begins, beside those that the user has `given`."""
    profile = profile_of(game)
    has_policy = game.kernels.move_square is not None and not game.has_chance
    # Adam moves every weight equally far, so a sum of more inputs needs a lower rate.
    rate = float(f"{_USUAL_RATE * min(_USUAL_ACTIVE / max(profile.active, 1), 1):.2g}")
    by_model: dict[str, dict[str, Any]] = {
        "nnue": {"learning_rate": rate, "batch_size": 512, "nodes": 0},
        "conv": _CONV | {"nodes": _POLICY_NODES * (has_policy and "depth" not in given)},
    }
    # A policy shows its worth only in games of its own, which a rival never has. So it begins in the lead.
    is_conv_first = is_model_open and has_policy and profile.branching >= _POLICY_MOVES and not profile.is_small
    first, second = ("conv", "nnue") if given.get("model") == "conv" or is_conv_first else ("nnue", "conv")
    own = ",".join(f"{name}={value}" for name, value in by_model[second].items() if name not in given)
    values: dict[str, Any] = by_model[first] | {
        "model": first,
        "rivals": f"{second}@{own}" if is_model_open else "",
        "generations": generations_for(default_work(profile)),
        "depth": 2 if profile.branching < _WIDE else 1,
        "opening_plies": round(min(max(profile.length / 4, 4), 12)),
    }
    if is_model_open and first == "nnue":
        values |= {"derived": 1, "symmetric": 1}
    if profile.is_small:
        values |= _SMALL | {"opening_plies": round(profile.length)}
        values |= {"hidden": 256} if is_model_open and profile.positions > _MANY_POSITIONS else {}
    if game.has_chance:
        values |= _WITH_CHANCE | (_WITH_FEW_MOVES if profile.branching < _FEW_MOVES else {})
        if profile.branching < _FEW_MOVES and not given.get("init"):
            values["title_games"] = 0  # luck drowns the skill in gating games, which would keep an early champion
    return values


def _is_affordable(profile: Profile, depth: int) -> bool:
    return profile.nodes_at(depth) * profile.length * (1 + profile.python_work / _NODE_WORK) <= _MATCH_NODES
