"""Turning a user's `torch.nn.Module` into a model, and checking that the model computes the same scores."""

import numpy as np
import torch

from models.lowering.graph import NotLowerableError
from models.lowering.tracing import trace
from models.model import Model
from models.own.base import copy_of
from models.own.comparison import TRACED_ROWS, agree, sample_states
from models.own.module import ModuleModel, register
from models.own.traced import TracedModel
from models.settings import TracedSettings
from search.errors import SelfplayError, quoted
from search.evaluator import MAX_EVALUATION
from search.game import Game
from search.support.standard_error import warn

_PERTURBATION = 0.05


def model_of(module: torch.nn.Module, game: Game) -> Model:
    """Return a model with a copy of the module's weights. The module itself is not changed.

    If it cannot be compiled, one line says why, and the model plays through torch.
    """
    module = checked_copy(module, game)
    if isinstance(module, Model):
        return module
    try:
        with torch.random.fork_rng([]):
            return _compiled(module, game, sample_states(game))
    except NotLowerableError as error:
        warn(f"The network {error.cause}, so it cannot be compiled. It plays through torch, which is slower.")
        model = ModuleModel(game, register(module, game))
        return model.load_vector(weights_of(module, model))


def checked_copy(module: object, game: Game) -> torch.nn.Module:
    """Return a float32 copy in eval mode, after checking that it maps a batch of feature rows to one score each."""
    if not isinstance(module, torch.nn.Module):
        raise SelfplayError(f"a network must be a torch.nn.Module, not {quoted(module)}")
    if isinstance(module, Model) and module.game != game:
        raise SelfplayError(f"that model is for {module.game.name}, not {game.name}")
    shape = (TRACED_ROWS, module.input_count if isinstance(module, Model) else game.feature_count)
    try:
        module = copy_of(module).to("cpu", torch.float32).eval()
        for layer in module.modules():
            if isinstance(layer, torch.nn.Embedding | torch.nn.EmbeddingBag):
                layer.sparse = False  # Adam takes only dense gradients
        with torch.no_grad():  # a lazy layer makes its weights here
            scores = module(torch.zeros(shape))
    except SelfplayError:
        raise
    except Exception as error:
        raise SelfplayError(
            f"the network fails on a batch of {game.name}'s features, of shape {shape}: {type(error).__name__}: {error}"
        ) from error
    given = tuple(scores.shape) if isinstance(scores, torch.Tensor) else type(scores).__name__
    if given not in ((TRACED_ROWS,), (TRACED_ROWS, 1)):
        raise SelfplayError(f"the network must give one score for each row, but gave {given} for the shape {shape}")
    if not any(tensor.is_floating_point() for tensor in module.state_dict().values()):
        raise SelfplayError("the network has no weights: keep its layers in attributes, or in a torch.nn.ModuleList")
    return module


def weights_of(module: torch.nn.Module, model: Model) -> np.ndarray:
    """Return a module's weights as a vector for the model that was made from it, or from a module like it."""
    if isinstance(module, Model):
        return module.vector()
    tensors = module.state_dict()
    return np.concatenate(
        [tensors[name.removeprefix("network.")].numpy(force=True).ravel() for name in model.tensors()]
    )


@torch.no_grad()
def _compiled(module: torch.nn.Module, game: Game, states: np.ndarray) -> TracedModel:
    """Trace and lower the module, or raise `NotLowerableError` if that fails or changes what it computes."""
    features = torch.from_numpy(game.features(states)).float()
    with torch.enable_grad():
        model = TracedModel(game, TracedSettings(trace(copy_of(module), features[:TRACED_ROWS])))
    if not model.tensors():
        raise NotLowerableError("uses none of its weights")

    # Weights that start at 0 or 1 could hide a mistake, so the check is repeated with others.
    perturbed = copy_of(module)
    for tensor in perturbed.parameters():
        tensor.add_(_PERTURBATION * torch.randn(tensor.shape, generator=torch.Generator().manual_seed(tensor.numel())))
    for original in (module, perturbed):
        expected = original(features).clamp(-MAX_EVALUATION, MAX_EVALUATION).numpy()
        if not agree(model.load_vector(weights_of(original, model)).evaluator().values(game.rules, states), expected):
            raise NotLowerableError("gives other scores when it is compiled")

    # The graph was traced in eval mode, and knows only how dropout and batch norms differ in training.
    outcomes = []
    for each in (perturbed.train(), model.train()):
        torch.default_generator.manual_seed(0)
        outcomes.append(each(features).numpy())
    if not (agree(*outcomes) and agree(model.vector(), weights_of(perturbed, model))):
        raise NotLowerableError("does something of its own in training mode")
    return model.load_vector(weights_of(module, model)).eval()
