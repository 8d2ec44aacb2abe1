"""Following a game's written moves by its rules."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from search.errors import AmbiguousMoveError, IllegalMoveError, SelfplayError, quoted
from search.game import Game
from search.position import Position, State
from search.rules import FLAGS, MOVE, STATE, side_after
from selfplay.records.words import NULL_MOVE

MAX_READINGS = 64  # that a game's shortened moves may leave open at once

_PASS = "pass"


class Reading(NamedTuple):
    """One way to understand the moves so far, as a chain back to the start."""

    state: State
    side: int  # to move
    move: str = ""
    before: "Reading | None" = None
    word: int = -1  # the index of the written word that the move comes from
    ply: int = 0


class BadMoveError(Exception):
    """Its arguments are the index of the written word, the ply from 1, and the cause."""


def follow(start: Position, written: Sequence[str], plies: int | None = None) -> list[Reading]:
    """Returns the start and each ply after it, up to `plies`. People play on past the draw rules, so none apply."""
    game, readings, moves = start.game, [Reading(start.state, start.side)], list(enumerate(written))
    if pattern := game.transcript_move:
        moves = [(word, move) for word, text in moves for move in _transcribed(pattern, text)]
    for word, text in moves:
        if (plies is not None and readings[0].ply >= plies) or len(readings) > MAX_READINGS:
            break
        try:
            following = [longer for reading in readings for longer in _meanings(game, reading, text, word)]
            if not following:
                Position(game, readings[0].state, readings[0].side).play(text)  # raises, with the legal moves
        except SelfplayError as error:
            raise BadMoveError(word, readings[0].ply + 1, str(error)) from None
        readings = following
    chains = [_unwind(reading) for reading in readings[:2]]
    if len(chains) > 1:
        fork = next(ours for ours, theirs in zip(*chains, strict=False) if ours is not theirs)
        try:
            before = chains[0][fork.ply - 1]
            Position(game, before.state, before.side).play(written[fork.word])
        except AmbiguousMoveError as error:
            raise BadMoveError(fork.word, fork.ply, f"{error}; the moves that follow do not settle it") from None
    return chains[0][: None if plies is None else plies + 1]


def _transcribed(pattern: str, text: str) -> list[str]:
    """Returns the moves that run together in one word, such as `f5d6c3`."""
    is_transcript = re.fullmatch(f"(?:(?:{pattern}),?)+", text, re.IGNORECASE)
    return re.findall(pattern, text, re.IGNORECASE) if is_transcript else [text]


def _meanings(game: Game, reading: Reading, text: str, word: int) -> list[Reading]:
    def after_move(move: str) -> Reading:
        child = children[move]
        return Reading(tuple(child[STATE:]), side_after(side, child[FLAGS]), move, reading, word, reading.ply + 1)

    side = reading.side
    children = {game.spell(child[MOVE], side): child for child in game.children(reading.state).tolist()}
    if text in children:
        return [after_move(text)]
    if NULL_MOVE.fullmatch(text):
        if _PASS in children:
            return _meanings(game, reading, _PASS, word)
        if game.has_margin and not children:  # some programs end a game of Othello with both sides' passes
            return [reading]
        raise IllegalMoveError(f"{quoted(text)} is a null move, and {game.name} allows no pass here")
    if list(children) == [_PASS]:  # records leave out a forced pass
        (passed,) = _meanings(game, reading, _PASS, word)
        if game.children(passed.state)[:, MOVE].tolist() != [children[_PASS][MOVE]]:
            after = _meanings(game, passed, text, word)
            if not after:
                Position(game, passed.state, passed.side).play(text)  # raises, with the legal moves
            return after
    # Two ways round a king's loop are one reading, since they lead to one position.
    meant = {
        tuple(children[move][STATE:]): move
        for move in reversed(game.match_move(reading.state, side, text, list(children)))
    }
    return [after_move(move) for move in meant.values()]


def _unwind(last: Reading) -> list[Reading]:
    chain = [last]
    while chain[-1].before is not None:
        chain.append(chain[-1].before)
    return chain[::-1]
