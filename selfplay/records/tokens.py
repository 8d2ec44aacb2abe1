"""This scanner splits a record file into tokens.

It reads the file in chunks and limits a token to `MAX_TOKEN` characters, so memory use does not grow with the file.
"""

import re
from typing import TextIO

from selfplay.records.words import RESULT

MAX_TOKEN = 20_000  # A tag, a comment or a word has at most this many characters.
MAX_NESTING = 100  # Round brackets nest at most this deep.

_CHUNK_SIZE = 1 << 16
# Some programs pad a file with NUL characters, and text copied from the web may hold zero-width characters.
_SPACE = r"\s\0\u200b-\u200f"
_LETTER = rf"[^{_SPACE}(){{}}\[\];]"
_MOST = f"{{0,{MAX_TOKEN}}}"  # This quantifier repeats a pattern at most MAX_TOKEN times.
_COMMENT = rf"\{{(?P<comment>[^{{}}]{_MOST}+)\}}"
_NEXT_GAME = r'\n[ \t]{0,99}\[\w{1,100}[ ]*"'
# PGN allows a { inside a comment. If such a comment runs into the next game, it was left open by mistake.
_BRACED_COMMENT = rf"(?:(?:(?!{_NEXT_GAME})[^{{}}]){{0,2000}}+\{{){{1,9}}(?:(?!{_NEXT_GAME})[^{{}}]){{0,2000}}+"
# A tag's value may hold unescaped quotes, or end in an unescaped backslash as Windows paths do. Only a quote followed
# by ] closes it.
TAG_NAME = r"\w{1,100}"
_MAX_TEXT = MAX_TOKEN // 2  # Escaping can double a text's length, and the result must still fit in one token.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_TAG = rf'\[ *(?P<name>{TAG_NAME}) *(?:"(?P<escaped>(?:[^"\\\n]|\\.){_MOST}+)" *\]|["“](?P<raw>.{_MOST}?)["”] *\])'

# A `path` is a checkers move such as 11-15, and `glued` is text that follows it without a space. A `remark` starts a
# comment that runs to the end of the line. A `mark` is an annotation such as !? or $3. A `sign` is a lone bracket.
# A `word` has no spaces, except in a move such as c3 - d4.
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
      | (?P<word>(?:[a-h][1-8]\ [-:]\ (?=[a-h][1-8])){{0,99}}{_LETTER}{{1,{MAX_TOKEN}}})
      | (?P<sign>[(){{}}\[\]])
      | )""",
    re.VERBOSE,
)
# Without tags, only a blank line or a result at a line's end separates games.
_GAMES_END = r"(?:\n|\*|1-0|0-1|1/2)[ \t]{0,99}\n"
_BOUNDARIES = {True: _NEXT_GAME, False: f"{_NEXT_GAME}|{_GAMES_END}"}  # The key says whether the game has tags.
_IN_BRACKETS = {
    has_tags: re.compile(rf"(?P<open>\()|(?P<close>\))|{_COMMENT}|(?P<next_game>{boundary})")
    for has_tags, boundary in _BOUNDARIES.items()
}
_LINE_END = re.compile(r"\n")


class Scanner:
    """A scanner returns the tokens of a text stream one at a time, and can look or skip ahead."""

    def __init__(self, text: TextIO) -> None:
        self._text: TextIO | None = text
        self._buffer, self._at = "", 0
        self._line, self._counted = 1, 0  # `_line` is the line number at the buffer index `_counted`.

    @property
    def line(self) -> int:
        """This is the number of the line on which the last token ended."""
        self._line += self._buffer.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def next(self) -> re.Match[str] | None:
        """Return the next token, or None at the end of the text.

        The match's `lastgroup` names the kind of token. A very long run of whitespace is a token of kind `space`.
        """
        if self._text is not None and len(self._buffer) - self._at < 3 * MAX_TOKEN:
            self._read_more()
        token = _TOKEN.match(self._buffer, self._at)
        if token is None or token.end() == self._at:
            return None
        self._at = token.end()
        return token

    def skip_line(self) -> None:
        """Skip to the end of the current line."""
        self._skip_to(_LINE_END)

    def ahead(self, length: int) -> str:
        """Return up to `length` characters after the last token, without consuming them."""
        return self._buffer[self._at : self._at + length]

    def line_from(self, token: re.Match[str], length: int) -> str:
        """Return the last token and the rest of its line, up to `length` characters, without consuming anything."""
        start = token.end("space")
        return self._buffer[start : start + length].partition("\n")[0]

    def resume(self, token: re.Match[str], offset: int) -> None:
        """Continue scanning from `offset` characters into the text that `line_from(token)` returns."""
        self._at = token.end("space") + offset

    def skip_to_next_game(self, has_tags: bool) -> None:
        """Skip the rest of the current game, in order to recover from an error."""
        found = self._skip_to(re.compile(_BOUNDARIES[has_tags]))
        if found and not found[0].endswith('"'):
            self._at = found.end()

    def skip_brackets(self, has_tags: bool) -> str | None:
        """Skip the variation or remark that the last token opened. Return an error message, or None if it closes."""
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
        """Move to the start of the pattern's next match and return it. Without one, move to the end and return None."""
        while True:
            found = pattern.search(self._buffer, self._at)
            # A match that starts later than this could be cut off by the end of the buffer.
            trusted = len(self._buffer) - (0 if self._text is None else 2 * MAX_TOKEN)
            if found and found.start() < trusted:
                self._at = found.start()
                return found
            self._at = max(self._at, trusted)
            if self._text is None:
                return None
            self._read_more()

    def _read_more(self) -> None:
        assert self._text is not None
        self._line, chunk = self.line, self._text.read(_CHUNK_SIZE)
        self._buffer, self._at, self._counted = self._buffer[self._at :] + chunk, 0, 0
        if not chunk:
            self._text = None


def one_line(text: str) -> str:
    """Truncate the text, and replace its control characters with spaces."""
    return _CONTROL.sub(" ", text[:_MAX_TEXT])


def escaped(value: str) -> str:
    """Return a tag's value as it is written between its quotes."""
    return re.sub(r'["\\]', r"\\\g<0>", one_line(value))
