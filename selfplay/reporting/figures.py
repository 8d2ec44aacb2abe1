"""Saving a figure in the format that its file's name asks for."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from search.errors import SelfplayError
from search.support.files import check_writable, write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = (".png", ".svg", ".pdf")
MAX_LABEL = 28

_STYLE = {
    "text.parse_math": False,  # a $ in a name is a $
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 11,
    "legend.frameon": False,
}


def check_figure_path(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise SelfplayError(f"cannot draw {path}: end its name with one of {', '.join(FORMATS)}")
    check_writable(path)


@contextmanager
def drawing(path: Path, width: float, height: float) -> Iterator["Figure"]:
    """A figure of so many inches, which is saved when the block ends."""
    import matplotlib  # slow to import
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), dpi=110, layout="constrained")
        yield figure
        figure.savefig(picture := io.BytesIO(), format=path.suffix[1:].lower())
    write_atomically(path, picture.getvalue())


def label(name: str) -> str:
    """A user's text, fit to be drawn. A long one keeps its end."""
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return printable if len(name) <= MAX_LABEL else f"...{printable[3 - MAX_LABEL :]}"
