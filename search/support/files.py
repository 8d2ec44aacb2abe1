"""Writing files atomically, locking them, and turning system errors into clear messages.

An atomic write goes to a temporary file, called a draft, which then replaces the real file in one step.
"""

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import filelock

from search.errors import SelfplayError

_DRAFT = ".selfplay-draft"
_BUSY_SECONDS = 5.0  # the longest wait for another process to close a file
_RETRY_SECONDS = 0.02


def user_path(path: str | os.PathLike[str]) -> Path:
    """Return a path that a user typed, with a leading ~ expanded if it names a home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111  (Path.expanduser raises on an unknown ~name)


@contextmanager
def failing_to(verb: str, path: Path) -> Iterator[None]:
    """Convert an `OSError` in this block to a `SelfplayError` that reads "cannot <verb> <path>: <cause>"."""
    try:
        yield
    except OSError as error:
        raise SelfplayError(f"cannot {verb} {path}: {error.strerror or error}") from error


def check_writable(path: Path, overwrite: bool) -> None:
    """Raise `SelfplayError` if a file cannot be written, or is not empty and `overwrite` is false.

    Call this before the work whose result goes there.
    """
    with failing_to("write", path):
        if path.is_dir():
            raise SelfplayError(f"cannot write {path}: it is a folder")
        if is_stream(path):
            return
        if path.exists() and path.stat().st_size and not overwrite:
            raise SelfplayError(f"{path} already exists: choose another name, or add --overwrite")
        if path.exists() and not os.access(path, os.W_OK):
            raise SelfplayError(f"cannot write {path}: it is read-only")
        with _draft_of(Path(os.path.realpath(path))) as draft:
            draft.touch()


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block succeeds, and is deleted if it fails.

    Any reader, even after a crash, finds either the old content or all of the new. A symbolic link is followed, and
    the old file's permissions are kept. A stream is written directly. An `OSError` in the block counts as a failure
    to write `path`.
    """
    with failing_to("write", path):
        if is_stream(path):
            with path.open("ab") as file:
                yield file
            return
        with _draft_of(target := Path(os.path.realpath(path))) as draft:
            with draft.open("wb") as file:
                if target.exists():
                    with suppress(OSError):  # some file systems have no permissions
                        shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            retry_while_busy(lambda: draft.replace(target))


def write_atomically(path: Path, content: bytes) -> None:
    """Write a whole file through `replacing`."""
    with replacing(path) as file:
        file.write(content)


def is_stream(path: Path) -> bool:
    """Return whether the path names a pipe, a device or an open descriptor, none of which can be replaced."""
    is_descriptor = str(path).startswith(("/dev/std", "/dev/fd/"))  # the shell may have pointed it at a file
    return path.exists() and (is_descriptor or not (path.is_file() or path.is_dir()))


def retry_while_busy(change: Callable[[], object]) -> None:
    """Call `change`, which replaces or deletes a file, and retry for a few seconds if permission is denied.

    Windows denies it while another process has the file open.
    """
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            change()
            return
        except PermissionError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_SECONDS)


def write_all(descriptor: int, content: bytes) -> None:
    """Write all of `content` to a file descriptor, without buffering.

    One `os.write` may write only a part, as on a nearly full disk. The next call then raises the error.
    """
    while content:
        content = content[os.write(descriptor, content) :]


def keep_copy(path: Path, copy: Path) -> None:
    """Keep a file's current content under the name `copy`, as a hard link if possible.

    The link is safe because `write_atomically` replaces a file rather than changing it.
    """
    with failing_to("write", copy), _draft_of(copy) as draft:
        try:
            draft.hardlink_to(path)
        except OSError:  # some file systems have no links
            shutil.copyfile(path, draft)
        retry_while_busy(lambda: draft.replace(copy))


@contextmanager
def locked(path: Path, if_taken: str) -> Iterator[None]:
    """Hold a lock file during this block. If it is already locked, raise `SelfplayError` with the text `if_taken`.

    The operating system releases the lock when the process ends, even after a crash.
    """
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


def remove_drafts(folder: Path) -> None:
    """Delete the drafts that a killed process left in a folder. No other process may be writing there."""
    for draft in folder.glob(f".*{_DRAFT}"):
        draft.unlink()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Yield the path of a draft beside this file, and delete the draft afterwards if it is still there."""
    draft = path.with_name(f".{path.name}.{os.getpid()}{_DRAFT}")
    try:
        yield draft
    finally:
        if draft.exists():
            draft.unlink()


def as_file_name(name: str) -> str:
    """Replace whatever a file system or a shell would mind, such as the colon and brackets of an OpenSpiel game."""
    return re.sub(r"[^\w.-]+", "-", name).strip("-")
