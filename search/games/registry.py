"""Lists the built-in games. A game is imported and compiled only when it is asked for."""

import functools
import inspect
import pkgutil
import re
from typing import TYPE_CHECKING

from search.errors import SelfplayError, unknown

if TYPE_CHECKING:
    from search.game import Game

# A family is a game in all its board sizes. Its class receives the numbers after the dash in the name, so connect4-5x4
# is ConnectFour((5, 4)). Go also takes a komi, as in go-5-k24.5, and Hex the swap rule, as in hex-9-swap.
FAMILIES = {
    "checkers": "search.games.checkers:Checkers",
    "tictactoe": "search.games.tictactoe:TicTacToe",
    "grundy": "search.games.grundy:Grundy",
    "connect4": "search.games.connect4:ConnectFour",
    "othello": "search.games.othello:Othello",
    "chess": "search.games.chess:Chess",
    "hex": "search.games.hex:Hex",
    "go": "search.games.go:Go",
    "backgammon": "search.games.backgammon:Backgammon",
    "hypergammon": "search.games.backgammon:Hypergammon",
}
_HEX_WITH_SWAP = "search.games.hex:HexWithSwap"
# These games have names of their own, and no sizes.
VARIANTS = {
    "draughts-international": "search.games.draughts.variants:International",
    "draughts-russian": "search.games.draughts.variants:Russian",
    "draughts-brazilian": "search.games.draughts.variants:Brazilian",
    "draughts-pool": "search.games.draughts.variants:Pool",
    "draughts-italian": "search.games.draughts.variants:Italian",
    "checkers-giveaway": "search.games.draughts.variants:Giveaway",
}
# The names shown to users: every family, with a few example sizes.
GAMES = (
    "checkers",
    *VARIANTS,
    "tictactoe",
    "grundy-7",
    "connect4",
    "connect4-5x4",
    "othello",
    "othello-6x6",
    "othello-4x4",
    "chess",
    "hex-7",
    "hex-7-swap",
    "go-5-k24.5",
    "go-9",
    "backgammon",
    "hypergammon",
    "hypergammon-2",
)
# The board in the browser offers these sizes of a family, by their descriptions.
SIZES = {
    "grundy": {f"{tokens} tokens": f"grundy-{tokens}" for tokens in (7, 10, 15, 20)},
    "connect4": {size: f"connect4-{size}".removesuffix("-7x6") for size in ("4x4", "5x4", "6x5", "7x6", "8x7")},
    "othello": {size: f"othello-{size}".removesuffix("-8x8") for size in ("4x4", "6x6", "8x8")},
    "hex": {
        f"{size}x{size}{about}": f"hex-{size}{rule}"
        for rule, about in (("", ""), ("-swap", ", swap rule"))
        for size in (4, 5, 7, 9, 11, 13)
    },
    "go": {"5x5, komi 24.5": "go-5-k24.5", "7x7": "go-7", "9x9": "go-9", "13x13": "go-13"},
    "hypergammon": {"1 man": "hypergammon-1", "2 men": "hypergammon-2", "3 men": "hypergammon"},
}
DEFAULT_GAME = "checkers"
OPENSPIEL = "openspiel:"  # this begins the name of one of OpenSpiel's games
# When game records do not name their game, the file's suffix decides.
GAMES_BY_SUFFIX = {".pgn": "chess", ".mat": "backgammon"}

_NAME = re.compile(r"([a-z0-9]+)(?:-([0-9]{1,6}(?:x[0-9]{1,6})?))?(?:-k(-?[0-9]{1,6}(?:\.[0-9]{1,6})?))?(-swap)?")


def is_built_in(name: str) -> bool:
    """Return whether the name is that of a built-in game, ignoring any size suffix."""
    plain = name.strip().lower()
    return plain in VARIANTS or plain.partition("-")[0] in FAMILIES


def family_of(game: "Game") -> str | None:
    """Return a built-in game's name up to the first dash, such as "go". A user's game has no family."""
    return game.name.partition("-")[0] if game.is_built_in else None


def without_komi(name: str) -> str:
    """Return a game's name without any komi, such as go-9 for go-9-k6.5."""
    return name.partition("-k")[0]


def sizes_of(game: "Game") -> dict[str, str]:
    """Return the names of the sizes in which the board offers this game, by their descriptions."""
    return SIZES.get(family_of(game) or "", {})


def is_offered_size(name: str) -> bool:
    """Return whether the board opens a game of this name: one of the `SIZES`, or any kind of Go or Hex."""
    return any(name in sizes.values() for sizes in SIZES.values()) or name.startswith(("go-", "hex-"))


@functools.cache
def built_in_game(name: str) -> "Game":
    """Return the built-in game with this name, building it on first use."""
    if name in VARIANTS:
        return pkgutil.resolve_name(VARIANTS[name])()
    if not (parts := _NAME.fullmatch(name)) or not is_built_in(name):
        raise unknown("game", name, (*GAMES, "a Python file"))
    if parts[4] and parts[1] != "hex":
        raise SelfplayError(f"{parts[1]} has no swap rule: leave out -swap")
    family = pkgutil.resolve_name(_HEX_WITH_SWAP if parts[4] else FAMILIES[parts[1]])
    accepted, komi = inspect.signature(family).parameters, {} if parts[3] is None else {"komi": float(parts[3])}
    if komi and "komi" not in accepted:
        raise SelfplayError(f"{parts[1]} has no komi: leave out -k{parts[3]}")
    if parts[2] is None:
        return family(**komi)
    if not accepted:
        raise SelfplayError(f"{parts[1]} comes in one size: leave out -{parts[2]}")
    return family(tuple(map(int, parts[2].split("x"))), **komi)
