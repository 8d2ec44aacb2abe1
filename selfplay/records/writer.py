"""This module writes game records. Tags and comments are escaped, so that their text cannot be read back as moves."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from search.errors import SelfplayError, quoted
from search.support.files import failing_to, user_path, write_all
from selfplay.records.mat import MatchWriter, is_mat_game
from selfplay.records.record import RESULT_TEXTS, Record
from selfplay.records.sgf import is_sgf_game, sgf_text
from selfplay.records.tokens import TAG_NAME, escaped, one_line

LINE_WIDTH = 80

# PGN requires these seven tags, in this order. The values are its placeholders for unknown ones.
_PGN_TAGS = {"Event": "?", "Site": "?", "Date": "????.??.??", "Round": "?", "White": "?", "Black": "?", "Result": "*"}
_NO_BRACES = str.maketrans("{}", "()")  # Braces cannot be escaped inside a comment.


def record_text(record: Record) -> str:
    """Format a game as PDN text, as PGN for chess, as SGF for Go and Hex, or as a match file for backgammon.

    Args:
        record: The game to format.

    Returns:
        The tags and the numbered moves, followed by a blank line so that games can be joined into one file.

    Raises:
        SelfplayError: The result is not 1, 0, -1 or None, or a tag has an invalid name or a value that is not text.

    Example:
        >>> import selfplay
        >>> record = selfplay.Record(selfplay.load_game("checkers").start(), ["11-15", "23-19"], result=0)
        >>> print(selfplay.record_text(record).strip().splitlines()[-1])
        1. 11-15 23-19 1/2-1/2
    """
    return _text_of(record, MatchWriter())


def _text_of(record: Record, match: MatchWriter) -> str:
    if record.result not in list(RESULT_TEXTS):
        raise SelfplayError(f"a result must be 1, 0, -1 or None, not {quoted(record.result)}")
    for name, value in record.tags.items():
        if not re.fullmatch(TAG_NAME, name) or not isinstance(value, str):
            raise SelfplayError(f"the tag {quoted(name)} must be text, under a name of letters and digits")
    if is_sgf_game(record.start.game):
        return sgf_text(record)
    if is_mat_game(record.start.game):
        return match.text(record)
    start, game, result = record.start, record.start.game, RESULT_TEXTS[record.result]
    is_setup = start.side != 0 or str(start) != str(game.start())
    given = {name: value for name, value in record.tags.items() if name.lower() != "setup"}
    tags = {**(_PGN_TAGS if _is_pgn(record) else {}), **given, "Result": result, **game.record_tags}
    tags.pop(game.position_tag, None)
    if is_setup:
        tags |= {"SetUp": "1", game.position_tag: str(start)}
    header = "".join(f'[{name} "{escaped(value)}"]\n' for name, value in tags.items())
    return f"{header}\n{_wrapped([*_movetext(record, record.start.ply or 0), result])}\n\n"


@contextmanager
def record_file(
    path: str | os.PathLike[str] | None, overwrite: bool, source: str | os.PathLike[str] | None
) -> Iterator[Callable[[Record], None] | None]:
    """Open a record file, and yield a function that appends a game to it. Yield None if `path` is None.

    `source` names a file that is being read and so must not be overwritten. An existing file keeps its contents until
    the first game is added. After an interruption or a full disk, the file holds only complete games.
    """
    if path is None:
        yield None
        return
    target = user_path(path)
    with failing_to("write", target):
        if target.is_file() and target.stat().st_size:
            if source is not None and user_path(source).exists() and target.samefile(user_path(source)):
                raise SelfplayError(f"{target} is being read, so it cannot be written: choose another name")
            if not overwrite:
                raise SelfplayError(f"{target} already exists: choose another name, or add --overwrite")
        file = target.open("ab", buffering=0)
    is_fresh, match = True, MatchWriter()

    def add(record: Record) -> None:
        nonlocal is_fresh
        content = _text_of(record, match).encode()
        with failing_to("write", target):
            if is_fresh and target.is_file():
                file.truncate(0)
            is_fresh = False
            size = os.fstat(file.fileno()).st_size
            try:
                write_all(file.fileno(), content)
            except BaseException:
                if target.is_file():  # A pipe cannot be truncated.
                    file.truncate(size)
                raise

    with file:
        yield add


def _is_pgn(record: Record) -> bool:
    return record.start.game.record_suffix == ".pgn"


def _movetext(record: Record, first_ply: int) -> Iterator[str]:
    """Yield the moves with their numbers, marks, comments and variations. `first_ply` plies came before them.

    If the starting position has no ply count, the side that moves first gets move 1, as in books of problems.
    """
    moves = record.start.game.record_moves(record.start, record.moves)
    for index in range(len(moves) + 1):
        if comment := record.comments.get(index):
            yield f"{{{one_line(comment).translate(_NO_BRACES)}}}"
        for variation in (variations := record.variations.get(index, ())):
            yield from ("(", *_movetext(variation, first_ply + index - 1), ")")
        if index < len(moves):
            move, (turn, is_reply) = moves[index] + record.marks.get(index + 1, ""), divmod(first_ply + index, 2)
            is_bare = is_reply and index and not variations and not (comment and _is_pgn(record))
            yield move if is_bare else f"{turn + 1}{'...' if is_reply else '.'} {move}"


def _wrapped(words: list[str]) -> str:
    lines = [words[0]]
    for word in words[1:]:
        if len(lines[-1]) + 1 + len(word) > LINE_WIDTH:
            lines.append(word)
        else:
            lines[-1] += f" {word}"
    return "\n".join(lines)
