"""Cutting a record file into games, with no regard for any game's rules."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TextIO

from search.errors import quoted
from selfplay.records.tokens import MAX_TOKEN, Scanner

MAX_PLIES = 20_000  # in one game
MAX_TAGS = 200
MAX_COMMENTED = 2_000_000  # characters kept of one game's comments

# Tags whose meaning matters here, however their letters are cased.
_SPELLING = {name.lower(): name for name in ("FEN", "Position", "GameType", "Variant", "Result")}
_ONCE_A_GAME = {"FEN", "Position", "Result"}
_LOOKS_LIKE_A_MOVE = re.compile(r"[0-9]|[a-h][1-8]|[0-9]+\+[0-9]+|pass")
_REST_OF_A_TITLE = re.compile(r" +(?!pass|[NBRQK][a-h]?x?[a-h][1-8])[^\W\d]{2}[^*]*")  # as in 1946-1992 Tinsley's games
_MOVETEXT = ("path", "glued", "word", "number", "result")
_STRAY = {
    "{": f"a comment is never closed, holds another {{, or is longer than {MAX_TOKEN:,} characters",
    "}": "a } closes no comment",
    ")": "a ) closes no bracket",
    "[": f'a tag is malformed, or longer than {MAX_TOKEN:,} characters; write it like [Event "name"]',
    "]": "a ] closes no tag",
}


@dataclass
class WrittenGame:
    """A game as the file has it. If `fault` is set, the rest may be incomplete."""

    line: int = 0  # where it begins; 0 until it does
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[str] = field(default_factory=list)
    move_lines: list[int] = field(default_factory=list)
    comments: dict[int, str] = field(default_factory=dict)
    closing_result: str | None = None
    fault: tuple[int, str] | None = None  # a line, and the cause
    past_tags: bool = False
    commented: int = 0

    def is_ended_by(self, tag: str, after_blank_line: bool) -> bool:
        """Some games have no moves and no result, and some repeat a tag of their own."""
        if self.past_tags or tag not in self.tags:
            return self.past_tags
        is_whole = not _ONCE_A_GAME.isdisjoint(self.tags)
        return after_blank_line or tag in _ONCE_A_GAME or (is_whole and tag == next(iter(self.tags)))

    def add_comment(self, text: str) -> None:
        ply, words = len(self.moves), " ".join(text.split())
        before = self.comments.get(ply, "")
        self.commented += len(words) + 1
        if self.line and self.commented <= MAX_COMMENTED and len(before) < MAX_TOKEN:
            self.comments[ply] = f"{before} {words}".strip()[:MAX_TOKEN]

    def fail(self, line: int, cause: str) -> None:
        self.line, self.fault = self.line or line, self.fault or (line, cause)


def written_games(text: TextIO) -> Iterator[WrittenGame]:
    scanner, game, is_first = Scanner(text), WrittenGame(), True
    while token := scanner.next():
        kind, line = token.lastgroup, scanner.line
        is_first = is_first and not game.line
        if kind == "remark" or (kind in _MOVETEXT and _is_prose(token, scanner, game, is_first)):
            scanner.skip_line()
        elif kind in _MOVETEXT:
            if token["number"] == "1." and len(game.moves) > 1:  # the last game had no result, and this has no tags
                yield game
                game = WrittenGame()
            is_first = False
            game.line, game.past_tags = game.line or line, True
            if token["result"] == "0-0" and game.moves and game.moves[0][0].isalpha():  # castling, typed with zeros
                _add_move(token, line, game)
            elif kind == "result":
                game.closing_result = token["result"]
                yield game
                game = WrittenGame()
            elif kind != "number":
                _add_move(token, line, game)
        elif kind == "tag":
            name = _SPELLING.get(token["name"].lower(), token["name"])
            if game.is_ended_by(name, token["space"].count("\n") > 1):
                yield game
                game = WrittenGame()
            _add_tag(name, token, line, game)
        elif kind == "comment":
            game.add_comment(token["comment"])
        elif kind == "sign" and _pass_sign(token["sign"], scanner, game):
            yield game
            game = WrittenGame()
    if game.line:
        yield game


def _is_prose(token: re.Match[str], scanner: Scanner, game: WrittenGame, is_first: bool) -> bool:
    """Whether the token begins a title, a ruled line, or a remark between games."""
    if token["word"] and not _LOOKS_LIKE_A_MOVE.fullmatch(token["word"]):
        return not game.line or (bool(game.moves) and token["word"].isalpha() and token["space"].count("\n") > 1)
    if game.line:
        return False
    rest = scanner.rest_of_line()
    return (token["result"] == "*" and rest.startswith("*")) or (is_first and bool(_REST_OF_A_TITLE.fullmatch(rest)))


def _add_move(token: re.Match[str], line: int, game: WrittenGame) -> None:
    if len(game.moves) == MAX_PLIES:
        game.fail(line, f"the game is longer than {MAX_PLIES:,} plies")
    elif len(token["word"] or "") == MAX_TOKEN:
        game.fail(line, f"{quoted(token['word'])} is longer than {MAX_TOKEN:,} characters")
    elif not game.fault:
        game.moves.append(token["path"] or token["result"] or token["word"].rstrip("!?"))
        game.move_lines.append(line)
        if token["glued"]:
            game.add_comment(token["glued"])


def _add_tag(name: str, token: re.Match[str], line: int, game: WrittenGame) -> None:
    game.line = game.line or line
    if len(game.tags) == MAX_TAGS:
        game.fail(line, f"the game has more than {MAX_TAGS} tags")
    else:
        value = token["raw"] if token["escaped"] is None else re.sub(r'\\(["\\])', r"\1", token["escaped"])
        game.tags.setdefault(name, value)


def _pass_sign(sign: str, scanner: Scanner, game: WrittenGame) -> bool:
    """Returns whether it spoilt the game, and the rest of that was passed over."""
    line = scanner.line
    if not game.line and not (sign == "[" and '"' in scanner.rest_of_line()):  # in prose between games
        scanner.skip_line()
    elif sign == "[" and not game.past_tags:
        game.fail(line, _STRAY[sign])
        scanner.skip_line()
    elif cause := scanner.skip_brackets(bool(game.tags)) if sign == "(" else _STRAY[sign]:
        game.fail(line, cause)
        scanner.skip_to_next_game(bool(game.tags))
        return True
    return False
