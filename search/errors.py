"""The errors that a user's input can cause. Each message names the cause and, where there is one, the mend."""

import difflib
from collections.abc import Iterable
from numbers import Integral, Real
from typing import cast

MAX_QUOTED = 80


class SelfplayError(ValueError):
    """Bad input of any kind. Commands print it without a traceback and exit with status 2."""


class NotationError(SelfplayError):
    """Text that is not a move, or not a possible position."""


class IllegalMoveError(SelfplayError):
    """A well-formed move that the position does not allow."""


class AmbiguousMoveError(SelfplayError):
    """A shortened move that fits more than one legal move."""


class CheckpointError(SelfplayError):
    """A saved file that cannot be used."""


class FormatVersionError(CheckpointError):
    """A sound file from a later release."""


class ForfeitError(SelfplayError):
    """A player that cannot go on. In a match it loses the game, and the match goes on."""


def quoted(value: object) -> str:
    """A user's value as it may stand in a message: escaped, and cut if long."""
    text = repr(value)
    return text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "..."


def unknown(kind: str, name: str, known: Iterable[str]) -> SelfplayError:
    """The error for a name that is not among the known ones."""
    names = list(known)
    close = difflib.get_close_matches(name[:MAX_QUOTED], names, n=1)
    guess = f" Did you mean {close[0]}?" if close else ""
    return SelfplayError(f"unknown {kind} {quoted(name)}.{guess} Choose from: {', '.join(names)}")


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = True) -> None:
    """Refuse anything but a number from `low` to `high`."""
    kinds = Integral if whole else Real
    if isinstance(value, bool) or not isinstance(value, kinds) or not low <= cast(float, value) <= high:
        kind = "a whole number" if whole else "a number"
        raise SelfplayError(f"{name} must be {kind} from {low:,} to {high:,}, not {quoted(value)}")
