"""Writing commands that the user can paste into this system's shell."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path, PurePath


def shell_word(path: PurePath) -> str:
    """Quote a path so that it can be pasted into this system's shell, where it will not pass for a flag."""
    text = f".{os.sep}{path}" if str(path).startswith("-") else str(path)
    return _quote_for_windows(text) if sys.platform == "win32" else shlex.quote(text)


def own_program(name: str) -> str:
    """Return the word that starts a program of this Python's environment, which may not be on the PATH."""
    beside = Path(sysconfig.get_path("scripts")) / (f"{name}.exe" if sys.platform == "win32" else name)
    on_path = shutil.which(beside.name)
    if not beside.exists() or (on_path and beside.samefile(on_path)):
        return name
    path = beside.relative_to(Path.cwd()) if beside.is_relative_to(Path.cwd()) else beside
    if sys.platform == "win32":  # PowerShell takes a word that begins with a quote for a string, not a program
        return (path.anchor or ".\\") + _quote_for_windows(str(path).removeprefix(path.anchor))
    return shell_word(path)


def _quote_for_windows(text: str) -> str:
    """Quote for both cmd and PowerShell. Text that either would expand inside double quotes suits PowerShell alone."""
    if re.fullmatch(r"[\w.:/\\-]+", text):
        return text
    if re.search(r"[$`\u201c-\u201e]|%.*%", text):
        return "'" + re.sub(r"['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"
    return f'"{text}"'
