"""This parser splits a record file into games, without checking their moves against the rules.

Text that could be moves is never dropped silently: it is either parsed or reported in a note. As in PGN, "movetext"
means the part of a record that holds the moves, their numbers and the result.
"""

import re
from collections.abc import Callable, Iterator
from typing import TextIO

from search.errors import quoted
from search.games.draughts.records import RUSSIAN, suggested_by_squares
from selfplay.records import words
from selfplay.records.prose import FileContext
from selfplay.records.tokens import MAX_TOKEN, Scanner
from selfplay.records.written import Break, WrittenGame

MAX_PLIES = 20_000  # This limit and the next apply to each game.
MAX_TAGS = 200

NoteCallback = Callable[[int, str], None]  # It receives a line number and a warning about that line.

_LOOKAHEAD = 1_000  # This many characters of a line are examined to tell moves from prose.
# Beyond this many plies, text without tags or move numbers is taken to be a list of short games.
_MAX_UNBROKEN = MAX_PLIES - 1_000
# These tags affect parsing, so they are recognised in any letter case.
_CANONICAL_TAGS = {name.lower(): name for name in ("FEN", "Position", "GameType", "Variant", "Result")}
_MOVETEXT = ("path", "glued", "word", "number", "result")
_BROKEN_TAG = re.compile(r'\[(.*"| *(FEN|Position)\b.*[:/])', re.IGNORECASE)
_UNQUOTED_TAG = re.compile(r"\[ *\w+ .+\]")
# This finds a result joined to a move. It is unambiguous because no square's number is 0 or has three digits.
_GLUED_TO_PATH = re.compile(r"(.*[0-9])(1-0|(?<=[0-9]{2})0-1)")
_ONLY_A_RESULT = re.compile(rf"\s*(?:{words.RESULT})\s*")
_STRAY_BRACKET_ERRORS = {
    "{": f"a comment is never closed, or is longer than {MAX_TOKEN:,} characters",
    "}": "a } closes no comment; a comment ends at its first }, even if it holds another {",
    ")": "a ) closes no bracket",
    "[": f'a tag is malformed, or longer than {MAX_TOKEN:,} characters; write it like [Event "name"]',
    "]": "a ] closes no tag",
}


def written_games(
    text: TextIO, context: FileContext | None = None, note: NoteCallback | None = None
) -> Iterator[WrittenGame]:
    """Yield each game in the text. `note` is called about text that was skipped or could be read in another way."""
    return _Parser(text, context or FileContext(), note or (lambda line, message: None)).games()


