"""The reader of Gambit's `.nfg` format."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from search.errors import NotationError, quoted
from search.matrix.normal_form import NormalForm, check_size, default_names
from search.matrix.notation import read_number

_MAX_NESTING = 2
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}"]|[^\s,{}"]+', re.DOTALL)


def read_nfg(text: str) -> NormalForm:
    """Read a game in either of the format's forms: a list of payoffs, or a list of numbered outcomes."""
    match _groups(iter(_TOKEN.findall(text)), 0):
        case [str(magic), "1", str(), str(title), list(players), list(strategies), *body] if magic.upper() == "NFG":
            body = body[1:] if body and isinstance(body[0], str) and body[0].startswith('"') else body  # a comment
        case _:
            raise NotationError('it should begin like NFG 1 R "title" { "one" "other" } { 2 2 }')
    shape = [len(each) if isinstance(each, list) else _whole(each) for each in strategies]
    check_size(shape)
    if len(players) != len(shape):
        raise NotationError(f"it has {len(players)} players, and strategies for {len(shape)}")
    if body and isinstance(body[0], list):
        body = _payoffs_of_outcomes(body[0], body[1:], len(players))
    if len(body) != (needed := len(shape) * math.prod(shape)):
        raise NotationError(f"it has {len(body):,} payoffs, and needs {needed:,}")
    payoffs = np.array([read_number(word) for word in body]).reshape(len(shape), *shape, order="F")
    names = [
        _names(each) if isinstance(each, list) else default_names(n) for each, n in zip(strategies, shape, strict=True)
    ]
    return NormalForm(_names(players), names, payoffs, _unquoted(title))


def _groups(tokens: Iterator[str], depth: int) -> list[Any]:
    """Return the tokens up to the closing brace. Those within a nested pair of braces become a nested list."""
    items: list[Any] = []
    for token in tokens:
        if token == "}" and depth:
            return items
        if token in ("}", '"') or (token == "{" and depth == _MAX_NESTING):
            raise NotationError(f"a {token} is out of place, or never closed")
        items.append(_groups(tokens, depth + 1) if token == "{" else token)
    if depth:
        raise NotationError("a { is never closed")
    return items


def _payoffs_of_outcomes(outcomes: list[Any], numbers: list[Any], players: int) -> list[Any]:
    """Replace each outcome's number by its payoffs. The format's outcome 0 pays every player 0."""
    if not all(isinstance(outcome, list) and len(outcome) == 1 + players for outcome in outcomes):
        raise NotationError(f"each outcome needs a name and {players} payoffs")
    if (highest := max(map(_whole, numbers), default=0)) > len(outcomes):
        raise NotationError(f"there is no outcome {highest}: it lists {len(outcomes)}")
    listed = [["", *["0"] * players], *outcomes]
    return [payoff for number in numbers for payoff in listed[int(number)][1:]]


def _whole(word: Any) -> int:
    if not isinstance(word, str) or not re.fullmatch("[0-9]{1,9}", word):
        raise NotationError(f"{quoted(word)} is not a whole number")
    return int(word)


def _unquoted(word: Any) -> str:
    if not isinstance(word, str) or not word.startswith('"'):
        raise NotationError(f"{quoted(word)} is not a name in quotes")
    return re.sub(r'\\(["\\])', r"\1", word[1:-1])


def _names(words: Sequence[Any]) -> list[str]:
    return [_unquoted(word) or number for word, number in zip(words, default_names(len(words)), strict=True)]
