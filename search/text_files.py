"""Reading a text file however it was saved."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from search.errors import SelfplayError
from search.files import failing_to

_ELSE_WINDOWS = "selfplay-windows-1252"


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A file to read as `as_text` does."""
    with failing_to("read", path):
        file = path.open("rb")
    with as_text(file) as text:
        yield text


def as_text(stream: io.BufferedReader) -> TextIO:
    """UTF-8 or UTF-16, with or without a byte-order mark, or Windows-1252. Every line end becomes a newline."""
    start = stream.peek(2)[:2]
    if start in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return io.TextIOWrapper(stream, "utf-16", "replace")
    if b"\0" in start:  # half of a plain letter in UTF-16
        return io.TextIOWrapper(stream, "utf-16-le" if start[0] else "utf-16-be", "replace")
    return io.TextIOWrapper(stream, "utf-8-sig", _ELSE_WINDOWS)


def read_text(path: Path, max_characters: int) -> str:
    with open_text(path) as file, failing_to("read", path):
        text = file.read(max_characters + 1)
    if len(text) > max_characters:
        raise SelfplayError(f"{path} is larger than the limit of {max_characters:,} characters")
    return text


def _read_as_windows(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are Windows-1252. A stream cannot go back, and joined files can hold both."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_ELSE_WINDOWS, _read_as_windows)
