"""Players by name: `material@king=1.3,depth=4`, a checkpoint, a run's folder, `pretrained`, `random`."""

import os
import re
from collections.abc import Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from search.engine.searcher import Searcher
from search.errors import SelfplayError, quoted, unknown
from search.evaluator import Evaluator, always_even
from search.exact.budget import Budget
from search.files import user_path
from search.game import Game
from search.games import DEFAULT_GAME, load_game
from search.limits import Limits, Refinements
from search.user_files import is_python_file
from selfplay.own_evaluators import Evaluate, evaluator_in, evaluator_of
from selfplay.players import PerfectPlayer, Player, SearchPlayer
from selfplay.protocols.outside_engine import OutsideEngine
from selfplay.training.run_folder import BEST

if TYPE_CHECKING:
    from models.checkpoint import Checkpoint
    from models.model import Model
    from search.exact.solver import Solver

Spec = str | os.PathLike[str]
Entrant = Spec | Player | Evaluate  # whatever can be seated

_FOR_EVERY_GAME = ("random", "pretrained", "perfect")
BUILT_IN = ("material", "heuristic", "table", *_FOR_EVERY_GAME)
ENGINE = "engine:"
_BUDGET = tuple(field.name for field in fields(Budget))
_LIMITS = tuple(field.name for field in fields(Limits))
_ENGINE_OPTIONS = (*_LIMITS, "timeout")
_REFINEMENTS = tuple(field.name for field in fields(Refinements))
_SWITCHES = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}
_PACKAGE = Path(__file__).parent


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


def load_model(spec: Spec, game: Game | str | None = None) -> "Model":
    """The `torch.nn.Module` in a checkpoint, in a run's folder (its best), or of `pretrained`."""
    return _load_checkpoint(spec, game).model


def _load_checkpoint(spec: Spec, game: Game | str | None) -> "Checkpoint":
    from models.checkpoint import Checkpoint  # players without a network need not wait for torch

    if spec == "pretrained":
        path = _pretrained(load_game(game or DEFAULT_GAME))
    elif (path := user_path(spec)).is_dir():
        if not (path / BEST).exists():
            raise SelfplayError(f"{path} holds no {BEST}: name a run's folder, or a checkpoint file")
        path /= BEST
    return Checkpoint.load(path, load_game(game) if game else None)


def has_own_limit(spec: Spec) -> bool:
    return any(option.partition("=")[0].strip().lower() in _LIMITS for option in split_spec(spec)[1].split(","))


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
                return load_model(_existing(name)).game
    return load_game(DEFAULT_GAME)


def build_player(spec: Entrant, game: Game, limits: Limits, seed: int = 0) -> Player:
    """`limits` hold unless the spec sets a limit of its own."""
    if isinstance(spec, Player):  # it has its limits already
        spec.check_plays(game)
        return spec
    if callable(spec):
        return SearchPlayer(
            getattr(spec, "__name__", type(spec).__name__), game, Searcher(evaluator_of(spec, game), limits), seed
        )
    label, (name, options) = os.fspath(spec), split_spec(spec)
    if name.startswith(ENGINE):
        values = _read_options(options, _ENGINE_OPTIONS)
        limits = Limits(**_pick(values, _LIMITS)) if _pick(values, _LIMITS) else limits
        return OutsideEngine(label, game, name.removeprefix(ENGINE), limits, values.get("timeout"))
    checkpoint, evaluator = None, None
    if name in BUILT_IN and name not in (*_FOR_EVERY_GAME, *game.hand_weighted):
        raise SelfplayError(f"{game.name} has no player {name}; its hand-set ones are {', '.join(game.hand_weighted)}")
    if is_python_file(name):
        evaluator = evaluator_in(user_path(name), game)
    elif name == "pretrained" or name not in BUILT_IN:
        checkpoint = _load_checkpoint(name if name in BUILT_IN else _existing(name), game)
        evaluator = checkpoint.model.twin()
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

    values = _read_options(options, (*_BUDGET, "endgames"))
    return Solver(game, Budget(**_pick(values, _BUDGET)), values.get("endgames", 0))


def _searcher(name: str, evaluator: Evaluator | None, options: str, game: Game, limits: Limits) -> Searcher:
    weights = tuple(game.hand_weighted[name].weights) if name in game.hand_weighted else ()
    values = _read_options(options, (*_LIMITS, *weights, "noise", "endgames", *_REFINEMENTS))
    if own_limits := _pick(values, _LIMITS):
        limits = Limits(**own_limits)
    if name == "random":
        return Searcher(Evaluator(always_even), Limits(nodes=1), noise=1.0)
    evaluator = evaluator or game.hand_weighted[name].evaluator(**_pick(values, weights))
    if values.get("endgames"):
        game.require_endgames().load(values["endgames"])
    return Searcher(
        evaluator, limits, Refinements(**_pick(values, _REFINEMENTS)), **_pick(values, ("noise", "endgames"))
    )


def split_spec(spec: Spec) -> tuple[str, str]:
    """The name and the options. A path may hold an @ of its own."""
    text = os.fspath(spec)
    name, at, options = text.rpartition("@")
    if isinstance(spec, str) and text.startswith(ENGINE):  # any other suffix is part of the command
        is_ours = re.fullmatch(rf"(\s*({'|'.join(_ENGINE_OPTIONS)})\s*=\s*[^\s,]*\s*(,|$))+", options)
        return (name, options) if at and is_ours else (text, "")
    if not at or os.path.exists(text) or (os.sep in options and name not in BUILT_IN):  # noqa: PTH110
        name, options = text, ""
    is_path = not isinstance(spec, str) and (name in BUILT_IN or name.startswith(ENGINE))
    return f".{os.sep}{name}" if is_path else name, options


def _existing(name: str) -> Path:
    path = user_path(name)
    if name and os.path.exists(path):  # noqa: PTH110  (unlike Path's, it takes any text)
        return path
    if os.sep in name or path.suffix:
        raise SelfplayError(f"there is no checkpoint or run folder at {name}")
    raise unknown("player", name, (*BUILT_IN, "a checkpoint file", "a run's folder"))


def pretrained_file(game: str) -> Path | None:
    # A wheel has them inside the package; a checkout, beside it.
    folders = (_PACKAGE / "pretrained", _PACKAGE.parent / "checkpoints" / "pretrained")
    return next((path for folder in folders if (path := folder / f"{game}.safetensors").exists()), None)


def _pretrained(game: Game) -> Path:
    if (path := pretrained_file(game.name)) is None:
        named = game.name if game.source is None else game.source.path
        raise SelfplayError(f"there is no pretrained player for {game.name}; make one with: selfplay train {named}")
    return path


def _read_options(options: str, known: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for option in filter(str.strip, options.split(",")):
        key, equals, text = (part.strip().lower() for part in option.partition("="))
        if not equals:
            raise SelfplayError(f"write {quoted(option)} as name=value, such as depth=6")
        if key not in known:
            raise unknown("option", key, known)
        if key in values:
            raise SelfplayError(f"{key} is given twice")
        values[key] = _switch(key, text) if key in _REFINEMENTS else _number(key, text)
    return values


def _switch(key: str, text: str) -> bool:
    if text not in _SWITCHES:
        raise SelfplayError(f"{key} must be on or off, not {quoted(text)}")
    return _SWITCHES[text]


def _number(key: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise SelfplayError(f"{key} must be a number, not {quoted(text)}") from None
    return int(number) if number.is_integer() else number


def _pick(values: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: values[key] for key in keys if key in values}
