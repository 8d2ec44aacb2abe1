"""Running a Python file that the user has named. Nothing else in the project imports code by its path."""

import hashlib
import sys
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from search.errors import SelfplayError
from search.support.text_files import read_text

MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Source:
    path: str
    text: str

    @staticmethod
    def read(path: Path) -> "Source":
        return Source(str(path.absolute()), read_text(path, MAX_CHARACTERS))

    @property
    def digest(self) -> str:
        """The same whatever the file's name, encoding and line ends."""
        return hashlib.sha256(self.text.strip().encode()).hexdigest()

    def run(self) -> ModuleType:
        """Once for each path and text. It is this very text that runs, so it cannot differ from what was hashed."""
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

    def explain(self, error: Exception) -> str:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == self.path]
        return f"{Path(self.path).name}{f', line {lines[-1]}' if lines else ''}: {type(error).__name__}: {error}"


def is_python_file(name: str) -> bool:
    return name.lower().endswith(".py")
