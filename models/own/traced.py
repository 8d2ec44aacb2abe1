"""The model `traced` is a user's network as a graph of operations. It trains and plays without the user's code."""

import functools

import torch

from models.lowering.graph import Graph, NotLowerableError
from models.lowering.operations import OPERATIONS, lower
from models.lowering.program import Program
from models.own.base import OwnModel
from models.settings import TracedSettings
from search.errors import SelfplayError
from search.evaluator import Evaluator
from search.game import Game


class TracedModel(OwnModel):
    """Torch runs this model's graph for training, and the search runs the program that the graph is lowered to."""

    name = "traced"

    def __init__(self, game: Game, settings: TracedSettings) -> None:
        super().__init__(game, settings)
        if not settings.graph:
            raise SelfplayError("the model traced stands for a network of your own: name its file with --model FILE.py")
        try:
            self._graph, self._program = _lowered(settings.graph, game.feature_count)
            self.network = _holder(self._graph)
        except SelfplayError:
            raise
        except Exception as error:  # a checkpoint may hold any text in place of a graph
            raise NotLowerableError(f"has a malformed graph ({type(error).__name__})") from error
        self.is_random, self.is_costly = self._graph.is_random, self._program.is_costly
        self.eval()

    def evaluator(self) -> Evaluator:
        return self._program.evaluator(self._in_graph_order())

    def _run(self, rows: torch.Tensor, training: bool) -> torch.Tensor:
        return self._graph.run(rows, self._in_graph_order(), training)

    def _in_graph_order(self) -> list[torch.Tensor]:
        tensors = self.network.state_dict(keep_vars=True)
        return [tensors[name] for name in self._graph.shapes]


@functools.lru_cache(8)  # a run builds its model many times
def _lowered(text: str, feature_count: int) -> tuple[Graph, Program]:
    graph = Graph.parse(text, OPERATIONS)
    return graph, lower(graph, feature_count)


def _holder(graph: Graph) -> torch.nn.Module:
    """Return a tree of empty modules that holds the graph's tensors, as zeros, under their dotted names."""
    root = torch.nn.Module()
    for name, shape in graph.shapes.items():
        *path, leaf = name.split(".")
        owner = root
        for part in path:
            if part not in dict(owner.named_children()):
                owner.add_module(part, torch.nn.Module())
            owner = owner.get_submodule(part)
        if name in graph.trainable:
            owner.register_parameter(leaf, torch.nn.Parameter(torch.zeros(shape)))
        else:
            owner.register_buffer(leaf, torch.zeros(shape))
    return root
