"""This module plays a record's written moves by the rules, and works out which legal move each one means.

An abbreviated move can match several legal moves. Every interpretation is kept until later moves rule it out.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from search.errors import AmbiguousMoveError, IllegalMoveError, SelfplayError, quoted
from search.game import Game
from search.position import Position, State
from search.rules import FLAGS, MOVE, STATE, side_after
from selfplay.records.words import NULL_MOVE

MAX_INTERPRETATIONS = 64  # A game with more open interpretations than this is reported as ambiguous.

_PASS = "pass"


class Interpretation(NamedTuple):
    """An interpretation is one way to read the moves so far. It is a linked list from the last ply to the start."""

    state: State
    side: int  # This is the side to move in `state`.
    move: str = ""
    before: "Interpretation | None" = None
    word: int = -1  # This is the index of the written word that the move came from.
    ply: int = 0


class BadMoveError(Exception):
    """A written move is illegal or ambiguous. The arguments are its word's index, its ply (from 1) and the cause."""


def resolve_moves(start: Position, written: Sequence[str], plies: int | None = None) -> list[Interpretation]:
    """Return the start and then one item for each ply, up to `plies`, or raise `BadMoveError`.

    The draw rules are not applied, because people play on after a draw could have been claimed.
    """
    game, interpretations, moves = start.game, [Interpretation(start.state, start.side)], list(enumerate(written))
    if pattern := game.transcript_move:
        moves = [(word, move) for word, text in moves for move in _split_transcript(pattern, text)]
    for word, text in moves:
        if (plies is not None and interpretations[0].ply >= plies) or len(interpretations) > MAX_INTERPRETATIONS:
            break
        try:
            extended = [longer for current in interpretations for longer in _extend(game, current, text, word)]
            if not extended:
                # This raises an error that lists the legal moves.
                Position(game, interpretations[0].state, interpretations[0].side).play(text)
        except SelfplayError as error:
            raise BadMoveError(word, interpretations[0].ply + 1, str(error)) from None
        interpretations = extended
    chains = [_unwind(current) for current in interpretations[:2]]
    if len(chains) > 1:
        fork = next(ours for ours, theirs in zip(*chains, strict=False) if ours is not theirs)
        try:
            before = chains[0][fork.ply - 1]
            Position(game, before.state, before.side).play(written[fork.word])
        except AmbiguousMoveError as error:
            raise BadMoveError(fork.word, fork.ply, f"{error}; the moves that follow do not settle it") from None
    return chains[0][: None if plies is None else plies + 1]


def _split_transcript(pattern: str, text: str) -> list[str]:
    """Split a word such as `f5d6c3` or `f5-d6-c3` into its moves. Any other word is returned as a single move."""
    is_transcript = re.fullmatch(f"(?:(?:{pattern})(?:,|-(?=[a-z]))?)+", text, re.IGNORECASE)
    return re.findall(pattern, text, re.IGNORECASE) if is_transcript else [text]


def _extend(game: Game, current: Interpretation, text: str, word: int) -> list[Interpretation]:
    """Return one longer interpretation for each legal move that the written text could mean."""

    def after_move(move: str) -> Interpretation:
        child = children[move]
        return Interpretation(
            tuple(child[STATE:]), side_after(side, child[FLAGS]), move, current, word, current.ply + 1
        )

    side = current.side
    children = {game.spell(child[MOVE], side): child for child in game.children(current.state).tolist()}
    if text in children:
        return [after_move(text)]
    if NULL_MOVE.fullmatch(text):
        if _PASS in children:
            return _extend(game, current, _PASS, word)
        if game.has_margin and not children:  # Some programs end a game of Othello with a pass by each side.
            return [current]
        raise IllegalMoveError(f"{quoted(text)} is a null move, and {game.name} allows no pass here")
    if list(children) == [_PASS]:  # Records usually leave out a forced pass.
        (passed,) = _extend(game, current, _PASS, word)
        if game.children(passed.state)[:, MOVE].tolist() != [children[_PASS][MOVE]]:
            after = _extend(game, passed, text, word)
            if not after:
                Position(game, passed.state, passed.side).play(text)  # This raises an error that lists the legal moves.
            return after
    # A king can jump round a loop in either direction. Both lead to the same position, so they count as one.
    matches = {
        tuple(children[move][STATE:]): move
        for move in reversed(game.match_move(current.state, side, text, list(children)))
    }
    return [after_move(move) for move in matches.values()]


def _unwind(last: Interpretation) -> list[Interpretation]:
    """Return the linked list as a Python list, from the start to the last ply."""
    chain = [last]
    while chain[-1].before is not None:
        chain.append(chain[-1].before)
    return chain[::-1]
