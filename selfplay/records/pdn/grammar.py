"""The grammar of PDN and PGN, as a recursive-descent parser. It knows the shapes of moves, but not the rules.

    file       = { prose | comment | game }
    game       = [ label ] { tag } [ position ] { element | heading } [ result { comment } ]
    element    = number | move | mark | comment | variation
    variation  = "(" { element | any other text } [ result ] ")"

Every part of a game is optional, so a game also ends where the next begins: at a tag, a position, a label, or the
move number 1. `prose.py` says which of these a line of text is. Text that could be moves is never dropped silently.
"""

import itertools
import re
from collections.abc import Iterator
from typing import TextIO

from search.errors import quoted
from search.games.draughts.records import RUSSIAN, suggested_by_squares
from selfplay.records import words
from selfplay.records.pdn.prose import LOOKAHEAD, FileContext, LineKind
from selfplay.records.pdn.tokens import MAX_TOKEN, NEXT_GAME, Scanner
from selfplay.records.written import (
    MAX_NESTING,
    MAX_PLIES,
    Break,
    Node,
    NoteCallback,
    WrittenGame,
    WrittenLine,
    unescaped,
)

MAX_CHARACTERS = 2_000_000  # in the comments, marks and variations of one game

_MAX_UNBROKEN = MAX_PLIES - 1_000  # beyond this many plies, lines without tags or numbers are a list of short games
# These tags affect the reading, so they are recognised in any letter case.
_CANONICAL_TAGS = {name.lower(): name for name in ("FEN", "Position", "GameType", "Variant", "Result")}
_UNIQUE_TAGS = {"FEN", "Position", "Result"}
_MOVETEXT = ("step", "word", "number", "result")
_BROKEN_TAG = re.compile(r'\[(.*"| *(FEN|Position)\b.*[:/])', re.IGNORECASE)
# A result can be joined to a move, since no square's number is 0 or has three digits.
_GLUED_TO_PATH = re.compile(r"(.*[0-9])(1-0|(?<=[0-9]{2})0-1)")
_BRACKET = re.compile(r"\{[^{}]*\}|\n[;%].*|([()])")  # outside comments
_ONLY_A_RESULT = re.compile(rf"\s*(?:{words.RESULT})\s*")
# A run of moves, and one move. The run has no move number 1, and stops well short of where a line may be cut off.
_PLAIN_CHESS, _PLAIN_DRAUGHTS = (
    (
        re.compile(rf"(?: ?(?:(?!1\.)[1-9][0-9]{{0,3}}\. ?)?(?:{move}){check}(?=[ \n])(?! ?[-x:])){{1,40}}"),
        re.compile(move),
    )
    for move, check in (
        ("[KQRBN][a-h]?[1-8]?x?[a-h][1-8]|(?:[a-h]x)?[a-h][1-8](?:=[QRBN])?|O-O(?:-O)?", "[+#]?"),
        ("(?!1-1 |1-1\n)[1-9][0-9]?(?:[-x][1-9][0-9]?){1,4}", ""),
    )
)
_STRAY_SIGNS = {
    "{": f"a comment is never closed, or is longer than {MAX_TOKEN:,} characters",
    "}": "a } closes no comment; a comment ends at its first }, even if it holds another {",
    ")": "a ) closes no bracket",
    "[": f'a tag is malformed, or longer than {MAX_TOKEN:,} characters; write it like [Event "name"]',
    "]": "a ] closes no tag",
}


def written_games(text: TextIO, context: FileContext, note: NoteCallback) -> Iterator[WrittenGame]:
    """Yield each game in the text. `note` is called about text that was skipped or could be read in another way."""
    scanner, last = Scanner(text), None
    while scanner.kind != "end":
        if (game := _GameParser(scanner, context, note).parse()).line:
            yield from filter(None, [last])
            last = game
        elif last:  # only comments were left
            last.nodes[-1].asides += game.nodes[0].asides
    yield from filter(None, [last])


class _MalformedError(Exception):
    """The rest of a game cannot be parsed. The arguments are the line and the cause."""


class _UnclosedError(_MalformedError):
    """A game has ended inside round brackets, so the scanner already stands on the next."""


