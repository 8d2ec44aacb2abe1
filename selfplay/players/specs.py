"""A spec describes a player as text: a name and optional settings, as in `material@king=1.3,depth=4`."""

import os
from dataclasses import fields
from typing import Any

from search.engine.limits import Limits, Refinements, Selectivity
from search.engine.time_control import TimeControl
from search.errors import SelfplayError, quoted, unknown
from search.support.settings import read_number

Spec = str | os.PathLike[str]

ENGINE = "engine:"
FILE_OPTIONS = ("model", "book")  # their values are paths
ENGINE_OPTION = "option."  # begins the name of an option that is passed on to an outside engine

LIMITS = tuple(field.name for field in fields(Limits))
REFINEMENTS = tuple(field.name for field in fields(Refinements))
SELECTIVITY = tuple(Selectivity.flags())
ENGINE_OPTIONS = (*LIMITS, "timeout")

_SWITCHES = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


def read_options(options: str, known: tuple[str, ...]) -> dict[str, Any]:
    """Parse comma-separated `name=value` options into numbers, booleans and paths. Only `known` names are allowed."""
    values: dict[str, Any] = {}
    for option in filter(str.strip, options.split(",")):
        key, equals, text = (part.strip().lower() for part in option.partition("="))
        if not equals:
            raise SelfplayError(f"write {quoted(option)} as name=value, such as depth=6")
        if key not in known:
            raise unknown("option", key, known)
        if key in values:
            raise SelfplayError(f"{key} is given twice")
        if key in FILE_OPTIONS:
            values[key] = option.partition("=")[2].strip()
        elif key == "tc":
            values[key] = TimeControl.parse(text)
        else:
            values[key] = _switch(key, text) if key in REFINEMENTS else read_number(key, text)
    return values


def _switch(key: str, text: str) -> bool:
    if text not in _SWITCHES:
        raise SelfplayError(f"{key} must be on or off, not {quoted(text)}")
    return _SWITCHES[text]


def split_engine_options(options: str) -> tuple[str, dict[str, str]]:
    """Separate the options that are for an outside engine itself. Return the others as text, and those by name."""
    ours, theirs = [], dict[str, str]()
    for option in options.split(","):
        key, _, text = (" ".join(part.split()) for part in option.partition("="))  # a line end would be a new command
        if not key.lower().startswith(ENGINE_OPTION):
            ours.append(option)
        elif (name := key[len(ENGINE_OPTION) :]).lower() in map(str.lower, theirs):
            raise SelfplayError(f"{key} is given twice")
        else:
            theirs[name] = text
    return ",".join(ours), theirs


def split_file_options(options: str) -> tuple[str, dict[str, str]]:
    """Separate the options that name files. Return the others as text, and those paths by their options' names."""
    others, files = [], {}
    for option in options.split(","):
        key, equals, text = (part.strip() for part in option.partition("="))
        if equals and key.lower() in FILE_OPTIONS:
            files[key.lower()] = text
        else:
            others.append(option)
    return ",".join(others), files
