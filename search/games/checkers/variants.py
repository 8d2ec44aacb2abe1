"""This module tells records of English checkers from those of other draughts variants, which also use PDN files."""

import re
from collections.abc import Mapping, Sequence

from search.errors import NotationError, quoted
from search.games.checkers.board import SQUARES

GAME_TYPE = "21"
OTHER_GAME_TYPES = {
    "0": "chess",
    "1": "Chinese chess",
    "20": "international draughts (10x10)",
    "22": "Italian draughts",
    "23": "American pool checkers",
    "24": "Spanish draughts",
    "25": "Russian draughts",
    "26": "Brazilian draughts",
    "27": "Canadian draughts",
    "28": "Portuguese draughts",
    "29": "Czech draughts",
    "30": "Turkish draughts",
    "31": "Thai draughts",
    "40": "Frisian draughts",
    "41": "Spantsiretti draughts",
    "50": "Othello",
}

_OUR_VARIANT = re.compile(r"|\?|from ?position|(english|american)( (checkers|draughts))?|checkers", re.IGNORECASE)
_LETTERED = re.compile(r"[a-h][1-8]([-x:]?[a-h][1-8])+")
_NUMBERED = re.compile(r"[0-9]{1,2}([-x:][0-9]{1,2})+")
_MAX_SQUARES = 50  # the number of squares in international draughts
_WHITE_OPENING = re.compile(r"3[1-5]-(2[6-9]|30)")  # White's possible first moves in international draughts


def check_variant(tags: Mapping[str, str], moves: Sequence[str]) -> None:
    """Raise `NotationError` if a record is not of English checkers.

    The GameType and Variant tags decide where they name a game. Otherwise the squares in the FEN tag and in the first
    move decide.
    """
    game_type = tags.get("GameType", "").partition(",")[0].strip()
    if game_type not in ("", "?", GAME_TYPE):
        name = OTHER_GAME_TYPES.get(game_type, "an unknown game")
        raise NotationError(f"this is {name}, GameType {quoted(game_type)}; only English checkers (21) is played")
    if not _OUR_VARIANT.fullmatch(tags.get("Variant", "").strip()):
        raise NotationError(f"this is the variant {quoted(tags['Variant'])}; only English checkers is played")
    first = moves[0] if moves else ""
    if _LETTERED.fullmatch(first):
        raise NotationError(f"{quoted(first)} has lettered squares, as Russian draughts does; checkers numbers them")
    if game_type == GAME_TYPE:
        return
    named = f"{tags.get('FEN', '')} {first if _NUMBERED.fullmatch(first) else ''}"
    is_larger = any(SQUARES < int(square) <= _MAX_SQUARES for square in re.findall(r"(?<!\d)\d\d(?!\d)", named))
    if is_larger or ("FEN" not in tags and _WHITE_OPENING.fullmatch(first)):
        raise NotationError(
            f"{quoted(named.strip())} looks like {OTHER_GAME_TYPES['20']}; checkers has squares 1 to {SQUARES}, "
            "and Black moves first"
        )
