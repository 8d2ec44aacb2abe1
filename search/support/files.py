"""Writing a file whole or not at all."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from search.errors import SelfplayError

_DRAFT = ".selfplay-draft"
_BUSY_SECONDS = 5.0  # the longest wait for another process to close a file
_RETRY_SECONDS = 0.02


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
        retry_while_busy(lambda: draft.replace(path))


def retry_while_busy(change: Callable[[], object]) -> None:
    """Replace or delete a file, trying for a few seconds: Windows refuses while another process has it open."""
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
        retry_while_busy(lambda: draft.replace(copy))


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
def _draft_of(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{path.name}.{os.getpid()}{_DRAFT}")
    try:
        yield draft
    finally:
        if draft.exists():
            draft.unlink()
