"""The words of a record file, read a piece at a time. A token is never longer than `MAX_TOKEN`, so memory is flat."""

import re
from typing import TextIO

from selfplay.records.words import RESULT

MAX_TOKEN = 20_000  # characters in a tag, a comment or a word
MAX_NESTING = 100  # of round brackets

_PIECE = 1 << 16
_SPACE = r"\s\0"  # some programs pad a file with zeros
_LETTER = rf"[^{_SPACE}(){{}}\[\];]"
_MOST = f"{{0,{MAX_TOKEN}}}"
_COMMENT = rf"\{{(?P<comment>[^{{}}]{_MOST}+)\}}"
_NEXT_GAME = r'\n[ \t]{0,99}\[\w{1,100}[ ]*"'
# PGN lets a comment hold a {. One that reaches into the next game was left open by mistake.
_BRACED_COMMENT = rf"(?:(?:(?!{_NEXT_GAME})[^{{}}]){{0,2000}}+\{{){{1,9}}(?:(?!{_NEXT_GAME})[^{{}}]){{0,2000}}+"
# A value may hold raw quotes and end in a raw backslash, as Windows paths do. Only a quote before ] closes it.
TAG_NAME = r"\w{1,100}"
_TAG = rf'\[ *(?P<name>{TAG_NAME}) *(?:"(?P<escaped>(?:[^"\\\n]|\\.){_MOST}+)" *\]|["“](?P<raw>.{_MOST}?)["”] *\])'

_TOKEN = re.compile(
    rf"""(?P<space>[{_SPACE}]{{0,1000}}+)(?:
        (?P<result>{RESULT})
      | (?P<number>[0-9]{{1,9}}\.[.…]{{0,9}}|[.…]{{1,9}})
      | (?P<path>[0-9]{{1,9}}(?:\ ?[-x:]\ {{0,2}}[0-9]{{1,9}}){{1,99}}+)[!?*,.]{{0,9}}+
          (?P<glued>[^\W\dxX½Δ]{_LETTER}{_MOST})?(?!{_LETTER})
      | \{{(?P<comment>[^{{}}]{_MOST}+|{_BRACED_COMMENT})\}}
      | /\ *(?i:FEN)\ *"(?P<setup>[^"\n]{_MOST}+)"\ */
      | (?P<tag>{_TAG.replace(" ", "[ ]")})
      | (?P<remark>[%;])
      | (?P<mark>(?:\$[0-9]{{1,3}}|[!?]{{1,9}})(?!{_LETTER}))
      | (?P<word>{_LETTER}{{1,{MAX_TOKEN}}})
      | (?P<sign>[(){{}}\[\]])
      | )""",
    re.VERBOSE,
)
_GAMES_END = r"(?:\n|\*|1-0|0-1|1/2)[ \t]{0,99}\n"  # all that tells games apart where there are no tags
_BOUNDARIES = {True: _NEXT_GAME, False: f"{_NEXT_GAME}|{_GAMES_END}"}  # by whether the game has tags
_IN_BRACKETS = {
    has_tags: re.compile(rf"(?P<open>\()|(?P<close>\))|{_COMMENT}|(?P<next_game>{boundary})")
    for has_tags, boundary in _BOUNDARIES.items()
}
_LINE_END = re.compile(r"\n")


class Scanner:
    def __init__(self, text: TextIO) -> None:
        self._text: TextIO | None = text
        self._buffer, self._at = "", 0
        self._line, self._counted = 1, 0  # the line at an index of the buffer

    @property
    def line(self) -> int:
        """Where the last token ended."""
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def next(self) -> re.Match[str] | None:
        """The next token, whose `lastgroup` names its kind; None at the end. A long gap is a token of kind `space`."""
        if self._text is not None and len(self._buffer) - self._at < 3 * MAX_TOKEN:
            self._read_more()
        token = _TOKEN.match(self._buffer, self._at)
        if token is None or token.end() == self._at:
            return None
        self._at = token.end()
        return token

    def skip_line(self) -> None:
        self._skip_to(_LINE_END)

    def ahead(self, most: int) -> str:
        """Returns the text after the last token. Nothing is passed over."""
        return self._buffer[self._at : self._at + most]

    def line_from(self, token: re.Match[str], most: int) -> str:
        """Returns the last token and the rest of its line. Nothing is passed over."""
        start = token.end("space")
        return self._buffer[start : start + most].partition("\n")[0]

    def resume(self, token: re.Match[str], offset: int) -> None:
        """Goes on from this many characters into `line_from(token)`."""
        self._at = token.end("space") + offset

    def skip_to_next_game(self, has_tags: bool) -> None:
        found = self._skip_to(re.compile(_BOUNDARIES[has_tags]))
        if found and not found[0].endswith('"'):
            self._at = found.end()

    def skip_brackets(self, has_tags: bool) -> str | None:
        """Pass over a variation, or prose, whose opening bracket was the last token. Returns what is wrong with it."""
        depth = 1
        while (found := self._skip_to(_IN_BRACKETS[has_tags])) and found.lastgroup != "next_game":
            self._at = found.end()
            depth += (found.lastgroup == "open") - (found.lastgroup == "close")
            if depth == 0:
                return None
            if depth > MAX_NESTING:
                return f"brackets are nested more than {MAX_NESTING} deep"
        return "a round bracket is never closed"

    def _skip_to(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Stop before the pattern's next match, or at the end."""
        while True:
            found = pattern.search(self._buffer, self._at)
            trusted = len(self._buffer) - (0 if self._text is None else 2 * MAX_TOKEN)  # later ones may be cut short
            if found and found.start() < trusted:
                self._at = found.start()
                return found
            self._at = max(self._at, trusted)
            if self._text is None:
                return None
            self._read_more()

    def _read_more(self) -> None:
        assert self._text is not None
        self._line, piece = self.line, self._text.read(_PIECE)
        self._buffer, self._at, self._counted = self._buffer[self._at :] + piece, 0, 0
        if not piece:
            self._text = None
