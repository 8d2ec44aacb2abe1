"""Checks everything that the search assumes about a game, on positions from random games.

Each `_check_` function yields a sentence for each fault that it finds.
"""

import itertools
import random
from collections.abc import Iterator

import numpy as np

from search.errors import SelfplayError
from search.evaluator import MAX_EVALUATION
from search.game import Game
from search.game_parts import walks
from search.game_parts.guard import KernelError
from search.games.grid_game import GridGame
from search.games.image_play import play_images
from search.position import Position
from search.rules import (
    ALL_MOVES,
    CHANCE,
    EXTRA_TURN,
    FLAGS,
    HINT,
    IRREVERSIBLE,
    LOST,
    MAX_WEIGHT,
    MOVE,
    NOISY,
    NOISY_MOVES,
    QUIET,
    QUIET_MOVES,
)


def random_play_faults(game: Game, games: int = 50, seed: int = 0) -> list[str]:
    """Play `games` random games, and return one sentence for each kind of fault found."""
    faults = {fault: f"{game.name}: {fault}" for fault in _check_attributes(game)}
    rng, seen = random.Random(seed), dict[bytes, Position]()
    for _ in range(games):
        if faults:
            break
        for fault, position in _check_random_game(game, rng, seen):
            faults.setdefault(fault, f"{game.name}: {fault}, as in {position}")
    for fault in () if faults else _check_symmetries(game, seen, games, seed):
        faults[fault] = f"{game.name}: {fault}"
    # These checks are slow, so they run on a sample of the positions.
    for position in () if faults else rng.sample(list(seen.values()), min(len(seen), games)):
        for fault in _check_user_interface(position):
            faults.setdefault(fault, f"{game.name}: {fault}, as in {position}")
    return list(faults.values())


def _check_attributes(game: Game) -> Iterator[str]:
    if len(set(game.squares)) != len(game.squares):
        yield "two squares have the same row and column"
    squares = list(range(len(game.squares)))
    if game.turned_squares is not None and sorted(game.turned_squares) != squares:
        yield "turned_squares is not a permutation of the squares"
    if game.is_partisan and len(game.pieces) % 2:
        yield "pieces must list the mover's kinds and then the opponent's, unless is_partisan is False"
    if any(len(set(pattern) & set(squares)) != len(pattern) for pattern in game.patterns):
        yield "a pattern names a square twice, or one that is not there"
    if not {"material", "heuristic"} <= set(game.hand_weighted):
        yield "hand_weighted must offer material and heuristic"
    if game.start().outcome is not None:
        yield "the game is over at the start"


def _check_random_game(game: Game, rng: random.Random, seen: dict[bytes, Position]) -> Iterator[tuple[str, Position]]:
    """Play one random game and check each position. Add its unfinished positions to `seen`, by their features."""
    position, cannot_recur = game.start(), set()
    for _ in range(game.max_plies + 1):
        faults = list(_check_kernels(position))
        if (position.state, position.side) in cannot_recur and not game.has_chance:
            faults.append("a position came back after a move flagged IRREVERSIBLE (in a GridGame, set can_repeat)")
        yield from ((fault, position) for fault in faults)
        if faults or position.outcome is not None:
            return
        seen[_features(position).tobytes()] = position
        following = position.play(rng.choice(position.moves()))
        if not following.history:  # the move was flagged IRREVERSIBLE
            line = (position.state, *reversed(position.history))
            cannot_recur |= {(state, (position.side + back) % 2) for back, state in enumerate(line)}
        position = following
    yield "a game lasted longer than max_plies", position


def _check_kernels(position: Position) -> Iterator[str]:
    """Yield the faults of a position, or else the line on which one of a user's kernels fails in it."""
    try:
        yield from _check_position(position)
        position.game.check_move_counts()
    except KernelError as error:
        yield str(error)


def _check_position(position: Position) -> Iterator[str]:
    game, states = position.game, np.array([position.state], np.int64)
    if not LOST <= position.status <= CHANCE:
        yield "status returned none of the seven statuses"
        return
    if position.status == CHANCE and not game.has_chance:
        yield "status returned CHANCE, but has_chance is not set"
        return
    if position.outcome is None and (faults := list(_check_moves(position))):
        yield from faults
        return
    try:
        again = game.parse(str(position))
        is_same = again.state == position.state
        if game.holds_history:  # the text keeps only what decides the next move
            is_same = position.outcome is not None or again.moves() == position.moves()
        if not is_same or str(again) != str(position):
            yield "read_position does not undo write_position"
    except KernelError:
        raise
    except SelfplayError:
        yield "read_position refuses what write_position wrote"
    if np.unpackbits(game.feature_bits(states).view(np.uint8), bitorder="little")[game.feature_count :].any():
        yield "features set a bit beyond pieces times squares"
    if game.max_active is not None and position.features().sum() > game.max_active:
        yield "more features are set than max_active allows"
    if game.max_active is None and game.is_partisan and position.features().sum(0).max() > 1:
        yield "features put two pieces on one square, which needs is_partisan = False"
    for name, terms in game.hand_weighted.items():
        if abs(terms.evaluator()(position)) >= MAX_EVALUATION:
            yield f"{name} is not a number, or too large"
    if game.has_margin and position.status < QUIET and np.sign(game.margin(position.state)) != position.status:
        yield "the sign of the margin is not the outcome"
    if position.status < QUIET:
        payoff = game.payoff(position.state)
        if np.sign(payoff) != position.status or abs(payoff) > game.max_payoff:
            yield "a payoff must have the sign of the outcome, and be no larger than max_payoff"


