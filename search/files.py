"""Writing a file whole or not at all, and reading text however it was saved."""

import codecs
import io
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import filelock

from search.errors import SelfplayError

_DRAFT = ".selfplay-draft"
_ELSE_WINDOWS = "selfplay-windows-1252"


def user_path(path: str | os.PathLike[str]) -> Path:
    """With a leading ~ spelt out, where it names a home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path's own raises on ~anything)


@contextmanager
def failing_to(verb: str, path: Path) -> Iterator[None]:
    """Turns the system's refusal into an error that names the file."""
    try:
        yield
    except OSError as error:
        raise SelfplayError(f"cannot {verb} {path}: {error.strerror or error}") from error


def write_atomically(path: Path, content: bytes) -> None:
    """A reader, or a run after a crash, finds the old content or the new."""
    with failing_to("write", path), _draft_of(path) as draft:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def write_all(descriptor: int, content: bytes) -> None:
    """Past any buffer. A nearly full disk takes part of it, and refuses the rest."""
    while content:
        content = content[os.write(descriptor, content) :]


def keep_copy(path: Path, copy: Path) -> None:
    """A second name for the file's present content, which lasts when `write_atomically` replaces it."""
    with failing_to("write", copy), _draft_of(copy) as draft:
        try:
            draft.hardlink_to(path)
        except OSError:  # some file systems have no links
            shutil.copyfile(path, draft)
        draft.replace(copy)


@contextmanager
def locked(path: Path, if_taken: str) -> Iterator[None]:
    """The system drops the lock when its process ends, however that happens."""
    lock = filelock.FileLock(path)
    with failing_to("write in", path.parent):
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise SelfplayError(if_taken) from None
    try:
        yield
    finally:
        lock.release()


def check_writable(path: Path) -> None:
    """Ask before long work, so that its result is not lost at the end."""
    if path.is_dir():
        raise SelfplayError(f"cannot write {path}: it is a folder")
    with failing_to("write", path), _draft_of(path) as draft:
        draft.touch()


def remove_drafts(folder: Path) -> None:
    """Clear up after a process that was killed as it wrote. Nobody else may be writing there."""
    for draft in folder.glob(f".*{_DRAFT}"):
        draft.unlink()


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


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{os.getpid()}{_DRAFT}")
    try:
        yield draft
    finally:
        if draft.exists():
            draft.unlink()


def _read_as_windows(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are Windows-1252. A stream cannot go back, and joined files can hold both."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_ELSE_WINDOWS, _read_as_windows)
