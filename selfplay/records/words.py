"""These patterns recognise the moves, results and annotations of the built-in games by shape, without the rules."""

import re

DASHES = r"\-\u2010-\u2015\u2212"  # Word processors substitute these dashes for a hyphen.
_DASH = f"[{DASHES}]"
# The ranges cover arrows, geometric shapes and mathematical symbols.
_GLYPH = r"!?+=#~©°±†‡‼⁇⁈⁉Δ\u2190-\u2211\u2213-\u25ff\u27c0-\u2bff"
_SQUARE = "[a-hA-H][1-8]"
# Any capital is accepted, so that another language's piece letters cause an error instead of being skipped.
_PIECE = r"[A-Znbrqk\u2654-\u265f]"
_MOVE = (
    rf"[0-9]{{1,2}}(?:[{DASHES}xX\u00d7:][0-9]{{1,2}})+"  # This is a draughts move.
    rf"|{_SQUARE}(?:[{DASHES}xX:]?{_SQUARE}|(?i:pass|pa|ps)|--)+[NBRQnbrq]?"  # This is several squares in a row.
    # This is standard algebraic notation, or one square.
    rf"|{_PIECE}?[a-hA-H]?[1-8]??[{DASHES}xX\u00d7:]?{_SQUARE}(?:[=/]?[NBRQnbrq]|e\.?p)?"
    rf"|[Oo0](?:{_DASH}[Oo0]){{1,2}}"
    r"|[0-9]{1,3}\+[0-9]{1,3}"  # This is a move in Grundy's game.
)
_CHESS_RESULT = rf"1{_DASH}0|0{_DASH}1|1/2{_DASH}1/2|½{_DASH}½"

RESULT = rf"(?:{_CHESS_RESULT}|2{_DASH}0|0{_DASH}2|1{_DASH}1|0-0|0\.5-0\.5|1/2|½)(?![{DASHES}x:0-9/])|\*"
NULL_MOVE = re.compile(rf"{_DASH}{{1,2}}|z0|0000|@@@@|<>|\$?null|pass|pa|ps", re.IGNORECASE)
# This is a final score, such as Othello's disc count.
SCORE = re.compile(rf"([0-9]{{1,3}}) *[{DASHES}:] *([0-9]{{1,3}})")
SQUARES = re.compile(rf"{_SQUARE}(?:{_SQUARE}|(?i:pass|pa|ps)|--)*")
POSITION = re.compile(
    r"(?<!\w)(?:[BW?] ?: ?[BW](?:[-K0-9, ]|[a-h][1-8])*: ?[BW]|(?:[pnbrqk1-8]{1,9}/){6})", re.IGNORECASE
)
MOVE_IN_PROSE = re.compile(rf"(?<![\w{DASHES}])(?!{RESULT})(?:{_MOVE})(?![\w{DASHES}])")

_ANNOTATIONS = rf"(?:[{_GLYPH}{DASHES}/,.]|\$[0-9]{{1,3}})"
_ANNOTATED_MOVE = re.compile(
    rf"(?P<move>{_MOVE}|--|[0-9]+?(?![0-9{DASHES}]))(?:(?!{_DASH}+$){_ANNOTATIONS}*)(?P<result>{_CHESS_RESULT}|\*)?"
)
_MARK = re.compile(rf"(?!{_DASH}{{1,2}}[!?,.]*(?:$|\$)){_ANNOTATIONS}+|e\.?p\.?[+#!?]*")
_RESULTS = {"1-0": 1, "2-0": 1, "0-1": -1, "0-2": -1, "1-1": 0} | dict.fromkeys(
    ("1/2-1/2", "½-½", "0.5-0.5", "1/2", "½"), 0
)


def split_word(word: str) -> tuple[str, str | None]:
    """Split a word into its move, without annotations, and any result that follows the move without a space."""
    parts = _ANNOTATED_MOVE.fullmatch(word)
    return (parts["move"], parts["result"]) if parts else (re.sub(r"\$[0-9]{1,3}$", "", word).rstrip("!?"), None)


def is_move(word: str) -> bool:
    """Return whether the word has the shape of a move. A plain number does not count, since it could be anything."""
    move = split_word(word)[0]
    return not re.fullmatch(RESULT, move) and all(re.fullmatch(_MOVE, part) for part in move.split(","))


def is_mark(word: str) -> bool:
    """Return whether the word only annotates a move, as `!?`, `$3` and `+/-` do."""
    return bool(_MARK.fullmatch(word))


def read_result(text: str, may_be_score: bool) -> int | None:
    """Parse a result as 1, 0 or -1 from side 0's view, or return None if the text is not a result.

    With `may_be_score`, a final score such as `33-31` is accepted too.
    """
    plain = re.sub(_DASH + "|:", "-", text.replace(" ", ""))
    if may_be_score and plain != "0-0" and (score := SCORE.fullmatch(plain)):
        first, second = map(int, score.groups())
        return (first > second) - (first < second)
    return _RESULTS.get(plain)
