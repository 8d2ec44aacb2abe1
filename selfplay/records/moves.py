"""Playing a written tree of moves by the rules, to find the legal move that each one means.

An abbreviated move can match several legal moves. Every interpretation is kept until later moves rule it out.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from search.errors import AmbiguousMoveError, IllegalMoveError, SelfplayError, quoted
from search.position import Position
from selfplay.records.record import AFTER_VARIATIONS, Record
from selfplay.records.words import NULL_MOVE, read_result
from selfplay.records.written import Node, WrittenLine

MAX_INTERPRETATIONS = 64  # A game with more open interpretations than this is reported as ambiguous.

_PASS = "pass"


class Interpretation(NamedTuple):
    """One way to read the moves so far, as a linked list from the last ply to the start."""

    position: Position  # without a history, so that no draw rule applies
    move: str = ""
    before: "Interpretation | None" = None
    word: int = -1  # the index of the written word that the move came from
    ply: int = 0


class BadMoveError(Exception):
    """A written move is illegal or ambiguous. The arguments are its word's index, its ply (from 1) and the cause."""


def record_of(start: Position, written: WrittenLine, chain: Sequence[Interpretation]) -> Record:
    """Return the record of a line whose moves have been resolved into `chain`, with its annotations and variations."""
    record, nodes = Record(start, [link.move for link in chain[1:]]), _nodes_by_ply(written, chain)
    comments, variations, unplayed = (defaultdict[int, list[Any]](list) for _ in range(3))
    positions = functools.cache(record.positions)
    for ply, node in nodes.items():
        for aside in node.asides:
            if isinstance(aside, WrittenLine) and ply and (variation := _variation(positions()[ply - 1], aside)):
                variations[ply].append(variation)
            elif isinstance(aside, WrittenLine) and ply and not aside.is_prose:
                unplayed[ply].append(aside.text())
            elif text := aside if isinstance(aside, str) else " ".join(aside.text().split()):
                comments[ply].append(text)
                if ply in variations or ply in unplayed:
                    node.properties.setdefault(AFTER_VARIATIONS, []).append(text)
    return replace(
        record,
        comments={ply: " ".join(texts) for ply, texts in comments.items()},
        marks={ply: " ".join(node.marks) for ply, node in nodes.items() if node.marks},
        variations=dict(variations),
        unplayed=dict(unplayed) | ({len(chain): written.sequels} if written.sequels else {}),
        properties={ply: node.properties for ply, node in nodes.items() if node.properties},
        cube={ply: node.cube for ply, node in nodes.items() if node.cube},
    )


def _nodes_by_ply(written: WrittenLine, chain: Sequence[Interpretation]) -> dict[int, Node]:
    """Return the nodes that have annotations. One node can be a whole transcript, imply a pass, or make no ply."""
    last_plies, nodes, ply = {link.word + 1: link.ply for link in chain}, dict[int, Node](), 0
    for index, node in enumerate(written.nodes):
        ply = last_plies.get(index, ply)
        if (node.asides or node.marks or node.properties or node.cube) and nodes.setdefault(ply, node) is not node:
            nodes[ply].asides += node.asides
            nodes[ply].marks += node.marks
    return nodes


def _variation(start: Position, written: WrittenLine) -> Record | None:
    """Return a variation's record, or None if it has no moves or an illegal one."""
    try:
        chain = resolve_moves(start, written.moves)
    except BadMoveError:
        return None
    result = read_result(written.closing_result, start.game.has_margin)
    tags = {} if result is None else {"Result": written.closing_result}
    return replace(record_of(start, written, chain), result=result, tags=tags) if len(chain) > 1 else None


def resolve_moves(start: Position, written: Sequence[str], plies: int | None = None) -> list[Interpretation]:
    """Return the start and then one item for each ply, up to `plies`, or raise `BadMoveError`.

    The draw rules are not applied, because people play on after a draw could have been claimed.
    """
    game, interpretations, moves = start.game, [Interpretation(start.without_history())], list(enumerate(written))
    if pattern := game.transcript_move:
        moves = [(word, move) for word, text in moves for move in _split_transcript(pattern, text)]
    for word, text in moves:
        if (plies is not None and interpretations[0].ply >= plies) or len(interpretations) > MAX_INTERPRETATIONS:
            break
        try:
            extended = [longer for current in interpretations for longer in _extend(current, text, word)]
            if not extended:
                interpretations[0].position.play(text)  # This raises an error that lists the legal moves.
        except SelfplayError as error:
            raise BadMoveError(word, interpretations[0].ply + 1, str(error)) from None
        interpretations = extended
    chains = [_unwind(current) for current in interpretations[:2]]
    if len(chains) > 1:
        fork = next(ours for ours, theirs in zip(*chains, strict=False) if ours is not theirs)
        try:
            chains[0][fork.ply - 1].position.play(written[fork.word])
        except AmbiguousMoveError as error:
            raise BadMoveError(fork.word, fork.ply, f"{error}; the moves that follow do not settle it") from None
    return chains[0][: None if plies is None else plies + 1]


def _split_transcript(pattern: str, text: str) -> list[str]:
    """Split a word such as `f5d6c3` or `f5-d6-c3` into its moves. Any other word is returned as a single move."""
    is_transcript = re.fullmatch(f"(?:(?:{pattern})(?:,|-(?=[a-z]))?)+", text, re.IGNORECASE)
    return re.findall(pattern, text, re.IGNORECASE) if is_transcript else [text]


def _extend(current: Interpretation, text: str, word: int) -> list[Interpretation]:
    """Return one longer interpretation for each legal move that the written text could mean."""
    position, ply = current.position, current.ply + 1
    game, legal = position.game, position.moves()
    if text in legal:
        return [Interpretation(position.play(text, forgets=True), text, current, word, ply)]
    if not legal and (resumed := position.played_on()) != position:
        return _extend(current._replace(position=resumed), text, word)
    if NULL_MOVE.fullmatch(text):
        if _PASS in legal:
            return _extend(current, _PASS, word)
        if game.has_margin and not legal:  # Some programs end a game of Othello with a pass by each side.
            return [current]
        raise IllegalMoveError(f"{quoted(text)} is a null move, and {game.name} allows no pass here")
    if legal == [_PASS]:  # Records usually leave out a forced pass.
        (passed,) = _extend(current, _PASS, word)
        if passed.position.moves() != [_PASS]:
            if not (after := _extend(passed, text, word)):
                passed.position.play(text)  # This raises an error that lists the legal moves.
            return after
    meant = [
        Interpretation(position.play(move, forgets=True), move, current, word, ply)
        for move in game.match_move(position.state, position.side, text, legal)
    ]
    # A king can jump round a loop in either direction. Both lead to the same position, so they count as one.
    return meant if len(meant) < 2 else list({each.position: each for each in reversed(meant)}.values())


def _unwind(last: Interpretation) -> list[Interpretation]:
    """Return the linked list as a Python list, from the start to the last ply."""
    chain = [last]
    while chain[-1].before is not None:
        chain.append(chain[-1].before)
    return chain[::-1]
