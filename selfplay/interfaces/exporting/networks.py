"""`export_player` writes a player's network as ONNX, or an `nnue` as the integers that the search uses."""

import json
import logging
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from models.model import Model
from models.nnue.network import NNUE
from models.own.comparison import TRACED_ROWS, agree, sample_states
from models.polynomial import Polynomial
from search.engine.limits import Limits
from search.errors import SelfplayError
from search.game import Game
from search.support.files import check_writable, user_path, write_atomically
from selfplay.interfaces.exporting import archives
from selfplay.players.player import SearchPlayer
from selfplay.players.registry import game_of, opened_player
from selfplay.players.specs import Spec

if TYPE_CHECKING:
    from onnx import ModelProto

INTEGERS_KIND, INTEGERS_VERSION = "integer nnue", 1
ONNX_VERSION = 1  # of our inputs, outputs and metadata
ONNX_OPSET = 18

_ONNX_PACKAGES = ("onnx", "onnxscript", "onnxruntime")


def export_player(player: Spec | Model, out: Spec, *, game: Game | Spec | None = None, overwrite: bool = False) -> Path:
    """Write a player's network for other programs, as `selfplay export` does.

    Args:
        player: A checkpoint, a run's folder, "pretrained", or a model from `load_model`.
        out: The file to write. With the suffix `.onnx` it is ONNX, which needs the extra `selfplay[onnx]`. With `.npz`
            it holds the integer weights of an `nnue`. docs/exporting.md describes both.
        game: A `Game`, its name, or the path of its Python file. The default is the checkpoint's game.
        overwrite: Whether to replace an existing file.

    Returns:
        The file's path.

    Raises:
        SelfplayError: The player has no network, the format does not suit it, or the file exists or cannot be written.

    Example:
        >>> import numpy as np, selfplay
        >>> with np.load(selfplay.export_player("pretrained", "checkers.npz")) as network:
        ...     print(network["game"], network["weight"].dtype)
        checkers int16
    """
    path = user_path(out)
    if path.suffix.lower() not in (".onnx", archives.SUFFIX):
        raise SelfplayError(f"cannot write {path}: end its name with .onnx, or with .npz for an nnue's integers")
    check_writable(path, overwrite)
    model = player if isinstance(player, Model) else _model_of(player, game)
    if path.suffix.lower() == ".onnx":
        write_atomically(path, _checked_onnx(model))
    elif isinstance(model, NNUE):
        archives.write_archive(
            path, INTEGERS_KIND, INTEGERS_VERSION, model.game, vars(model.quantised()) | _derived(model)
        )
    else:
        raise SelfplayError(f"only an nnue has integer weights, and this model is {model.name}: write a .onnx file")
    return path


def _derived(model: Model) -> dict[str, object]:
    """Describe the inputs that follow the features, if the model reads any."""
    game = model.game
    about = {"derived_planes": game.derived_planes, "derived_flags": game.derived_flags}
    return about if model.input_count > game.feature_count else {}


def _model_of(player: Spec, game: Game | Spec | None) -> Model:
    with opened_player(player, game_of([player], game), Limits()) as loaded:
        load_model = loaded.load_model if isinstance(loaded, SearchPlayer) else None
    if load_model is None:
        raise SelfplayError(f"{loaded.name} has no network to export: name a checkpoint, a run's folder or pretrained")
    return load_model()


def _checked_onnx(model: Model) -> bytes:
    """Return the model as ONNX, after checking that onnxruntime gets the same scores from it as torch does."""
    if isinstance(model, Polynomial):
        raise SelfplayError("a polynomial has no ONNX form, because compiled code counts its terms")
    if not all(map(find_spec, _ONNX_PACKAGES)):
        raise SelfplayError(f"writing ONNX needs more packages: pip install {' '.join(_ONNX_PACKAGES)}")
    import onnxruntime

    game = model.game
    features = torch.from_numpy(model.input_rows(sample_states(game))).float()
    graph = _convert(model, features[:TRACED_ROWS])
    about = {"format_version": ONNX_VERSION, "game": game.name, "pieces": game.pieces, "squares": game.squares}
    graph.metadata_props.add(key="selfplay", value=json.dumps(about | _derived(model)))
    content = graph.SerializeToString()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    if not agree(session.run(None, {"features": features.numpy()})[0], model(features).numpy(force=True)):
        raise SelfplayError("onnxruntime gives other scores than torch does for this network, so nothing was written")
    return content


def _convert(model: Model, example: torch.Tensor) -> "ModelProto":
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it warns of every optional package that is missing
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                model,
                (example,),
                input_names=["features"],
                output_names=["score"],
                dynamic_shapes=({0: torch.export.Dim("batch")},),
                opset_version=ONNX_OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise SelfplayError(f"torch cannot write this network as ONNX: {cause}") from error
    assert program is not None
    graph = program.model_proto
    for node in graph.graph.node:
        node.ClearField("metadata_props")  # these hold stack traces, with the paths of the user's files
    return graph
