"""These functions read text in any of the common encodings, with any kind of line ending."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import charset_normalizer

from search.errors import NotationError, SelfplayError
from search.support.files import failing_to

# The encodings, ranked. The library's own ranking suits prose, and would take a short line of moves for Chinese in
# UTF-16. DOS's code page 850 is there for the five bytes that Windows-1252 lacks.
_RANKS = {"utf_8": 0, "utf_16": 1, "cp1252": 2, "cp850": 3, "utf_16_le": 4, "utf_16_be": 4}
_MAX_CHAOS = 2.0  # charset-normalizer's default of 0.2 suits prose, and rejects short files full of punctuation
_BLOCK = 1 << 16  # this many bytes are decoded at a time
# This matches DOS's end-of-file mark and byte-order marks. The last two forms are a UTF-8 mark decoded as Windows-1252
# or as DOS text, which occurs when files in different encodings are concatenated.
_MARKS = re.compile("(?:\x1a|\ufeff|\xef\xbb\xbf|\xb4\u2557\u2510)++")


@contextmanager
def open_text(path: Path, kind: str = "text file") -> Iterator[TextIO]:
    """Open a file for reading, and decode it as `as_text` does."""
    with failing_to("read", path):
        file = path.open("rb")
    with file, as_text(file, str(path), kind) as text:
        yield text


def as_text(stream: BinaryIO, name: str, kind: str = "text file") -> TextIO:
    """Wrap a binary stream to decode UTF-8, UTF-16, Windows-1252 or DOS text in blocks, with universal newlines.

    Reading any other content raises a `NotationError` which says that `name` is not a `kind`.
    """
    refusal = f"{name} is not a {kind}: its content is not text in UTF-8, UTF-16 or Windows-1252"
    return io.TextIOWrapper(io.BufferedReader(_Utf8Stream(stream, refusal)), "utf-8")


def read_text(path: Path, max_characters: int) -> str:
    """Return a file's text. Raise `SelfplayError` if it is unreadable or longer than `max_characters`."""
    with open_text(path) as file, failing_to("read", path):
        text = file.read(max_characters + 1)
    if len(text) > max_characters:
        raise SelfplayError(f"{path} is larger than the limit of {max_characters:,} characters")
    return text


class _Utf8Stream(io.RawIOBase):
    """This stream converts the text of another binary stream to UTF-8."""

    def __init__(self, stream: BinaryIO, refusal: str) -> None:
        self._stream, self._refusal, self._ready = stream, refusal, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not self._ready and (block := self._next_block()):
            self._ready = _MARKS.sub(_replace_marks, self._decoded(block)).encode()
        part, self._ready = self._ready[: len(buffer)], self._ready[len(buffer) :]
        buffer[: len(part)] = part
        return len(part)

    def _next_block(self) -> bytearray:
        """Read a block, and extend it to end in two ASCII bytes so that no character is split in any encoding."""
        block = bytearray(self._stream.read(_BLOCK))
        while not block[-2:].isascii() and len(block) < 16 * _BLOCK and (more := self._stream.read(2)):
            block += more
        return block

    def _decoded(self, block: bytearray) -> str:
        matches = charset_normalizer.from_bytes(block, cp_isolation=list(_RANKS), threshold=_MAX_CHAOS)
        readings = [each for match in matches for each in (match, *match.submatch)]
        if not readings:
            raise NotationError(self._refusal)
        # UTF-16 with no mark reads in both byte orders. The wrong one turns ASCII into characters of three bytes.
        return str(min(readings, key=lambda reading: (_RANKS[reading.encoding], len(reading.output()))))


def _replace_marks(marks: re.Match[str]) -> str:
    """Return the replacement for a run of `_MARKS`: a space if it separates two words, and otherwise nothing."""
    before, after = marks.string[marks.start() - 1 : marks.start()], marks.string[marks.end() : marks.end() + 1]
    return " " if before.strip() and after.strip() else ""
