"""Running a Python file that the user has named. Nothing else in the project imports code by its path."""

import ast
import hashlib
import importlib
import io
import sys
import tokenize
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from search.errors import SelfplayError
from search.support.helper_files import find_helpers
from search.support.text_files import read_text

MAX_CHARACTERS = 1_000_000

_folders: list[str] = []  # those that `allow_imports_beside` has added to `sys.path`
_imported: dict[str, "Source"] = {}  # each helper as it was when it was imported, by its module's name


@dataclass(frozen=True)
class Source:
    """The absolute path and the text of a user's Python file."""

    path: str
    text: str

    @staticmethod
    def read(path: Path) -> "Source":
        """Read a file of at most `MAX_CHARACTERS` characters, without running it."""
        return Source(str(path.absolute()), read_text(path, MAX_CHARACTERS))

    @property
    def digest(self) -> str:
        """The SHA-256 of the text. It does not depend on the file's name, encoding or line endings."""
        return hashlib.sha256(self.text.strip().encode()).hexdigest()

    @property
    def code_digest(self) -> str:
        """The SHA-256 of the text without its comments, docstrings and blank lines. The text must be valid."""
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

    def helpers(self) -> dict[str, "Source"]:
        """Return the user's own files that this one imports, directly or not, by module name, as they are now."""
        importlib.invalidate_caches()
        return {name: Source(*file) for name, file in find_helpers(self.text).items()}

    def run(self) -> ModuleType:
        """Run the text as a module, and return the module. It runs again only if a helper has changed.

        The stored text runs, not the file on disk, so the code always matches `digest`. An exception in it is raised as
        a `SelfplayError`.
        """
        name = self._module_name(helpers := self.helpers())
        if name in sys.modules:
            return sys.modules[name]
        if any(_imported.get(each, helper) != helper for each, helper in helpers.items()):
            tops = {each.partition(".")[0] for each in helpers}
            for stale in [each for each in sys.modules if each.partition(".")[0] in tops]:
                del sys.modules[stale]
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = self.path
        # Python trusts a helper's bytecode after any edit that keeps the file's size and the second of its date.
        saved, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            exec(compile(self.text, self.path, "exec"), vars(module))
        except BaseException as error:
            del sys.modules[name]
            if isinstance(error, Exception):
                raise SelfplayError(self.explain(error)) from error
            raise
        finally:
            sys.dont_write_bytecode = saved
            _imported.update(helpers := self.helpers())  # there may be more now, if the text has added to `sys.path`
        return sys.modules.setdefault(self._module_name(helpers), module)

    def _module_name(self, helpers: Mapping[str, "Source"]) -> str:
        return f"selfplay_user_{hashlib.sha256(repr((self, helpers)).encode()).hexdigest()[:16]}"

    def allow_imports_beside(self) -> None:
        """Let the file import the modules in its folder, as a script can.

        They hide those beside any file that was loaded earlier, but never an installed package.
        """
        if (folder := str(Path(self.path).parent)) in _folders or folder not in sys.path:
            _folders[:] = [folder, *(each for each in _folders if each != folder)]
            sys.path[:] = [*(each for each in sys.path if each not in _folders), *_folders]

    def only_subclass(self, base: type | tuple[type, ...], described: str) -> Any:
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


def digest_of_helpers(helpers: Mapping[str, Source]) -> str | None:
    """Return a SHA-256 of the code of these helpers, or None if there are none."""
    digests = [(name, helper.code_digest) for name, helper in helpers.items()]
    return hashlib.sha256(repr(digests).encode()).hexdigest() if digests else None


def is_python_file(name: str) -> bool:
    """Say whether a name ends in .py, in upper or lower case."""
    return name.lower().endswith(".py")
