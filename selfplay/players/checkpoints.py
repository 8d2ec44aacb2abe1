"""Trained players on disk: a checkpoint, a run's best, or the one that ships for a game."""

from pathlib import Path
from typing import TYPE_CHECKING

from models.registry import CHECKPOINT, game_in_header
from search.errors import SelfplayError
from search.game import Game
from search.games import DEFAULT_GAME, load_game
from search.support.files import user_path
from selfplay.players.specs import Spec

if TYPE_CHECKING:
    from models.checkpoint import Checkpoint
    from models.model import Model

BEST = "best.safetensors"  # in a run's folder

_PACKAGE = Path(__file__).parent.parent


def load_model(spec: Spec, game: Game | str | None = None) -> "Model":
    """The `torch.nn.Module` in a checkpoint, in a run's folder (its best), or of `pretrained`."""
    return load_checkpoint(spec, game).model


def load_checkpoint(spec: Spec, game: Game | str | None) -> "Checkpoint":
    from models.checkpoint import Checkpoint  # players without a network need not wait for torch

    path = _pretrained(load_game(game or DEFAULT_GAME)) if spec == "pretrained" else _file_in(user_path(spec))
    return Checkpoint.load(path, load_game(game) if game else None)


def checkpoint_game(path: Path) -> Game:
    """From the header alone."""
    file = _file_in(path)
    return game_in_header(file, CHECKPOINT.read_header(file))


def pretrained_file(game: str) -> Path | None:
    # A wheel has them inside the package; a checkout, beside it.
    folders = (_PACKAGE / "pretrained", _PACKAGE.parent / "checkpoints" / "pretrained")
    return next((path for folder in folders if (path := folder / f"{game}.safetensors").exists()), None)


def _pretrained(game: Game) -> Path:
    if (path := pretrained_file(game.name)) is None:
        named = game.name if game.source is None else game.source.path
        raise SelfplayError(f"there is no pretrained player for {game.name}; make one with: selfplay train {named}")
    return path


def _file_in(path: Path) -> Path:
    if not path.is_dir():
        return path
    if not (path / BEST).exists():
        raise SelfplayError(f"{path} holds no {BEST}: name a run's folder, or a checkpoint file")
    return path / BEST