def _check_moves(position: Position) -> Iterator[str]:
    game = position.game
    count = len(children := game.children(position.state))
    if not count:
        yield "an unfinished position must have from 1 to max_moves moves: end the game in status, or add a pass"
        return
    if len(set(children[:, MOVE])) != count or len(position.moves()) != count:
        yield "two moves have the same identity or the same name"
    if np.any(children[:, FLAGS] & ~(IRREVERSIBLE | NOISY | EXTRA_TURN)):
        yield "a move has an unknown flag"
    extra_turns = children[children[:, FLAGS] & EXTRA_TURN != 0]
    if len(extra_turns) and not game.has_extra_turns:
        yield "a move is flagged EXTRA_TURN, but has_extra_turns is not set"
    if not np.all(extra_turns[:, FLAGS] & IRREVERSIBLE):
        yield "a move that is flagged EXTRA_TURN must be flagged IRREVERSIBLE too"
    if not game.can_repeat and not np.all(children[:, FLAGS] & IRREVERSIBLE):
        yield "a move is not flagged IRREVERSIBLE, but can_repeat is not set"
    if position.status == CHANCE and not 1 <= children[:, HINT].min() <= children[:, HINT].max() <= MAX_WEIGHT:
        yield f"the weight of an outcome must be from 1 to {MAX_WEIGHT:,}"
    if position.status == QUIET and position.noisy_moves():
        yield "a QUIET position has a NOISY move, which quiescence would never try"
    if game.kernels.generate is not None and not _stages_agree(position, children):
        yield "generate and make_move must give the children that expand gives, in the same order within each stage"


def _stages_agree(position: Position, children: np.ndarray) -> bool:
    game, is_noisy = position.game, children[:, FLAGS] & NOISY != 0
    room, state = game.room_for_children()[0], np.array(position.state, np.int64)
    room[:] = 0  # for the words that `make_move` need not write
    stages = {NOISY_MOVES: children[is_noisy], QUIET_MOVES: children[~is_noisy], ALL_MOVES: children}
    return all(
        np.array_equal(room[: walks.staged_successors(game.rules, state, stage, room)], expected)
        for stage, expected in stages.items()
    )


def _check_user_interface(position: Position) -> Iterator[str]:
    """Check that each legal move can be entered by typing its name or by clicking cells of the diagram."""
    game, state, side, moves = position.game, position.state, position.side, position.moves()
    if any(game.match_move(state, side, move, moves) != [move] for move in moves):
        yield "match_move does not find a move by its own name"
    cells = [cell.name for cell in game.diagram(state, side).cells]
    gestures = [each for move in moves for each in game.gestures(state, side, move)]
    if len(set(cells)) != len(cells) or not set(cells).issuperset(name for each in gestures for name in each):
        yield "the diagram's cells need distinct names, and a gesture must keep to them"
    is_in_steps = game.steps(state, side, []) is not None  # then gestures only show a move
    if not is_in_steps and any(longer[: len(each)] == each for each, longer in itertools.pairwise(sorted({*gestures}))):
        yield "one gesture begins another"


def _check_symmetries(game: Game, seen: dict[bytes, Position], games: int, seed: int) -> Iterator[str]:
    """Play games beside their images under each symmetry, from each `seen` position whose image was seen too."""
    is_listed = not (isinstance(game, GridGame) and game.finds_symmetries)  # only training should start that search
    symmetries = (*game.symmetries, *(game.near_symmetries if is_listed else ()))
    if any(sorted(symmetry) != list(range(len(game.squares))) for symmetry in symmetries):
        yield "a symmetry is not a permutation of the squares"
        return
    # Only the start is sure to have the same history as its image.
    starts = {_features(game.start()).tobytes(): game.start()} if game.holds_history else seen
    for symmetry, order in zip(game.symmetries, game.feature_symmetries()[1:], strict=True):
        images = (starts.get(np.frombuffer(features, np.uint8)[order].tobytes()) for features in starts)
        if pairs := [(first, image) for first, image in zip(starts.values(), images, strict=True) if image]:
            states = np.array([[first.state, image.state] for first, image in pairs], np.int64)
            if (row := play_images(game, symmetry, states, games, seed=seed).mismatch) is not None:
                yield f"a symmetry changes the moves or their outcomes, in a game from {pairs[row][0]}"
                return


def _features(position: Position) -> np.ndarray:
    return position.game.features(np.array([position.state], np.int64))[0]
