"""Reading a journal of version 1, which holds positions, moves and weights as compiled code stores them."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from search.engine.structs import PLY
from search.engine.trajectories import Trajectories
from search.errors import CheckpointError
from search.evaluator import SEARCHER
from search.game import Game
from search.games.grid_game import GridGame
from search.position import State
from search.rules import FLAGS, MOVE, STATE, side_after
from selfplay.matches.openings import Opening
from selfplay.players.player import Player, SearchPlayer


def header(current: Mapping[str, Any], players: Sequence[Player]) -> dict[str, Any]:
    """Return what version 1 wrote in place of the current header, apart from the checksum of a file of openings.

    `pairs` compares each opening that was played instead.
    """
    kept = {name: value for name, value in current.items() if not name.endswith("of checksum")}
    if current["openings of checksum"] is None:
        kept["openings of checksum"] = None
    if any(
        isinstance(each.game, GridGame) and isinstance(each, SearchPlayer) and each.searcher.book for each in players
    ):
        return kept  # the checksum covered the book's keys, which hashed states as they were laid out then
    return kept | {"players of checksum": list(map(_checksum, players))}


def pairs(
    path: Path, entries: Sequence[Mapping[str, Any]], game: Game, openings: Sequence[Opening], terms: Mapping[str, Any]
) -> Iterator[tuple[Opening, Trajectories]]:
    """Yield each entry's opening, with the moves that lead to it, and its games.

    An entry holds only its opening's state. An earlier release may have generated other openings than this one does,
    but each lies either `match_opening_plies` from the start, or one ply after an earlier opening.
    """
    start = game.start()
    known = {as_stored(game, start.state): Opening(start.state, start.side, start)}
    for _ in range(game.match_opening_plies):
        for opening in list(known.values()):
            _add_children(game, opening, known)
    length = len(as_stored(game, start.state))
    for number, entry in enumerate(entries):
        state, index = tuple(entry["opening"][:length]), number // terms["pairings"]
        if index < len(openings) and as_stored(game, openings[index].state) == state:
            opening = openings[index]
        elif state in known and terms["openings of checksum"] is None:
            opening = known[state]
        else:
            raise CheckpointError(f"{path} was begun with other openings: repeat the first command")
        _add_children(game, opening, known)
        plies = np.zeros(len(entry["moves"]), PLY)
        plies["move"], plies["score"] = entry["moves"], entry["scores"]
        endings = dict(entry["forfeits"]), frozenset(entry.get("adjudicated", ()))
        outcomes, lengths = np.array(entry["outcomes"]), np.array(entry["lengths"])
        yield opening, Trajectories(outcomes, lengths, np.zeros(0), plies, *endings)


def _add_children(game: Game, parent: Opening, known: dict[State, Opening]) -> None:
    for child in game.children(parent.state).tolist():
        state, moves = tuple(child[STATE:]), (*parent.moves, game.spell(child[MOVE], parent.side))
        opening = Opening(state, side_after(parent.side, child[FLAGS]), parent.origin, moves)
        known.setdefault(as_stored(game, state), opening)


def as_stored(game: Game, state: State) -> State:
    """Return the words with which version 1 began a state. A `GridGame` had one for each number, then its history."""
    return tuple(game.numbers_of(state)) if isinstance(game, GridGame) else state


def _checksum(player: Player) -> int:
    if not isinstance(player, SearchPlayer):
        return 0
    searcher, evaluator = player.searcher, player.searcher.evaluator
    search_options = str([searcher.limits.deepest, searcher.limits.nodes, searcher.limits.ms, searcher.noise]).encode()
    book = searcher.book.moves.tobytes() if searcher.book else b""
    weights = evaluator.weights_for(SEARCHER).tobytes()
    return zlib.crc32(search_options + weights + evaluator.dimensions.tobytes() + book)
