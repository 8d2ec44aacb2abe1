"""Openings are the distinct positions that a match's games start from. They are generated, or read from a file."""

import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.engine.trajectories import Trajectories
from search.errors import NotationError, SelfplayError
from search.game import Game
from search.position import Position, State
from search.rules import FLAGS, MOVE, QUIET, STATE, side_after
from search.support.text_files import whole_text
from search.support.threads import Workers
from selfplay.matches.batch import play_batch
from selfplay.matches.schedule import Schedule, StartPositions
from selfplay.players.player import SearchPlayer
from selfplay.records.pdn.prose import FileContext, without_comment
from selfplay.records.reader import Problem, check_games, games_in_any_format, open_records

MAX_FILE_CHARACTERS = 20_000_000
REFEREE_LIMITS = Limits(depth=8, nodes=4_000)  # the referee is the search that judges whether an opening is balanced

_REFEREED_PLIES = 2  # a search stops early if there is only one legal move, so the reply is searched too
_REFEREED_AT_ONCE = 256
_SPARE_OPENINGS = 1_000  # extra positions generated at each depth, since the referee rejects some


@dataclass(frozen=True)
class Opening:
    """A starting position, with the moves that reach it from `origin` so that a record can show them."""

    state: State
    side: int  # to move
    origin: Position
    moves: tuple[str, ...] = ()

    @property
    def all_moves(self) -> tuple[str, ...]:
        """The moves that are known to have led here, including any before `origin`."""
        return *self.origin.moves_so_far, *self.moves


def generate_openings(
    game: Game, count: int, rng: np.random.Generator, workers: Workers, balanced: bool = True
) -> Iterator[Opening]:
    """Yield `count` distinct, unfinished positions near the start, or fewer if the game has no more.

    The positions are found breadth first, in random order within each depth. With `balanced`, those that favour one
    side are skipped. They are generated lazily, because a sequential test may need only a few. In a game that
    needs no openings, each is the start itself.
    """
    start = game.start()
    if start.outcome is not None:
        raise SelfplayError(f"there is nothing to play: {game.name} is over before the first move")
    first = Opening(start.state, start.side, start)
    if not game.needs_openings:
        yield from itertools.repeat(first, count)
        return
    level, seen, yielded = [first], {_identity(game, start.state, start.side)}, 0
    while level and yielded < count:
        is_deep_enough = len(level[0].moves) + 1 >= game.match_opening_plies
        enough = 2 * (count - yielded) + _SPARE_OPENINGS if is_deep_enough else None  # one depth can have millions
        level = list(itertools.islice(_unseen_children(game, level, seen, rng), enough))
        level = [level[index] for index in rng.permutation(len(level))]
        if is_deep_enough:
            usable = _balanced(game, level, count - yielded, workers) if balanced else iter(level)
            level = []
            for opening in itertools.islice(usable, count - yielded):
                level.append(opening)
                yield opening
            yielded += len(level)
    if not yielded:
        yield first


def _unseen_children(
    game: Game, parents: list[Opening], seen: set[tuple[State, int]], rng: np.random.Generator
) -> Iterator[Opening]:
    """Yield each unfinished position one ply after `parents` that is not yet in `seen`, and add it to `seen`."""
    for parent in (parents[index] for index in rng.permutation(len(parents))):
        children = game.children(parent.state)
        for child in children[game.statuses(np.ascontiguousarray(children[:, STATE:])) >= QUIET].tolist():
            state, side = tuple(child[STATE:]), side_after(parent.side, child[FLAGS])
            if (key := _identity(game, state, side)) not in seen:
                seen.add(key)
                yield Opening(state, side, parent.origin, (*parent.moves, game.write_move(child[MOVE], parent.side)))


def _identity(game: Game, state: State, side: int) -> tuple[State, int]:
    return state[: game.state_words - game.digested_words], side


def _balanced(game: Game, openings: list[Opening], wanted: int, workers: Workers) -> Iterator[Opening]:
    """Yield the openings that a short search with the game's heuristic scores within `balance_margin` of zero."""
    if game.balance_margin is None:
        yield from openings
        return
    referee = SearchPlayer("referee", game, Searcher(game.hand_weighted["heuristic"].evaluator(), REFEREE_LIMITS))
    size = min(wanted, _REFEREED_AT_ONCE)
    for batch in (openings[first : first + size] for first in range(0, len(openings), size)):
        schedule = Schedule.single((0, 1), StartPositions.of(batch), np.random.default_rng(0), _REFEREED_PLIES)
        played = Trajectories.join(list(play_batch(game, [referee, referee], schedule, workers)))
        advantages = np.maximum.reduceat(np.abs(played.scores), played.first_plies)
        yield from itertools.compress(batch, advantages <= game.balance_margin)


def read_openings(game: Game, path: Path, plies: int | None = None) -> list[Opening]:
    """Read a file of positions, move sequences or game records, and return its distinct openings in order.

    If `plies` is given, only that many plies are taken from each game.
    """
    with open_records(path) as file:
        text = whole_text(file, str(path), MAX_FILE_CHARACTERS)
    try:
        found = list(_from_lines(game, text, path))
    except NotationError:
        if not _holds_records(game, text):
            raise
        found = list(_from_records(game, text, path, plies))
    else:
        if plies is not None:
            raise SelfplayError(f"{path} holds positions, and no games to cut: drop --cut-openings")
    distinct: dict[tuple[State, int], Opening] = {}
    for line, opening in found:
        if (position := Position(game, opening.state, opening.side)).outcome is not None:
            hint = "; take only the first moves with --cut-openings" if opening.moves else ""
            raise SelfplayError(f"{path}, line {line}: the game is already over in {position}{hint}")
        # The games are played without the origin's history, so their records must not count repetitions from it.
        without_history = replace(opening, origin=opening.origin.without_history())
        distinct.setdefault(_identity(game, opening.state, opening.side), without_history)
    if not distinct:
        raise SelfplayError(f"{path} holds no positions: write one to a line, like {game.start_text}")
    return list(distinct.values())


def _holds_records(game: Game, text: str) -> bool:
    written = games_in_any_format(io.StringIO(text), "", FileContext(game, is_list=True))
    return "/FEN" in text or any(each.moves or each.closing_result or each.tags for each in written)


def _from_lines(game: Game, text: str, path: Path) -> Iterator[tuple[int, Opening]]:
    """Yield each line's number and position. Blank lines, and comments that start with #, are skipped."""
    for number, line in enumerate(text.split("\n"), start=1):
        if written := without_comment(line):
            try:
                position = game.parse(written)
            except NotationError as error:
                raise NotationError(f"{path}, line {number}: {error}") from error
            yield number, Opening(position.state, position.side, position)


def _from_records(game: Game, text: str, path: Path, plies: int | None) -> Iterator[tuple[int, Opening]]:
    for entry in check_games(io.StringIO(text), game, str(path), plies, is_list=True):
        if isinstance(entry, Problem):
            raise NotationError(f"{path}, {entry}")
        record = entry.record
        last = entry.positions[-1]
        yield entry.file_line, Opening(last.state, last.side, record.start, tuple(record.moves))
