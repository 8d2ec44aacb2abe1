"""Writing a game as PDN, or as PGN for chess. Tags and comments are escaped, so their text cannot be read as moves."""

import io
import re
import textwrap
from collections.abc import Iterator
from contextlib import suppress

from search.errors import NotationError, SelfplayError, printable, quoted
from search.games.draughts.records import named_by_tags
from selfplay.records import words
from selfplay.records.pdn.grammar import written_games
from selfplay.records.pdn.prose import FileContext
from selfplay.records.pdn.tokens import MAX_TOKEN
from selfplay.records.record import AFTER_VARIATIONS, RESULT_TEXTS, Record, written_result
from selfplay.records.written import escaped

LINE_WIDTH = 80

# PGN requires these seven tags, in this order. The values are its placeholders for unknown ones.
_PGN_TAGS = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "White": "?", "Black": "?", "Result": "*"}


def pdn_text(record: Record) -> str:
    """Format a game, followed by a blank line."""
    result = written_result(record, RESULT_TEXTS[record.result])
    tags = {**(_PGN_TAGS if _is_pgn(record) else {}), **record.tags, "Result": result}
    tags = _with_position(record, tags | _game_tags(record))
    if too_long := [name for name, value in tags.items() if len(value) > MAX_TOKEN]:
        raise SelfplayError(f"the tag {too_long[0]} must be at most {MAX_TOKEN:,} characters long")
    header = "".join(f'[{name} "{escaped(value)}"]\n' for name, value in tags.items())
    return f"{header}\n{_wrapped([*_movetext(record, record.start.ply or 0), _closing(record)])}\n\n"


def _closing(record: Record) -> str:
    """Return the result that follows the moves. Draughts has two standard ways to write one."""
    usual = RESULT_TEXTS[record.result]
    is_draughts, written = (
        record.start.game.position_tag == "FEN" and not _is_pgn(record),
        written_result(record, usual),
    )
    return written if is_draughts and written in ("2-0", "1-1", "0-2", "0-0") else usual


def _is_pgn(record: Record) -> bool:
    return record.start.game.record_suffix == ".pgn"


def _game_tags(record: Record) -> dict[str, str]:
    """Return the tags that identify the game, unless the record's own already do."""
    with suppress(NotationError):
        if _is_pgn(record) and "Variant" in record.tags:
            record.start.game.check_record(record.tags, record.moves)
            return {}
        if named_by_tags(record.tags) == record.start.game.name:
            return {}
    return dict(record.start.game.record_tags)


def _with_position(record: Record, tags: dict[str, str]) -> dict[str, str]:
    """Return the tags with the starting position, which stays as it was written if that is right."""
    start, game, name = record.start, record.start.game, record.start.game.position_tag
    written = tags.get(name, "").strip().removesuffix("?")
    with suppress(SelfplayError):
        if str(game.parse(written) if written else game.start()) == str(start):
            has_flag = not written or any(tag.lower() == "setup" for tag in tags)
            return tags if has_flag else tags | {"SetUp": "1"}
    others = {tag: value for tag, value in tags.items() if tag != name and tag.lower() != "setup"}
    return others if str(start) == str(game.start()) else others | {"SetUp": "1", name: str(start)}


def _movetext(record: Record, first_turn: int) -> Iterator[str]:
    """Yield the moves with their numbers, marks, comments and variations. `first_turn` turns came before them.

    If the starting position has no ply count, the side that moves first gets move 1, as in books of problems.
    """
    is_interrupted, game, turn = True, record.start.game, first_turn - 1
    sides = [position.side for position in record.positions()] if game.has_extra_turns else []
    for ply, move in enumerate(["", *game.record_moves(record.start, record.moves)]):
        is_extra = ply > 1 and bool(sides) and sides[ply - 1] == sides[ply - 2]
        turn += bool(ply) and not is_extra
        goes_on = is_extra or turn % 2
        number = "" if not ply or (goes_on and not is_interrupted) else f"{turn // 2 + 1}{'...' if goes_on else '.'} "
        if marked := _marked(move, record.marks.get(ply, "").split()):
            yield number + marked
        comment, later = (
            record.comments.get(ply, ""),
            " ".join(record.properties.get(ply, {}).get(AFTER_VARIATIONS, ())),
        )
        before, *after = comment.rpartition(later) if later and later in comment else [comment]
        variations, unplayed = record.variations.get(ply, ()), record.unplayed.get(ply, ())
        yield from _comments(before)
        for line in variations:
            yield from ("(", *_movetext(line, turn), *[_closing(line)] * (line.result is not None), ")")
        yield from map(_bracketed, unplayed)
        yield from _comments("".join(after))
        is_interrupted = not ply or bool(variations or unplayed or (comment and _is_pgn(record)))


def _bracketed(variation: str) -> str:
    """Return a variation's text in brackets, after checking that it stays inside them."""
    text = "({})".format("\n".join(map(printable, variation.split("\n"))))
    games = list(written_games(io.StringIO(f'[Event "?"] {text} *'), FileContext(), lambda line, message: None))
    if [(game.fault, game.moves, len(game.nodes[0].asides)) for game in games] != [(None, [], 1)]:
        raise SelfplayError(f"the variation {quoted(variation)} must be text that fits in round brackets")
    return text


def _marked(move: str, marks: list[str]) -> str:
    """Join a move to its marks. A first mark such as !? and the * of a forced move follow it without a space."""
    joined = marks[:1] if move and re.fullmatch(r"[!?]+|\([!?]+\)", "".join(marks[:1])) and "*" not in marks else []
    others = [mark for mark in marks[len(joined) :] if mark != "*"]
    if wrong := [mark for mark in others if not words.is_mark(mark)]:
        raise SelfplayError(f"a mark must be one such as !?, $14 or +/-, not {quoted(wrong[0])}")
    return " ".join([move + "".join(joined) + "*" * ("*" in marks), *others]).strip()


def _comments(text: str) -> list[str]:
    """Return a comment in pieces that can be read. A } cannot be escaped, so a comment with one takes a whole line."""
    text = printable(text).strip()
    pieces = [text] if len(text) < MAX_TOKEN else textwrap.wrap(text, MAX_TOKEN - 1, break_on_hyphens=False)
    return [f"; {piece}" if "}" in piece else f"{{{piece}}}" for piece in pieces if piece]


def _wrapped(parts: list[str]) -> str:
    lines = [parts[0]]
    for part in parts[1:]:
        is_full = len(lines[-1]) + 1 + len(part) > LINE_WIDTH and not lines[-1].endswith("*")  # that would end the game
        if is_full or ";" in (lines[-1][0], part[0]):
            lines.append(part)
        else:
            lines[-1] += f" {part}"
    return "\n".join(lines)
