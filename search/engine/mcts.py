"""Monte Carlo tree search: UCT with uniformly random playouts, which needs only a game's rules.

It takes the place of the root's passes, so limits, analysis and whole games work as for any `Searcher`. A rollout
counts as a node, and each pass doubles the rollouts. The tree lies in the memory of the transposition table, and gains
one node for each rollout until that is full. It holds no states: a rollout makes every move again from the root.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from search.bits import fraction, mix
from search.compiler import address_of, compiled
from search.engine.limits import MAX_DEPTH, Limits, Refinements
from search.engine.nodes import out_of_budget, repetitions
from search.engine.ordering import NO_CHILD, TRIED
from search.engine.root import GROW, ranked_move, root_child
from search.engine.searcher import Searcher
from search.engine.structs import BUCKET, MAX_PLY, RANK_MOVES
from search.evaluator import Evaluator, always_even
from search.game import Game
from search.pointers import Struct, Words, struct_viewer, words_at
from search.rules import (
    ALL_MOVES,
    CHANCE,
    COUNT_MASK,
    EXTRA_TURN,
    FLAGS,
    HINT,
    MOVE,
    REPETITIONS_TO_DRAW,
    child_at,
    counts_after,
    draw_outcome,
    generate,
    is_out_of_plies,
    is_over,
    key_of,
    payoff_of,
    state_after,
    status_of,
)

DEFAULT_ROLLOUTS = 1_000  # what any limit on depth stands for
DEFAULT_HASH = 32  # MB
EXPLORATION = math.sqrt(2)  # UCT's constant, for payoffs of -1 to 1; it grows with the playouts' root mean square

# Nodes refer to each other by number. The root is nobody's child, so as a child or a sibling its number means none.
_NODE = np.dtype(
    [
        ("move", np.int64),
        ("visits", np.int64),
        ("total", np.int64),  # of the payoffs, for the side that made the move
        ("parent", np.int32),
        ("first_child", np.int32),
        ("sibling", np.int32),
        ("index", np.int16),  # of the move, among its position's children
        ("sign", np.int8),  # 1 if the root's side made the move, -1 if its opponent did, and 0 if chance did
    ],
    align=True,
)
_ROOT = 0
_NODE_BYTES, _BUCKET_BYTES = _NODE.itemsize, BUCKET.itemsize
_SURE = 0.999  # a mean payoff is clipped to this share of the largest, which keeps its score finite
_node_at = struct_viewer(_NODE)


@dataclass(frozen=True)
class Mcts(Searcher):
    """A searcher whose limit on `nodes` counts rollouts, and whose `hash` bounds its tree. It runs on one thread."""

    evaluator: Evaluator = field(default_factory=lambda: Evaluator(always_even))

    @property
    def evaluates(self) -> bool:
        return False

    @property
    def thread_count(self) -> int:
        return 1

    def options(self, game: Game) -> np.ndarray:
        limits = self.limits
        if limits.by_depth_alone or limits.deepest < MAX_DEPTH:
            limits = Limits(None, min(limits.nodes or DEFAULT_ROLLOUTS, DEFAULT_ROLLOUTS), limits.ms, limits.tc)
        plain = Refinements(selective=False, manage_time=False)
        options = Searcher(self.evaluator, limits, plain, hash=self.hash or DEFAULT_HASH).options(game)
        options["grow_at"], options["depth"] = address_of(grow, GROW), MAX_DEPTH
        return options


@compiled
def grow(search: Struct) -> None:
    """Make one pass, and report the most visited move. To rank the moves, give each of them all the rollouts."""
    if not search.depth:
        search.nodes, search.tree_size, search.payoff_squares = 0, 0, 0
        _add_node(search, _ROOT, NO_CHILD, 0, 0)
    search.depth += 1
    is_ranking = search.task == RANK_MOVES
    while search.nodes < 1 << search.depth and not search.is_decided:
        for index in range(search.move_count if is_ranking else 1):
            if not (is_ranking and ranked_move(search, index).is_skipped):
                _roll_out(search, index if is_ranking else NO_CHILD)
        search.nodes += 1
        search.is_decided = out_of_budget(search)
    search.stopped = False  # a pass counts however early it ends

    best, number = _most_visited(search, _ROOT), _node(search, _ROOT).first_child
    if best:
        search.child, search.score = _node(search, best).index, _score(search, best)
        search.line_ends[0] = _write_line(search, best, search.lines[0])
    while is_ranking and number:
        ranked = ranked_move(search, _node(search, number).index)
        ranked.score, ranked.nodes = _score(search, number), search.nodes
        ranked.line_end = _write_line(search, number, ranked.line)
        number = _node(search, number).sibling


@compiled
def _roll_out(search: Struct, first_move: int) -> None:
    """Play one game from the root: down the tree, into one new node, and on at random. Then back up its payoff."""
    rules, state, counts, place = search.rules, words_at(search.root_at), search.counts, search.root
    number, is_in_tree, sign, payoff = np.int64(_ROOT), True, 1, 0
    random = mix(mix(search.seed, 0), _node(search, _ROOT).visits)
    status = status_of(rules, state)
    for ply in range(search.options.rollout_plies):
        # 1. Choose a move. Two buffers take turns, since the state lies among the last ply's children.
        children = root_child(search, (1 + (ply & 1)) * rules.max_moves)
        count, random = generate(rules, state, children, ALL_MOVES), mix(random, ply)
        if count <= 0:  # only in a faulty game
            break
        if status == CHANCE:
            index = draw_outcome(rules, children, count, random)
        elif not is_in_tree:
            index = int(fraction(random) * count)
        elif ply == 0 and first_move != NO_CHILD:
            index = first_move
        else:
            index = _select(search, number, children, count, random)
        child = child_at(children, index, rules.state_words)

        # 2. Follow it in the tree, or leave the tree.
        if is_in_tree:
            known = _child_for(search, number, index)
            is_in_tree = known != 0
            if known:
                number = known
            elif (search.tree_size + 1) * _NODE_BYTES <= search.options.table_buckets * _BUCKET_BYTES:
                number = _add_node(search, number, index, child[MOVE], 0 if status == CHANCE else sign)

        # 3. Make it, and see if the game has ended.
        before, state = state, state_after(rules, state, child)
        counts, status = counts_after(rules, before, child, counts), status_of(rules, state)
        sign = sign if child[FLAGS] & EXTRA_TURN else -sign
        if is_over(status):
            payoff = sign * payoff_of(rules, state, status)
            break
        place = place + 1 if counts & COUNT_MASK else search.root + 1  # the game's own history must stay in `path`
        if counts and _is_drawn(search, before, state, counts, place):
            break

    search.payoff_squares += payoff * payoff
    _node(search, _ROOT).visits += 1
    while number != _ROOT:
        node = _node(search, number)
        node.visits, node.total, number = node.visits + 1, node.total + node.sign * payoff, node.parent


@compiled
def _select(search: Struct, parent: int, children: Words, count: int, random: int) -> int:
    """Return the index of a random untried move, or if there is none, of the one with the highest upper bound."""
    words, best, highest, tried = search.rules.state_words, 0, -math.inf, 0
    mean_square = max(search.payoff_squares / max(_node(search, _ROOT).visits, 1), 1.0)
    width = EXPLORATION * math.sqrt(mean_square * math.log(max(_node(search, parent).visits, 1)))
    number = _node(search, parent).first_child
    while number:
        node = _node(search, number)
        bound = (node.total + width * math.sqrt(node.visits)) / node.visits
        if bound > highest:
            best, highest = node.index, bound
        child_at(children, node.index, words)[HINT] = TRIED
        number, tried = node.sibling, tried + 1
    if tried >= count:
        return best
    while child_at(children, int(fraction(random) * count), words)[HINT] == TRIED:
        random = mix(random, 0)
    return int(fraction(random) * count)


@compiled
def _is_drawn(search: Struct, before: Words, state: Words, counts: int, place: int) -> bool:
    """Say whether the draw rules end a rollout, and keep the keys that later plies need at this place in `path`."""
    reversible = counts & COUNT_MASK
    if reversible == 1:
        search.path[place - 1] = key_of(search.rules, before)
    search.path[place] = key_of(search.rules, state)
    occurrences = repetitions(search, search.path[place], place, reversible) + 1
    return is_out_of_plies(search.rules, state, counts) or occurrences >= REPETITIONS_TO_DRAW


@compiled
def _node(search: Struct, number: int) -> Struct:
    return _node_at(search.table_at + number * _NODE_BYTES)


@compiled
def _add_node(search: Struct, parent: int, index: int, move: int, sign: int) -> int:
    number = search.tree_size
    node = _node(search, number)
    node.move, node.visits, node.total, node.index, node.sign = move, 0, 0, index, sign
    node.parent, node.first_child, node.sibling = parent, 0, _node(search, parent).first_child
    _node(search, parent).first_child, search.tree_size = number, number + 1
    return number


@compiled
def _child_for(search: Struct, parent: int, index: int) -> int:
    number = _node(search, parent).first_child
    while number and _node(search, number).index != index:
        number = _node(search, number).sibling
    return number


@compiled
def _most_visited(search: Struct, parent: int) -> int:
    """Return the child with the most visits, and among those the best result."""
    best = number = _node(search, parent).first_child
    while number:
        node, leader = _node(search, number), _node(search, best)
        best = number if (node.visits, node.total) > (leader.visits, leader.total) else best
        number = node.sibling
    return best


@compiled
def _score(search: Struct, number: int) -> float:
    """Return a node's mean payoff as a score of the game's usual search."""
    mean = _node(search, number).total / _node(search, number).visits
    share = min(max(mean / search.rules.max_payoff, -_SURE), _SURE)
    return mean if search.options.scores_are_payoffs else math.atanh(share)


@compiled
def _write_line(search: Struct, number: int, line: np.ndarray) -> int:
    """Write the most visited moves from this node on, up to any move of chance, and return their count."""
    length = 0
    while number and _node(search, number).sign and length < MAX_PLY:
        line[length] = _node(search, number).move
        number, length = _most_visited(search, number), length + 1
    return length