class _GameParser:
    """The parser of one game, which leaves the scanner on the first token of the next."""

    def __init__(self, scanner: Scanner, context: FileContext, note: NoteCallback) -> None:
        self.scanner, self.context, self.note = scanner, context, note
        self.game = WrittenGame()
        self.is_numbered = self.after_number = self.after_heading = self.has_movetext = False
        self.line_ends = 0  # since the last move or number
        self.source: list[str] = []  # the text of the comments, marks and variations
        self.characters = 0
        self.has_remarks: bool | None = None  # see `_is_remark`

    def parse(self) -> WrittenGame:
        """Parse up to the end of the next game. Its `line` is 0 if there was only prose."""
        game, scanner = self.game, self.scanner
        try:
            while scanner.kind != "end" and not game.closing_result and self._part():
                pass
            while game.closing_result and scanner.kind in ("comment", "remark") and self._is_afterword():
                self._annotation(game)
        except _MalformedError as error:
            game.fail(*error.args)
            if not isinstance(error, _UnclosedError):
                scanner.skip_to_next_game(bool(game.tags))
        return game

    def _is_afterword(self) -> bool:
        """Say whether a comment after a result belongs to that game: it is on its line, or alone on the next."""
        is_alone = self.scanner.kind == "remark" or not self.scanner.rest_of_line(LOOKAHEAD).strip()
        return self.scanner.line_ends <= is_alone

    def _part(self) -> bool:
        """Parse one part of the game. Return False if the next game begins here."""
        game, scanner = self.game, self.scanner
        self.line_ends += scanner.line_ends
        if scanner.kind == "tag":
            return self._tag()
        if scanner.kind == "setup":
            if game.first_move and game.tags:
                self.note(scanner.line, "a set-up stands among the moves, so a new game was begun there")
            return self._position(scanner.token["setup"], len(scanner.token[0].lstrip()))
        if (scanner.line_ends or not game.line) and (is_same_game := self._line()) is not None:
            return is_same_game
        if scanner.kind in _MOVETEXT:
            return self._movetext()
        if scanner.kind != "sign":
            self._annotation(game)
        elif scanner.token["sign"] == "(":
            self._variation(game, 1)
        elif scanner.token["sign"] == "[" and not self.has_movetext:
            game.fail(scanner.line, _STRAY_SIGNS["["])
            scanner.skip_line()
        else:
            raise _MalformedError(scanner.line, _STRAY_SIGNS[scanner.token["sign"]])
        return True

    def _tag(self) -> bool:
        """Parse a tag. A repeated one may begin the next game, since some games have neither moves nor a result."""
        game, token = self.game, self.scanner.token
        name = _CANONICAL_TAGS.get(token["name"].lower(), token["name"])
        begins_again = name == next(iter(game.tags), None) and not _UNIQUE_TAGS.isdisjoint(game.tags)
        if self.has_movetext or (
            name in game.tags and (self.scanner.line_ends > 1 or name in _UNIQUE_TAGS or begins_again)
        ):
            return False
        game.line = game.line or self.scanner.line
        game.add_tag(name, token["raw"] if token["escaped"] is None else unescaped(token["escaped"]), self.scanner.line)
        self.scanner.advance()
        return True

    def _position(self, text: str, length: int) -> bool:
        game = self.game
        if game.first_move or game.setup or "FEN" in game.tags:
            return False
        game.line, game.setup, self.has_movetext, self.line_ends = game.line or self.scanner.line, text, True, 0
        self.scanner.skip(length)
        return True

    def _line(self) -> bool | None:
        """Parse a position, a label or prose that begins a line, as `_part` does. Return None for anything else."""
        game, scanner, context = self.game, self.scanner, self.context
        is_apart = scanner.line_ends > 1 or context.is_list or not game.first_move
        if scanner.kind not in (*_MOVETEXT, "sign") or (game.tags and not (scanner.kind == "word" and is_apart)):
            return None
        text = scanner.line_from_token(MAX_TOKEN)
        is_entry = re.match(r"\([0-9]+\)", text) and context.label_length(text[:LOOKAHEAD])  # as in (2) 9-13 22-18
        if scanner.kind == "sign" and (game.line or _BROKEN_TAG.match(text[:LOOKAHEAD])) and not is_entry:
            return None
        kind = context.kind_of(text[:LOOKAHEAD], game, self.is_numbered, after_blank_line=scanner.line_ends > 1)
        if kind is LineKind.MOVES:
            return None
        if kind is LineKind.POSITION:
            return self._position(str(context.position_in(text[:LOOKAHEAD])), len(text))
        if kind is LineKind.LABEL:
            return self._label(text[: context.label_length(text[:LOOKAHEAD])])
        if warning := context.warning_about(text.strip(), kind, has_tags=bool(game.tags)):
            self.note(scanner.line, warning)
        self.after_heading |= bool(game.first_move) and kind is not LineKind.COMMENT
        scanner.skip_line()
        return True

    def _label(self, text: str) -> bool:
        if self.game.first_move or self.game.setup:
            return False
        if words.MOVE_IN_PROSE.search(text):
            self.note(self.scanner.line, f"{quoted(text.strip())} was taken for a label, not for moves")
        self.game.line = self.game.line or self.scanner.line
        self.scanner.skip(len(text))
        return True

    def _movetext(self) -> bool:
        """Parse a number, a move or a result of the main line, as `_part` does."""
        game, scanner = self.game, self.scanner
        if game.tags and self.is_numbered and 2 < len(game.nodes) < _MAX_UNBROKEN and self._plain_moves():
            return True
        number = self._number_here(game)
        if number == "1." and self._numbers_begin_again():
            return False
        if self.line_ends and len(game.nodes) > _MAX_UNBROKEN and game.breaks and not self.after_number:
            return False
        game.line, self.has_movetext, count = game.line or scanner.line, True, len(game.nodes)
        if number:
            if number == "1." and game.setup:
                self._mark_break(count)
            elif number != "1." and number[0].isdecimal():  # the numbers go on, so the lines so far are one game
                game.breaks = [each for each in game.breaks[:1] if each.node == 1]
            self.is_numbered, self.after_number, self.line_ends = True, True, 0
            scanner.advance()
        elif scanner.kind == "word" and scanner.token["word"][0] == "#" and self._is_hash_comment():
            scanner.skip_line()
        else:
            self._move(game)
            if len(game.nodes) > count:
                if not self.after_number:
                    self._mark_break(count)
                self.after_number, self.after_heading, self.line_ends = False, False, 0
        return True

    def _plain_moves(self) -> bool:
        """Parse any bare moves and numbers up to the line's end in one step. They make up most of a large file."""
        run, move = _PLAIN_DRAUGHTS if self.game.first_move[0].isdecimal() else _PLAIN_CHESS
        if found := run.match(self.scanner.line_from_token(LOOKAHEAD) + "\n"):
            self.game.nodes += map(Node, move.findall(found[0]), itertools.repeat(self.scanner.line))
            self.after_number, self.after_heading, self.line_ends = False, False, 0
            self.scanner.skip(found.end())
        return found is not None

    def _numbers_begin_again(self) -> bool:
        """Say whether the move number 1 begins another game here, and is not the 1 of `1. e4 1... e5`."""
        plies, dots_follow = len(self.game.nodes) - 1, self.scanner.ahead(9).lstrip().startswith((".", "…"))
        return plies > 1 or (plies == 1 and self.line_ends > 0 and not dots_follow)

    def _mark_break(self, node: int) -> None:
        """Note that another game could begin with this node, if it begins a line in a game without tags."""
        game, is_reply = self.game, self.is_numbered and node % 2 == 0
        if self.line_ends and not game.tags and (node > 1 or game.setup) and not is_reply:
            game.breaks.append(Break(node, self.line_ends > 1 or self.after_heading, self.after_heading))

    def _is_hash_comment(self) -> bool:
        """Say whether a # begins a comment, as it does in a file without tags unless it marks the final mate."""
        text = self.scanner.line_from_token(LOOKAHEAD)
        if (self.game.tags and not self.context.is_list) or _ONLY_A_RESULT.fullmatch(text.lstrip("#")):
            return False
        if not self.context.is_list and self.context.could_hold_moves(text):
            self.note(self.scanner.line, f"{quoted(text)} was skipped as a comment")
        return True

    def _variation(self, parent: WrittenLine, depth: int) -> None:
        """Parse round brackets. They may turn out to hold prose or illegal moves, so their text is kept too."""
        scanner, line, opened_at = self.scanner, WrittenLine(), self.scanner.line
        if depth > MAX_NESTING:
            raise _MalformedError(opened_at, f"brackets are nested more than {MAX_NESTING} deep")
        self._remember(scanner.token[0])
        first = len(self.source)
        scanner.advance()
        while scanner.token["sign"] != ")":
            has_ended = scanner.line_ends > (0 if line.closing_result else 1) and not self.game.tags
            if scanner.kind == "end" or (scanner.kind == "tag" and scanner.line_ends) or has_ended:
                raise _UnclosedError(opened_at, "a round bracket is never closed")
            self._element(line, depth)
        end, space = len(self.source), scanner.token["space"]
        line.text = lambda: ("".join(self.source[first:end]) + space).strip(" ")
        moves = (self.context.is_move(move) or words.NULL_MOVE.fullmatch(move) for move in line.moves)
        line.is_prose = not (line.first_move and all(moves))
        parent.nodes[-1].asides.append(line)
        self._remember(scanner.token[0])
        scanner.advance()

    def _element(self, line: WrittenLine, depth: int) -> None:
        """Parse one element of a variation. Text that is none becomes a move, which the rules will refuse."""
        scanner = self.scanner
        if scanner.token["sign"] == "(":
            self._variation(line, depth + 1)
        elif scanner.kind in ("comment", "mark") or (scanner.kind == "remark" and self._is_remark(depth)):
            self._annotation(line)
        else:
            self._remember(scanner.token[0])
            if self._number_here(line):
                scanner.advance()
            elif scanner.kind in _MOVETEXT and not line.closing_result:
                self._move(line)
            else:
                self._add_move(line, scanner.token[0].strip())
                scanner.advance()

    def _is_remark(self, depth: int) -> bool:
        """Say whether a ; or % inside round brackets begins a comment, and is not the punctuation of prose.

        That matters only if its line has a bracket. It is then prose if the game's brackets balance with that one.
        """
        if self.scanner.line_ends or not re.search("[()]", self.scanner.rest_of_line(MAX_TOKEN)):
            return True
        if self.has_remarks is None:
            signs = _BRACKET.findall(NEXT_GAME.split(self.scanner.ahead(MAX_TOKEN), maxsplit=1)[0])
            depths = list(itertools.accumulate(((sign == "(") - (sign == ")") for sign in signs), initial=depth))
            self.has_remarks = min(depths) < 0 or depths[-1] > 0
        return self.has_remarks

    def _annotation(self, line: WrittenLine) -> None:
        """Parse a mark or a comment."""
        scanner, token, node = self.scanner, self.scanner.token, line.nodes[-1]
        text = token["comment"] or ""
        if scanner.kind == "mark":
            node.marks.append(token["mark"])
        elif scanner.kind == "remark":
            text, is_glued = scanner.rest_of_line(2 * MAX_TOKEN), token["remark"] == ";" and not token["space"]
            if is_glued and line is self.game and node.move and words.MOVE_IN_PROSE.match(text[:LOOKAHEAD].lstrip()):
                self.game.fail(scanner.line, "a ; begins a comment, and moves follow it; put spaces between moves")
            if len(text) > MAX_TOKEN:
                self.game.fail(scanner.line, f"a comment is longer than {MAX_TOKEN:,} characters")
        elif "{" in text and self.context.could_hold_moves(before := text.partition("{")[0]):
            self.note(scanner.line, f"{quoted(before)} was read as a comment; if it holds moves, add the missing }}")
        node.asides.append(" ".join(text.split()))
        self._remember(token[0] + text * (scanner.kind == "remark"))
        if scanner.kind == "remark":
            scanner.skip_line()
        else:
            scanner.advance()

    def _remember(self, text: str) -> None:
        self.source.append(text)
        self.characters += len(text)
        if self.characters > MAX_CHARACTERS:
            cause = f"the game's comments and variations are longer than {MAX_CHARACTERS:,} characters"
            raise _MalformedError(self.scanner.line, cause)

    def _number_here(self, line: WrittenLine) -> str:
        """Return the move number at the scanner, with a full stop even if it has none, or else ""."""
        scanner, word = self.scanner, self.scanner.token["word"] or ""
        if number := scanner.token["number"]:
            if self.is_numbered or not (line.first_move.isdecimal() and number[0].isdecimal()):
                return number
            rest = scanner.rest_of_line(LOOKAHEAD)  # the last of the moves in `4 4 5.` is no number
            return number if rest.strip() and not _ONLY_A_RESULT.fullmatch(rest) else ""
        has_moves = bool(self.game.first_move)
        if not (word.isdecimal() and len(word) <= 4 and int(word)) or (has_moves and not self._has_known_moves()):
            return ""
        following = re.split(r"[\s(){};]", scanner.ahead(LOOKAHEAD).lstrip(), maxsplit=1)[0]
        is_move, has_dots = words.is_move(following) or following.startswith("0-0"), following.startswith(".")
        is_number = (has_moves and (has_dots or words.NULL_MOVE.fullmatch(following))) or (
            not self.context.has_numbers_as_moves and (is_move or (word == "1" and has_dots))
        )
        return f"{int(word)}." if is_number else ""

    def _move(self, line: WrittenLine) -> None:
        """Parse a move with whatever is joined to it, or a result, or a mark that is spelled like a word."""
        scanner, token = self.scanner, self.scanner.token
        word, result = (token["word"] or token["number"] or "").replace(" ", ""), ""
        if token["path"]:
            result = self._path(line)
        elif token["result"] == "0-0" and self._is_chess():  # castling, typed with zeros
            self._add_move(line, "0-0")
        elif token["result"]:
            result = token["result"]
        elif len(word) == MAX_TOKEN:
            self.game.fail(scanner.line, f"{quoted(word)} is longer than {MAX_TOKEN:,} characters")
        elif words.is_mark(word) and self._may_be_mark(word):
            line.nodes[-1].marks += words.split_marks(word)
            self.characters += len(word)
        else:
            move, marks, result = words.split_word(word)
            for each in move.split(",") if "," in move and words.is_move(move) else [move]:
                self._add_move(line, words.split_word(each)[0] if each != move else move)
            line.nodes[-1].marks += words.split_marks(marks) if marks else []
        is_star = result == "*" and not token["result"]
        scanner.advance()
        if is_star and self._star_marks_forced_move(line):
            line.nodes[-1].marks.append("*")
        else:
            line.closing_result = result

    def _path(self, line: WrittenLine) -> str:
        """Parse numbers joined by dashes, crosses or colons, and return any result, such as Othello's `33-31`."""
        path, marks, glued = self.scanner.token.group("path", "marks", "glued")
        if words.SCORE.fullmatch(path) and words.SQUARES.fullmatch(self.game.first_move):
            return path
        if path[-2] == "-" and (parts := _GLUED_TO_PATH.fullmatch(path)) and words.is_move(parts[1]):
            self._add_move(line, parts[1])
            return parts[2]
        self._add_move(line, path)
        if marks:
            line.nodes[-1].marks += words.split_marks(marks.removesuffix("*"))
        if glued:
            if words.MOVE_IN_PROSE.search(re.sub("(?=[0-9])(?<![-x0-9])", " ", glued)):
                self.note(self.scanner.line, f"{quoted(glued)} is glued to a move, and was read as a comment")
            line.nodes[-1].asides.append(glued)
        return "*" if marks.endswith("*") and not glued else ""

    def _add_move(self, line: WrittenLine, move: str) -> None:
        if len(line.nodes) > MAX_PLIES:
            raise _MalformedError(self.scanner.line, f"the game is longer than {MAX_PLIES:,} plies")
        line.nodes.append(Node(move, self.scanner.line))

    def _star_marks_forced_move(self, line: WrittenLine) -> bool:
        """Say whether a * that is joined to the last move is the mark that draughts has, and not the result."""
        scanner, is_draughts = self.scanner, re.match("[0-9]+ ?[-x:]", line.first_move) or self._is_lettered_draughts()
        goes_on = (self.game.tags or self.is_numbered) and scanner.line_ends == 1 and scanner.token["number"] != "1."
        return bool(is_draughts and scanner.kind not in ("tag", "end") and (goes_on or not scanner.line_ends))

    def _may_be_mark(self, word: str) -> bool:
        """In a user's own game any word could be a move, so a word is a mark only after moves of a known shape."""
        return self._has_known_moves() or (self.game.first_move.isdecimal() and not word.isalpha())

    def _has_known_moves(self) -> bool:
        return words.is_move(self.game.first_move) or self.game.first_move == "0-0"

    def _is_chess(self) -> bool:
        first = self.game.first_move
        is_like_chess = not first[0].isdecimal() or first.startswith("0-0") if first else "/" in self._setup()
        return is_like_chess and not self._is_lettered_draughts()

    def _is_lettered_draughts(self) -> bool:
        return suggested_by_squares(self._setup(), self.game.moves[:1]) == RUSSIAN

    def _setup(self) -> str:
        return self.game.setup or self.game.tags.get("FEN", "")
