"""Loads trained players: a checkpoint file, a run's champion, or the pretrained player for a game."""

import hashlib
import pickle
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from models.registry import CHECKPOINT, game_in_header, new_model
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.game import Game
from search.games import DEFAULT_GAME, load_game
from search.games.registry import without_komi
from search.support import kernel_cache
from search.support.files import check_writable, user_path
from selfplay.installation import PRETRAINED
from selfplay.players.specs import Spec

if TYPE_CHECKING:
    import torch

    from models.checkpoint import Checkpoint
    from models.model import Model

BEST = "best.safetensors"  # the champion's file in a run's folder
STATE, EARLIER_STATE = "state.safetensors", "state-before.safetensors"  # these are beside it, but are no players
_MOST_CACHED_BYTES = 8_000_000


def load_model(spec: Spec, game: Game | str | None = None, *, model: Any = None) -> "Model":
    """Load a trained network as a `torch.nn.Module`.

    Args:
        spec: The path of a checkpoint, the path of a run's folder (for its champion), or "pretrained".
        game: A `Game` or its name. It picks the pretrained network, and a checkpoint must be for this game. The default
            is the checkpoint's own game, or checkers for "pretrained".
        model: The network's definition, as `run_training` takes it. Only a network of your own that could not be
            compiled needs this.

    Returns:
        The model. It maps a batch of feature rows, which `model.inputs(positions)` builds, to one score each for the
            side to move. The tanh of a score is the expected outcome, from -1 for the worst loss to 1.

    Raises:
        CheckpointError: The file cannot be used.
        SelfplayError: The folder has no champion, or the game has no pretrained network.

    Example:
        >>> import selfplay
        >>> model = selfplay.load_model("pretrained", "tictactoe")
        >>> start = model.game.start()
        >>> model(model.inputs([start, start])).shape
        torch.Size([2])
    """
    return load_checkpoint(spec, game, model).model


def save_model(
    model: "torch.nn.Module", path: Spec, game: Game | str | None = None, *, overwrite: bool = False
) -> Path:
    """Write a checkpoint, which can then be named as a player or as `--init`.

    Args:
        model: A model from `load_model`, whose weights you may have changed, or any `torch.nn.Module` that maps a batch
            of feature rows to one score each. It is not changed.
        path: The file to write, usually with the suffix `.safetensors`.
        game: A `Game` or its name. A module of your own needs this.
        overwrite: Whether to replace an existing file.

    Returns:
        The file's path.

    Raises:
        SelfplayError: The model does not fit the game, or the file exists or cannot be written.
        CheckpointError: The checkpoint would not open again, for example because a weight is NaN.

    Example:
        >>> import selfplay
        >>> model = selfplay.load_model("pretrained", "tictactoe")
        >>> model.bias.data += 0.5
        >>> path = selfplay.save_model(model, "changed.safetensors")
        >>> bool(selfplay.load_model(path).bias == model.bias)
        True
    """
    from models.checkpoint import Checkpoint
    from models.own.wrapping import model_of

    if game is None and not isinstance(game := getattr(model, "game", None), Game):
        raise SelfplayError("a module of your own does not say which game it plays: pass game=")
    check_writable(path := user_path(path), overwrite)
    Checkpoint(model_of(model, load_game(game)), {}).check().save(path)
    return path


def load_checkpoint(spec: Spec, game: Game | str | None, model: Any = None) -> "Checkpoint":
    """Load a checkpoint, which holds a model and says where it came from. The arguments are as for `load_model`."""
    from models.checkpoint import Checkpoint  # these load torch, which players without a network do not need
    from selfplay.players.user_networks import UserNetwork

    path, wanted = _file_of(spec, game), load_game(game) if game else None
    if model is not None:
        UserNetwork.of(model).register(wanted or checkpoint_game(path))
    if wanted is not None and wanted.komi is not None and _plays_any_komi(path, wanted):
        return Checkpoint.load(path).for_game(wanted)
    return Checkpoint.load(path, wanted)


def load_evaluator(spec: Spec, game: Game, model: Any = None) -> tuple[Evaluator, Mapping[str, Any]]:
    """Return a checkpoint's evaluator and its origin. The cache keeps them, since torch takes a second to import."""
    key = _cache_key(spec, game) if game.is_built_in and model is None else None
    if key and (known := kernel_cache.stored(new_model, key)):
        return pickle.loads(known)
    checkpoint = load_checkpoint(spec, game, model)
    loaded = checkpoint.model.evaluator(), checkpoint.origin
    if key and loaded[0].is_compiled and key == _cache_key(spec, game):  # a run may have replaced the file meanwhile
        kernel_cache.store(new_model, key, pickle.dumps(loaded))
    return loaded


def _cache_key(spec: Spec, game: Game) -> bytes | None:
    with suppress(OSError):  # loading names the cause
        if (path := _file_of(spec, game)).is_file() and path.stat().st_size <= _MOST_CACHED_BYTES:
            return hashlib.sha256(game.name.encode() + path.read_bytes()).digest()
    return None


def _file_of(spec: Spec, game: Game | str | None) -> Path:
    return _pretrained(load_game(game or DEFAULT_GAME)) if spec == "pretrained" else _file_in(user_path(spec))


def _plays_any_komi(path: Path, game: Game) -> bool:
    """Say whether a checkpoint is for this game's board, and has learned to allow for the komi."""
    match CHECKPOINT.read_header(path):
        case {"game": str(name), "model": "conv", "origin": {"settings": {"komi_spread": spread}}} if spread:
            return without_komi(name) == without_komi(game.name)
    return False


def checkpoint_game(path: Path) -> Game:
    """Return the game of a checkpoint or a run's folder, reading only the file's header."""
    file = _file_in(path)
    return game_in_header(file, CHECKPOINT.read_header(file))


def pretrained_file(game: str) -> Path | None:
    """Return the path of the pretrained checkpoint for this game, or None if there is none. One serves every komi."""
    paths = (path for path in PRETRAINED.glob("*.safetensors") if without_komi(path.stem) == without_komi(game))
    return next(paths, None)


def _pretrained(game: Game) -> Path:
    if not game.is_built_in or (path := pretrained_file(game.name)) is None:
        named = game.name if game.source is None else game.source.path
        raise SelfplayError(f"there is no pretrained player for {game.name}; make one with: selfplay train {named}")
    return path


def _file_in(path: Path) -> Path:
    """Return the champion's file if the path is a run's folder, or else the path itself."""
    if not path.is_dir():
        return path
    if not (path / BEST).exists():
        raise SelfplayError(f"{path} holds no {BEST}: name a run's folder, or a checkpoint file")
    return path / BEST


def run_checkpoints(folder: Path) -> dict[int, Path]:
    """Return a run's checkpoints by generation. `best` is included if its generation has no file of its own."""
    saved = numbered_checkpoints(folder)
    origin = CHECKPOINT.read_header(folder / BEST).get("origin") if (folder / BEST).exists() else None
    if isinstance(origin, dict) and isinstance(origin.get("generation"), int):
        saved.setdefault(origin["generation"], folder / BEST)
    return saved


def numbered_checkpoints(folder: Path) -> dict[int, Path]:
    """Return those of a run's checkpoints that are named after their generation."""
    names = (re.fullmatch(r"gen-([0-9]+)\.safetensors", path.name) for path in folder.glob("gen-*"))
    return {int(name[1]): folder / name[0] for name in names if name}
