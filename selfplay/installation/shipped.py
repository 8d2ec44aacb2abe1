"""This module finds the files that ship with selfplay. A wheel keeps them in the package, and a clone beside it."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]


def _folder(in_wheel: str, in_clone: str) -> Path:
    return _PACKAGE / in_wheel if (_PACKAGE / in_wheel).is_dir() else _PACKAGE.parent / in_clone


PRETRAINED = _folder("pretrained", "checkpoints/pretrained")
EXAMPLES = _folder("example_files", "examples")
