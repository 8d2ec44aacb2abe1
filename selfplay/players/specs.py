"""How a player is written: a name, then perhaps options, as in `material@king=1.3,depth=4`."""

import os
import re
from dataclasses import fields
from typing import Any

from search.engine.limits import Limits, Refinements
from search.errors import SelfplayError, quoted, unknown

Spec = str | os.PathLike[str]

FOR_EVERY_GAME = ("random", "pretrained", "perfect")
BUILT_IN = ("material", "heuristic", "table", *FOR_EVERY_GAME)
ENGINE = "engine:"

LIMITS = tuple(field.name for field in fields(Limits))
REFINEMENTS = tuple(field.name for field in fields(Refinements))
ENGINE_OPTIONS = (*LIMITS, "timeout")

_SWITCHES = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


def split_spec(spec: Spec) -> tuple[str, str]:
    """The name and the options. A path may hold an @ of its own."""
    text = os.fspath(spec)
    name, at, options = text.rpartition("@")
    if isinstance(spec, str) and text.startswith(ENGINE):  # any other suffix is part of the command
        is_ours = re.fullmatch(rf"(\s*({'|'.join(ENGINE_OPTIONS)})\s*=\s*[^\s,]*\s*(,|$))+", options)
        return (name, options) if at and is_ours else (text, "")
    if not at or os.path.exists(text) or (os.sep in options and name not in BUILT_IN):  # noqa: PTH110
        name, options = text, ""
    is_path = not isinstance(spec, str) and (name in BUILT_IN or name.startswith(ENGINE))
    return f".{os.sep}{name}" if is_path else name, options


def has_own_limit(spec: Spec) -> bool:
    return any(option.partition("=")[0].strip().lower() in LIMITS for option in split_spec(spec)[1].split(","))


def read_options(options: str, known: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for option in filter(str.strip, options.split(",")):
        key, equals, text = (part.strip().lower() for part in option.partition("="))
        if not equals:
            raise SelfplayError(f"write {quoted(option)} as name=value, such as depth=6")
        if key not in known:
            raise unknown("option", key, known)
        if key in values:
            raise SelfplayError(f"{key} is given twice")
        values[key] = _switch(key, text) if key in REFINEMENTS else _number(key, text)
    return values


def _switch(key: str, text: str) -> bool:
    if text not in _SWITCHES:
        raise SelfplayError(f"{key} must be on or off, not {quoted(text)}")
    return _SWITCHES[text]


def _number(key: str, text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        raise SelfplayError(f"{key} must be a number, not {quoted(text)}") from None
    return int(number) if number.is_integer() else number
