"""This module runs a Python file that the user has named. Nothing else in the project imports code by its path."""

import ast
import hashlib
import io
import sys
import tokenize
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from search.errors import SelfplayError
from search.support.text_files import read_text

MAX_CHARACTERS = 1_000_000

Base = TypeVar("Base")


@dataclass(frozen=True)
class Source:
    """A `Source` is the absolute path and the text of a user's Python file."""

    path: str
    text: str

    @staticmethod
    def read(path: Path) -> "Source":
        """Read a file of at most `MAX_CHARACTERS` characters, without running it."""
        return Source(str(path.absolute()), read_text(path, MAX_CHARACTERS))

    @property
    def digest(self) -> str:
        """This is the SHA-256 of the text. It does not depend on the file's name, encoding or line endings."""
        return hashlib.sha256(self.text.strip().encode()).hexdigest()

    @property
    def code_digest(self) -> str:
        """This is the SHA-256 of the text without its comments, docstrings and blank lines. The text must be valid."""
        lines = self.text.split("\n")
        for token in tokenize.generate_tokens(io.StringIO(self.text).readline):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                lines[row - 1] = lines[row - 1][:column]
        for node in ast.walk(ast.parse(self.text)):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                first, last = node.lineno - 1, node.end_lineno or node.lineno
                is_alone = not lines[first][: node.col_offset].strip() and lines[last - 1].rstrip().endswith(("'", '"'))
                if is_alone:
                    lines[first:last] = [""] * (last - first)
        return hashlib.sha256("\n".join(filter(None, map(str.rstrip, lines))).encode()).hexdigest()

    def run(self) -> ModuleType:
        """Run the text as a module, and return the module. Each combination of path and text runs only once.

        The stored text runs, not the file on disk, so the code always matches `digest`. An exception in it is raised as
        a `SelfplayError`.
        """
        name = f"selfplay_user_{hashlib.sha256(repr(self).encode()).hexdigest()[:16]}"
        if name not in sys.modules:
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = self.path
            try:
                exec(compile(self.text, self.path, "exec"), vars(module))
            except BaseException as error:
                del sys.modules[name]
                if isinstance(error, Exception):
                    raise SelfplayError(self.explain(error)) from error
                raise
        return sys.modules[name]

    def allow_imports_beside(self) -> None:
        """Let the file import the modules in its folder, as a script can. They never hide an installed package."""
        if (folder := str(Path(self.path).parent)) not in sys.path:
            sys.path.append(folder)

    def only_subclass(self, base: type[Base], described: str) -> type[Base]:
        """Run the text, and return the one subclass of `base` that it defines. It may define that class's bases too."""
        module = self.run()
        own = {each for each in vars(module).values() if isinstance(each, type) and each.__module__ == module.__name__}
        found = [each for each in own if issubclass(each, base) and not own.intersection(each.__subclasses__())]
        if len(found) != 1:
            raise SelfplayError(f"{self.path} must define one subclass of {described}, not {len(found)}")
        return found[0]

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Raise an exception that passed through this file's code as a `SelfplayError` that names the line."""
        try:
            yield
        except Exception as error:
            cause = error.__cause__ if isinstance(error, SelfplayError) else error
            if not (isinstance(cause, Exception) and self._lines_in(cause)) or Path(self.path).name in str(error):
                raise
            text = self.explain(error) if cause is error else f"{self._place_of(cause)}: {error}"
            raise SelfplayError(text) from cause

    def explain(self, error: Exception) -> str:
        """Describe an exception briefly, with the file's name and the last of its lines in the traceback."""
        return f"{self._place_of(error)}: {type(error).__name__}: {error}"

    def _place_of(self, error: Exception) -> str:
        return Path(self.path).name + "".join(f", line {line}" for line in self._lines_in(error)[-1:])

    def _lines_in(self, error: Exception) -> list[int | None]:
        return [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.path]


def is_python_file(name: str) -> bool:
    """Say whether a name ends in .py, in upper or lower case."""
    return name.lower().endswith(".py")
