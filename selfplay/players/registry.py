"""The registry of players: each name or file, with its options, becomes a `Player`."""

import os
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from search.engine.limits import Limits, Refinements
from search.engine.searcher import Searcher
from search.errors import SelfplayError, quoted, unknown
from search.evaluator import Evaluator, always_even
from search.exact.budget import Budget
from search.files import user_path
from search.game import Game
from search.games import DEFAULT_GAME, load_game
from search.user_files import is_python_file
from selfplay.players.checkpoints import checkpoint_game, load_checkpoint
from selfplay.players.outside_engine import OutsideEngine
from selfplay.players.player import PerfectPlayer, Player, SearchPlayer
from selfplay.players.specs import (
    BUILT_IN,
    ENGINE,
    ENGINE_OPTIONS,
    FOR_EVERY_GAME,
    LIMITS,
    REFINEMENTS,
    Spec,
    read_options,
    split_spec,
)
from selfplay.players.user_evaluators import Evaluate, evaluator_in, evaluator_of

if TYPE_CHECKING:
    from search.exact.solver import Solver

Entrant = Spec | Player | Evaluate  # whatever can be seated

_BUDGET = tuple(field.name for field in fields(Budget))


def load_player(
    spec: Spec | Evaluate,
    game: Game | Spec | None = None,
    *,
    depth: int | None = None,
    nodes: int | None = None,
    ms: float | None = None,
    seed: int = 0,
) -> Player:
    """The player that `spec` names, or a search with that evaluator. The game is a checkpoint's own, else checkers."""
    return build_player(spec, game_of([spec], game), Limits(depth, nodes, ms), seed)


def game_of(players: Sequence[Entrant], game: Game | Spec | None) -> Game:
    """The game that was named; else that of the first player who has one of its own; else checkers."""
    if game is not None:
        return load_game(game)
    for player in players:
        if isinstance(own := getattr(player, "game", None), Game):
            return own
        if isinstance(player, str | os.PathLike):
            name = split_spec(player)[0]
            if name not in BUILT_IN and not name.startswith(ENGINE) and not is_python_file(name):
                return checkpoint_game(_existing(name))
    return load_game(DEFAULT_GAME)


def build_player(spec: Entrant, game: Game, limits: Limits, seed: int = 0) -> Player:
    """`limits` hold unless the spec sets a limit of its own."""
    if isinstance(spec, Player):  # it has its limits already
        spec.check_plays(game)
        return spec
    if callable(spec):
        name = getattr(spec, "__name__", type(spec).__name__)
        return SearchPlayer(name, game, Searcher(evaluator_of(spec, game), limits), seed)
    label, (name, options) = os.fspath(spec), split_spec(spec)
    if name.startswith(ENGINE):
        values = read_options(options, ENGINE_OPTIONS)
        limits = Limits(**_pick(values, LIMITS)) if _pick(values, LIMITS) else limits
        return OutsideEngine(label, game, name.removeprefix(ENGINE), limits, values.get("timeout"))
    checkpoint, evaluator = None, None
    if name in BUILT_IN and name not in (*FOR_EVERY_GAME, *game.hand_weighted):
        raise SelfplayError(
            f"{game.name} has no player {name}; its hand-weighted ones are {', '.join(game.hand_weighted)}"
        )
    if is_python_file(name):
        evaluator = evaluator_in(user_path(name), game)
    elif name == "pretrained" or name not in (*BUILT_IN, *game.hand_weighted):
        checkpoint = load_checkpoint(name if name in BUILT_IN else _existing(name), game)
        evaluator = checkpoint.model.evaluator()
    try:
        if name == "perfect":
            return PerfectPlayer(label, _solver(game, options), seed)
        return SearchPlayer(label, game, _searcher(name, evaluator, options, game, limits), seed, checkpoint)
    except SelfplayError as error:
        if not options:
            raise
        raise SelfplayError(f"in player {quoted(label)}: {error}") from error


def _solver(game: Game, options: str) -> "Solver":
    from search.exact.solver import Solver  # compiles the proof search, which other players do not need

    values = read_options(options, (*_BUDGET, "endgames"))
    return Solver(game, Budget(**_pick(values, _BUDGET)), values.get("endgames", 0))


def _searcher(name: str, evaluator: Evaluator | None, options: str, game: Game, limits: Limits) -> Searcher:
    weights = tuple(game.hand_weighted[name].weights) if name in game.hand_weighted else ()
    values = read_options(options, (*LIMITS, *weights, "noise", "endgames", *REFINEMENTS))
    if own_limits := _pick(values, LIMITS):
        limits = Limits(**own_limits)
    if name == "random":
        return Searcher(Evaluator(always_even), Limits(nodes=1), noise=1.0)
    evaluator = evaluator or game.hand_weighted[name].evaluator(**_pick(values, weights))
    if values.get("endgames"):
        game.require_endgames().load(values["endgames"])
    return Searcher(
        evaluator, limits, Refinements(**_pick(values, REFINEMENTS)), **_pick(values, ("noise", "endgames"))
    )


def _existing(name: str) -> Path:
    path = user_path(name)
    if name and os.path.exists(path):  # noqa: PTH110  (unlike Path's, it takes any text)
        return path
    if os.sep in name or path.suffix:
        raise SelfplayError(f"there is no checkpoint or run folder at {name}")
    raise unknown("player", name, (*BUILT_IN, "a checkpoint file", "a run's folder"))


def _pick(values: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: values[key] for key in keys if key in values}
