"""Three ways to find a tree's value. Each leaves behind what it has proved of every node that it visited."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from search.trees.tree import Node, Tree


@dataclass(slots=True)
class Visit:
    node: Node
    is_max: bool = True
    lower: float = -math.inf  # the node's value lies from here...
    upper: float = math.inf  # ...to here
    window: tuple[float, float] | None = None  # alpha and beta, as they stood when the node was left
    children: list["Visit"] = field(default_factory=list)  # the node's first ones; the rest were pruned

    def next_child(self) -> "Visit":
        self.children.append(Visit(self.node.children[len(self.children)], not self.is_max))
        return self.children[-1]

    def back_up(self, tree: Tree) -> None:
        """A child that was not visited might be worth anything."""
        if not self.node.children:
            self.lower = self.upper = tree.worth(self.node)
            return
        best, unseen = max if self.is_max else min, len(self.children) < len(self.node.children)
        self.lower = best([child.lower for child in self.children] + [-math.inf] * unseen)
        self.upper = best([child.upper for child in self.children] + [math.inf] * unseen)

    @property
    def leaves_visited(self) -> int:
        return sum(child.leaves_visited for child in self.children) or 1

    def choice(self, value: float) -> int:
        """The first move that is proved to be as good as `value` for whoever moves here."""
        proofs = (child.lower >= value if self.is_max else child.upper <= value for child in self.children)
        return next(index for index, is_proved in enumerate(proofs) if is_proved)


def minimax(tree: Tree, visit: Visit) -> None:
    """Look at everything."""
    for _ in visit.node.children:
        minimax(tree, visit.next_child())
    visit.back_up(tree)


def alphabeta(tree: Tree, visit: Visit, alpha: float = -math.inf, beta: float = math.inf) -> None:
    """MAX is already sure of `alpha`, and MIN of `beta`. Once they meet, the other moves cannot matter."""
    for _ in visit.node.children:
        alphabeta(tree, child := visit.next_child(), alpha, beta)
        alpha, beta = (max(alpha, child.lower), beta) if visit.is_max else (alpha, min(beta, child.upper))
        visit.window = alpha, beta
        if alpha >= beta:
            break
    visit.back_up(tree)


def best_first(tree: Tree, visit: Visit) -> None:
    """AO* on the AND/OR tree of MAX's strategies, which looks at the same leaves as Stockman's SSS*.

    A strategy promises the least of its leaves seen so far. Look at one more leaf of the most promising strategy,
    until that one has none left which could break its promise.
    """
    while visit.lower < visit.upper:
        _test_promise(tree, visit, visit.upper)


def _test_promise(tree: Tree, visit: Visit, promise: float) -> None:
    if visit.node.children:
        in_doubt = (child for child in visit.children if child.lower < promise <= child.upper)
        _test_promise(tree, next(in_doubt, None) or visit.next_child(), promise)
    visit.back_up(tree)


ALGORITHMS: dict[str, Callable[[Tree, Visit], None]] = {"minimax": minimax, "alphabeta": alphabeta, "sss": best_first}


def search_tree(tree: Tree, algorithm: str) -> Visit:
    """The root's `lower` and `upper` are both its value."""
    ALGORITHMS[algorithm](tree, root := Visit(tree.root))
    return root


def principal_variation(root: Visit) -> Iterator[tuple[str, Visit]]:
    """The moves of best play, and where each leads."""
    visit = root
    while visit.children:
        index = visit.choice(root.lower)
        move, visit = visit.node.moves[index], visit.children[index]
        yield move, visit


def strategy(visit: Visit, value: float) -> dict[str, object] | float:
    """How MAX makes sure of `value`: one move where MAX moves, all where MIN does, and at last a leaf's value."""
    if not visit.children:
        return visit.lower
    indices = [visit.choice(value)] if visit.is_max else range(len(visit.children))
    return {visit.node.moves[index]: strategy(visit.children[index], value) for index in indices}