class _Parser:
    """The parser adds tokens to the current game, and moves that game to `finished` when it ends."""

    def __init__(self, text: TextIO, context: FileContext, note: NoteCallback) -> None:
        self.scanner, self.context, self.note = Scanner(text), context, note
        self.game, self.finished = WrittenGame(), list[WrittenGame]()
        self.line = 1
        self.line_ends = 1  # This counts the line ends since the last move, move number or tag.
        self.after_number = False

    def games(self) -> Iterator[WrittenGame]:
        """Consume all the tokens, and yield each game as soon as it ends."""
        while token := self.scanner.next():
            self.line = self.scanner.line
            self.line_ends += token["space"].count("\n")
            self._take(token)
            if self.finished:
                yield from self.finished
                self.finished.clear()
        if self.game.line:
            yield self.game

    def _take(self, token: re.Match[str]) -> None:
        kind = token.lastgroup
        if kind in _MOVETEXT:
            if (self.game.line and "\n" not in token["space"]) or not self._take_line(token):
                self._take_movetext(token)
        elif kind == "tag":
            self._take_tag(token)
        elif kind == "comment":
            before, inner, _ = token["comment"].partition("{")
            if inner and self.context.could_hold_moves(before):
                self.note(self.line, f"{quoted(before)} was read as a comment; if it holds moves, add the missing }}")
            self.game.add_comment(token["comment"])
        elif kind == "setup":
            if self.game.moves and self.game.tags:
                self.note(self.line, "a set-up stands among the moves, so a new game was begun there")
            self._set_up(token["setup"])
            self.line_ends = 0
        elif kind == "remark":
            is_glued = token["remark"] == ";" and self.game.moves and not token["space"]
            if is_glued and words.MOVE_IN_PROSE.match(self.scanner.ahead(_LOOKAHEAD).lstrip(" ")):
                self.game.fail(self.line, "a ; begins a comment, and moves follow it; put spaces between moves")
            self.scanner.skip_line()
        elif kind == "sign":
            self._take_bracket(token)

    def _finish_game(self) -> None:
        if self.game.line:
            self.finished.append(self.game)
        self.game = WrittenGame()

    def _take_line(self, token: re.Match[str]) -> bool:
        """Consume a position, a label or prose that begins at this token. Return False if movetext begins here."""
        game, context, after_blank_line = self.game, self.context, token["space"].count("\n") > 1
        if game.tags and (not token["word"] or (game.moves and not (after_blank_line or context.is_list))):
            return False
        line = self.scanner.line_from(token, _LOOKAHEAD)
        may_be_position = words.POSITION.search(line) or not (game.tags or (game.is_numbered and line[0].isdecimal()))
        if may_be_position and (position := context.position_in(line)):
            self._set_up(position)
            self.scanner.skip_line()
            return True
        if line.startswith("#") and context.is_list:
            self.scanner.skip_line()
            return True
        if token["result"] and not line.startswith("**"):
            return False
        if context.begins_with_moves(line) or (game.line and words.NULL_MOVE.fullmatch(token["word"] or "")):
            return False
        if length := context.label_length(line):
            if game.moves or game.setup:
                self._finish_game()
            if words.MOVE_IN_PROSE.search(line[:length]):
                self.note(self.line, f"{quoted(line[:length].strip())} was taken for a label, not for moves")
            self.game.line = self.game.line or self.line
            self.scanner.resume(token, length)
            return True
        is_remark = bool(game.moves) and (token["word"] or "").isalpha()
        if is_remark and not after_blank_line:
            if not self._is_heading(token["word"], line):
                return False
            self.note(self.line, f"{quoted(line.strip())} stands among moves, and was skipped as a heading")
            self.scanner.skip_line()
        elif is_remark or not game.line or (game.setup and not (game.tags or game.moves)):
            self._skip_prose(token)
        else:
            return False
        game.has_heading = game.has_heading or is_remark
        return True

    def _is_heading(self, first_word: str, line: str) -> bool:
        """Return whether a line directly below moves is prose. In a user's own game, any word could be a move."""
        could_be_movetext = self.context.could_hold_moves(line) or re.search(rf"[({{]|{words.RESULT}", line)
        return self._has_known_moves() and not (could_be_movetext or self._is_annotation(first_word))

    def _skip_prose(self, token: re.Match[str]) -> None:
        text = self.scanner.line_from(token, MAX_TOKEN).strip()
        if self.context.could_hold_moves(text):
            self.note(self.line, f"{quoted(text)} was skipped as prose; if it holds a game, put that on its own line")
        elif _UNQUOTED_TAG.fullmatch(text):
            self.note(self.line, f'{quoted(text)} was skipped; write a tag like [Event "name"]')
        elif self.context.is_list and not self.game.tags and any(map(str.isalnum, text)):
            self.note(self.line, f"{quoted(text)} was skipped, as it is neither a position nor moves")
        self.scanner.skip_line()

    def _set_up(self, position: str) -> None:
        """Set a starting position. This begins a new game if the current one already has moves or a position."""
        if self.game.moves or self.game.setup or "FEN" in self.game.tags:
            self._finish_game()
        self.game.line, self.game.setup, self.game.past_tags = self.game.line or self.line, position, True

    def _take_movetext(self, token: re.Match[str]) -> None:
        self.game.line, self.game.past_tags = self.game.line or self.line, True
        if token["number"]:
            self._take_number(token["number"])
        elif token["path"]:
            self._take_path(token["path"], token["glued"])
            if token[0].endswith("*") and self.scanner.ahead(1) == "\n":
                # A star here either marks a forced move or ends the game, so it is treated like a blank line.
                self.line_ends += 1
        elif token["word"]:
            self._take_word(token["word"].replace(" ", ""))
        elif token["result"] == "0-0" and self._is_chess():  # This is castling typed with zeros, not a result.
            self._add_move("0-0")
        else:
            self._end_with_result(token["result"])

    def _is_chess(self) -> bool:
        game = self.game
        if self._is_lettered_draughts():
            return False
        if game.moves:
            return not game.moves[0][0].isdecimal() or game.moves[0].startswith("0-0")
        return "/" in (game.setup or game.tags.get("FEN", ""))

    def _is_lettered_draughts(self) -> bool:
        game = self.game
        return suggested_by_squares(game.setup or game.tags.get("FEN", ""), game.moves) == RUSSIAN

    def _end_with_result(self, result: str) -> None:
        self.game.closing_result = result
        self._finish_game()

    def _take_number(self, number: str) -> None:
        """Consume a move number. A `1.` after earlier moves begins a new game."""
        game = self.game
        if game.moves and not game.is_numbered and game.moves[0].isdecimal():
            rest = self._rest_of_line()
            if number[0].isdecimal() and (not rest.strip() or _ONLY_A_RESULT.fullmatch(rest)):
                self._add_move(number.rstrip(".…"))  # This is a final move followed by a full stop, as in `4 4 5.`
                return
        if number != "1.":
            # The numbering continues, so the lines so far belong to one game.
            if game.breaks and number[0].isdecimal():
                game.breaks = [each for each in game.breaks[:1] if not each.moves_before]
        elif len(game.moves) > 1 or (game.moves and self.line_ends and not self._dots_follow()):
            self._finish_game()  # The previous game had no result, and the new one has no tags.
            self.game.line, self.game.past_tags = self.line, True
        elif game.setup:
            self._mark_break()
        self.game.is_numbered, self.after_number, self.line_ends = True, True, 0

    def _dots_follow(self) -> bool:
        return self.scanner.ahead(9).lstrip().startswith((".", "…"))

    def _take_path(self, path: str, glued: str | None) -> None:
        """Consume numbers joined by dashes, crosses or colons: a checkers move, or a final score such as `33-31`.

        `glued` is any text that follows without a space. It is kept as a comment.
        """
        moves = self.game.moves
        if moves and words.SQUARES.fullmatch(moves[0]) and words.SCORE.fullmatch(path):
            self._end_with_result(path)
        elif path[-2] == "-" and (parts := _GLUED_TO_PATH.fullmatch(path)) and words.is_move(parts[1]):
            self._add_move(parts[1])
            self._end_with_result(parts[2])
        else:
            self._add_move(path)
            if glued:
                if words.MOVE_IN_PROSE.search(re.sub("(?=[0-9])(?<![-x0-9])", " ", glued)):
                    self.note(self.line, f"{quoted(glued)} is glued to a move, and was read as a comment")
                self.game.add_comment(glued)

    def _take_word(self, word: str) -> None:
        """Consume any other word: a move, a move number without a full stop, an annotation or a `#` comment."""
        game = self.game
        if len(word) == MAX_TOKEN:
            game.fail(self.line, f"{quoted(word)} is longer than {MAX_TOKEN:,} characters")
        elif word.isdecimal() and self._is_move_number(word):
            self._take_number(f"{int(word)}.")
        elif word[0] == "#" and self.context.is_list and not _ONLY_A_RESULT.fullmatch(self._rest_of_line()):
            self.scanner.skip_line()
        elif word[0] == "#" and not game.tags and not _ONLY_A_RESULT.fullmatch(rest := self._rest_of_line()):
            if self.context.could_hold_moves(word + rest):
                self.note(self.line, f"{quoted(word + rest)} was skipped as a comment")
            self.scanner.skip_line()
        elif not self._is_annotation(word):
            move, result = words.split_word(word)
            is_list = "," in move and words.is_move(move)
            for each in map(words.split_word, move.split(",")) if is_list else [(move, None)]:
                self._add_move(each[0])
            marks_forced_move = result == "*" and self._rest_of_line().strip() and self._is_lettered_draughts()
            if result and not marks_forced_move:
                self._end_with_result(result)

    def _rest_of_line(self) -> str:
        return self.scanner.ahead(_LOOKAHEAD).partition("\n")[0]

    def _is_annotation(self, word: str) -> bool:
        """Return whether the word is an annotation, such as `+-` or `N` (a novelty).

        In a user's own game such words could be moves, so they are annotations only after moves in a known notation.
        """
        moves = self.game.moves
        if not (word in ("N", "TN") or words.is_mark(word)):
            return False
        return self._has_known_moves() or (bool(moves) and moves[0].isdecimal() and not word.isalpha())

    def _has_known_moves(self) -> bool:
        return any(words.is_move(move) or move == "0-0" for move in self.game.moves[:1])

    def _is_move_number(self, digits: str) -> bool:
        """Return whether a bare number is a move number, which PGN allows to be written without its full stop."""
        moves = self.game.moves
        if len(digits) > 4 or not int(digits) or (moves and not self._has_known_moves()):
            return False
        following = re.match(r"\s*([^\s(){};]*)", self.scanner.ahead(_LOOKAHEAD))
        word = following[1] if following else ""
        if moves and (words.NULL_MOVE.fullmatch(word) or word.startswith(".")):
            return True
        is_move = words.is_move(word) or word.startswith("0-0")
        return not self.context.has_numbers_as_moves and (is_move or (digits == "1" and word.startswith(".")))

    def _mark_break(self) -> None:
        """Record that a new game could begin here, if this is a new line in a game without tags."""
        game = self.game
        is_reply_due = game.is_numbered and len(game.moves) % 2
        if self.line_ends and not game.tags and (game.moves or game.setup) and not is_reply_due:
            game.breaks.append(Break(len(game.moves), self.line_ends > 1))

    def _add_move(self, move: str) -> None:
        if self.line_ends and not self.after_number:
            if len(self.game.moves) > _MAX_UNBROKEN and self.game.breaks:
                self._finish_game()
                self.game.line, self.game.past_tags = self.line, True
            self._mark_break()
        game, self.line_ends, self.after_number = self.game, 0, False
        if len(game.moves) == MAX_PLIES:
            game.fail(self.line, f"the game is longer than {MAX_PLIES:,} plies")
        elif not game.fault:
            game.moves.append(move)
            game.move_lines.append(self.line)

    def _take_tag(self, token: re.Match[str]) -> None:
        name = _CANONICAL_TAGS.get(token["name"].lower(), token["name"])
        if self.game.is_ended_by(name, token["space"].count("\n") > 1):
            self._finish_game()
        game = self.game
        game.line, self.line_ends = game.line or self.line, 0
        if len(game.tags) == MAX_TAGS:
            game.fail(self.line, f"the game has more than {MAX_TAGS} tags")
        else:
            value = token["raw"] if token["escaped"] is None else re.sub(r'\\(["\\])', r"\1", token["escaped"])
            game.tags.setdefault(name, value)

    def _take_bracket(self, token: re.Match[str]) -> None:
        """Consume a bracket that is not part of a tag or a comment: skip a variation, or report a stray bracket."""
        game, sign, scanner = self.game, token["sign"], self.scanner
        if not game.line and not _BROKEN_TAG.match(scanner.line_from(token, _LOOKAHEAD)):
            self._take_line(token)
        elif sign == "[" and not game.past_tags:
            game.fail(self.line, _STRAY_BRACKET_ERRORS[sign])
            scanner.skip_line()
        elif sign == "(" and self._begins_next_entry(token):
            self._take_line(token)
        elif cause := scanner.skip_brackets(bool(game.tags)) if sign == "(" else _STRAY_BRACKET_ERRORS[sign]:
            game.fail(self.line, cause)
            scanner.skip_to_next_game(bool(game.tags))
            self._finish_game()

    def _begins_next_entry(self, token: re.Match[str]) -> bool:
        """Return whether the bracket holds the number of an entry in a list, as in `(2) 9-13 22-18`."""
        if self.game.tags or "\n" not in token["space"]:
            return False
        line = self.scanner.line_from(token, _LOOKAHEAD)
        return bool(re.match(r"\([0-9]+\)", line) and self.context.label_length(line))
