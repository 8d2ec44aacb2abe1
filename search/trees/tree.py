"""A game tree, typed as nested lists or grown from a position. Values are for MAX, who moves at the root."""

import functools
import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from search.errors import NotationError, SelfplayError, quoted

if TYPE_CHECKING:
    from search.evaluator import Evaluator
    from search.position import Position

MAX_NODES = 1_000_000
MAX_POSITIONS = 30_000  # different ones, in a game's tree
MAX_DEPTH = 100
MAX_CHARACTERS = 4_000_000
MAX_VALUE = 1e15
OUTCOMES = {"W": 1, "D": 0, "L": -1}

_LEAST_WIN = 10_000  # where a tree has numbers too; the same as in the search
_TOKEN = re.compile(r"#[^\n]*|[][()]|[^][()\s,;#]+")


@dataclass(frozen=True, eq=False)
class Node:
    children: tuple["Node", ...] = ()
    moves: tuple[str, ...] = ()  # that lead to them
    value: float = 0.0  # of a leaf; infinite for a win or a loss
    label: str = ""  # its position

    @functools.cached_property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)

    @functools.cached_property
    def leaves(self) -> int:
        return sum(child.leaves for child in self.children) or 1


@dataclass(frozen=True)
class Tree:
    root: Node
    largest_number: float | None  # at a leaf; None if they all are outcomes

    @property
    def win(self) -> float:
        """What a win is worth: more than any number in the tree."""
        return 1 if self.largest_number is None else max(_LEAST_WIN, math.floor(self.largest_number) + 1)

    def worth(self, leaf: Node) -> float:
        return max(-self.win, min(leaf.value, self.win))

    def write(self, value: float) -> str:
        if math.isinf(value):
            return "\N{INFINITY}" if value > 0 else "-\N{INFINITY}"
        if self.largest_number is None or abs(value) == self.win:
            return "W" if value > 0 else "L" if value < 0 else "D"
        return f"{value + 0.0:g}"


def read_tree(text: str) -> Tree:
    """From lists such as `[[3, 12], [2, [W, L]]]`. A move is named by its place in its list, from 1."""
    open_lists: list[list[Node]] = [[]]
    largest, count = None, 0
    for token in (found[0] for found in _TOKEN.finditer(text) if found[0][0] != "#"):
        if (count := count + (token not in "])")) > MAX_NODES or len(open_lists) > MAX_DEPTH + 1:
            raise SelfplayError(f"a tree has at most {MAX_NODES:,} nodes and {MAX_DEPTH} levels")
        if token in ("[", "("):
            open_lists.append([])
        elif token in ("]", ")"):
            if len(open_lists) == 1 or not (children := open_lists.pop()):
                raise NotationError(f"a {token} closes no list, or an empty one")
            open_lists[-1].append(Node(tuple(children), tuple(map(str, range(1, len(children) + 1)))))
        elif (letter := token.strip("\"'\u2018\u2019\u201c\u201d").upper()) in OUTCOMES:
            open_lists[-1].append(_finished(OUTCOMES[letter]))
        else:
            open_lists[-1].append(leaf := Node(value=_number(token)))
            largest = max(largest or 0, abs(leaf.value))
    if len(open_lists) > 1:
        raise NotationError("a list is never closed: add a ]")
    if len(open_lists[0]) != 1:
        raise NotationError("write the tree as one list, such as [[3, 12, 8], [2, 4, 6]]")
    return Tree(open_lists[0][0], largest)


def grow_tree(start: "Position", depth: int | None, evaluator: "Evaluator") -> Tree:
    """To the end of the game, or for so many plies. Lines that meet again share their nodes."""
    numbers: list[float] = []
    too_large = SelfplayError(
        f"the tree has more than {MAX_NODES:,} nodes, {MAX_POSITIONS:,} positions or {MAX_DEPTH} levels: "
        "give a smaller --depth"
    )

    @functools.cache
    def grow(position: "Position", ply: int) -> Node:
        if grow.cache_info().currsize > MAX_POSITIONS or ply > MAX_DEPTH:
            raise too_large
        if position.outcome is not None:
            return _finished(position.outcome * (-1) ** ply, str(position))
        if ply == depth:
            numbers.append(round(evaluator(position, ply), 3) * (-1) ** ply)
            return Node(value=numbers[-1], label=str(position))
        moves = tuple(position.moves())
        node = Node(tuple(grow(position.play(move), ply + 1) for move in moves), moves, label=str(position))
        if node.size > MAX_NODES:
            raise too_large
        return node

    return Tree(grow(start, 0), max(map(abs, numbers), default=None))


def _finished(outcome: int, label: str = "") -> Node:
    return Node(value=outcome and outcome * math.inf, label=label)


def _number(text: str) -> float:
    try:
        if abs(number := float(text.replace("\N{MINUS SIGN}", "-"))) <= MAX_VALUE:
            return number
    except ValueError:
        pass
    raise NotationError(f"{quoted(text)} is no leaf: write W, D, L, or a number of up to {MAX_VALUE:g}")
