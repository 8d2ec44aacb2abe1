"""Turns a player's name or file, with its options, into a `Player`."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from search.engine.limits import Limits
from search.engine.searcher import Searcher
from search.engine.searches import search_for
from search.errors import SelfplayError, unknown
from search.game import Game
from search.games import DEFAULT_GAME, load_game
from search.support.files import user_path
from search.support.user_files import is_python_file
from selfplay.players import factories
from selfplay.players.checkpoints import checkpoint_game
from selfplay.players.factories import Factory, Request
from selfplay.players.player import Player, SearchPlayer
from selfplay.players.specs import ENGINE, ENGINE_OPTION, ENGINE_OPTIONS, LIMITS, Spec, split_file_options
from selfplay.players.user_evaluators import Evaluate, evaluator_of

Entrant = Spec | Player | Evaluate  # anything that can be given as a player in a match

PLAYERS: dict[str, Factory] = {
    "material": factories.hand_weighted,
    "heuristic": factories.hand_weighted,
    "table": factories.hand_weighted,
    "random": factories.random_mover,
    "mcts": factories.mcts,
    "pretrained": factories.checkpoint,
    "perfect": factories.perfect,
    "gnubg": factories.gnubg,
}
# These players are recognised by the form of their name. A name in neither table is one of the game's own
# hand-weighted players, or else the path of a checkpoint.
PLAYERS_BY_FORM: dict[Callable[[str], bool], Factory] = {
    lambda name: name.startswith(ENGINE): factories.outside_engine,
    is_python_file: factories.python_file,
}

# One option in an engine's suffix: one of ours, or one that is passed on to the engine.
_ENGINE_SUFFIX = re.compile(
    rf"\s*(({'|'.join(ENGINE_OPTIONS)})\s*=\s*\S*\s*|{re.escape(ENGINE_OPTION)}[^=]+=.*)", re.DOTALL
)


def load_player(
    spec: Spec | Evaluate,
    game: Game | Spec | None = None,
    *,
    depth: int | None = None,
    nodes: int | None = None,
    ms: float | None = None,
    seed: int = 0,
) -> Player:
    """Load a player by name, from a file, or from an evaluation function.

    Args:
        spec: The player. A name is "material", "heuristic", "random", "mcts", "pretrained", "perfect", "gnubg",
            another of the game's hand-weighted players, or "engine:COMMAND". A path is a checkpoint, a run's folder, or
            a Python file that defines `evaluate`. Either may end in options, as in "material@depth=6,king=1.3";
            docs/matches.md lists them. A function of a position, or a `torch.nn.Module` of its features, gives a search
            that uses it as the score for the side to move.
        game: A `Game`, its name, or the path of its Python file. The default is the game of the checkpoint or the
            model, or else checkers.
        depth: The search depth in plies. It is 4 if no limit is given, or 2 in a game of chance. Any limit in `spec`
            replaces `depth`, `nodes` and `ms` together.
        nodes: A limit on the positions searched per move.
        ms: A limit on the milliseconds per move.
        seed: The seed for the player's random choices, such as between equally good moves.

    Returns:
        A `Player`. Call `close` on an engine when you have finished with it.

    Raises:
        SelfplayError: The name or an option is unknown, or the player cannot play this game.
        CheckpointError: The checkpoint cannot be used.

    Example:
        >>> import selfplay
        >>> player = selfplay.load_player("material@depth=2", "checkers")
        >>> player.think(player.game.parse("B:W18,26,30:B1,14")).move
        '14x23'
    """
    return build_player(spec, game_of([spec], game), Limits(depth, nodes, ms), seed)


def game_of(players: Sequence[Entrant], game: Game | Spec | None) -> Game:
    """Return `game` if it is given, or else the game of the first player that has one, or else checkers."""
    if game is not None:
        return load_game(game)
    for player in players:
        if isinstance(own := getattr(player, "game", None), Game):
            return own
        if isinstance(player, str | os.PathLike):
            if (name := split_spec(player)[0]) == "gnubg":
                return load_game("backgammon")
            if _factory_for(name) is None:
                return checkpoint_game(_existing_path(name))
    return load_game(DEFAULT_GAME)


def build_player(spec: Entrant, game: Game, limits: Limits, seed: int = 0) -> Player:
    """Build the player that `spec` describes. `limits` apply unless the spec sets a limit of its own."""
    if isinstance(spec, Player):  # it has its limits already
        spec.check_plays(game)
        return spec
    limits = limits.or_else(search_for(game).default_limits)
    if callable(spec):
        name = getattr(spec, "__name__", type(spec).__name__)
        return SearchPlayer(name, game, Searcher(evaluator_of(spec, game), limits), seed)
    name, options = split_spec(spec)
    factory = _factory_for(name) or (factories.hand_weighted if name in game.hand_weighted else None)
    if factory is None:
        _existing_path(name)
    return (factory or factories.checkpoint)(Request(os.fspath(spec), name, options, game, limits, seed))


@contextmanager
def opened_player(spec: Entrant, game: Game, limits: Limits, seed: int = 0) -> Iterator[Player]:
    """Yield the player that `build_player` gives, and close it afterwards unless the caller had already loaded it."""
    player = build_player(spec, game, limits, seed)
    try:
        yield player
    finally:
        if player is not spec:
            player.close()


def split_spec(spec: Spec) -> tuple[str, str]:
    """Split a spec at its last @ into the name and the options, unless that @ belongs to a path or a command."""
    text = os.fspath(spec)
    name, at, options = text.rpartition("@")
    if isinstance(spec, str) and text.startswith(ENGINE):  # any other suffix is part of the command
        is_ours = options.strip(" ,") and all(map(_ENGINE_SUFFIX.fullmatch, options.rstrip(" ,").split(",")))
        return (name, options) if at and is_ours else (text, "")
    if not at or os.path.exists(text) or (os.sep in split_file_options(options)[0] and name not in PLAYERS):  # noqa: PTH110
        name, options = text, ""
    is_path = not isinstance(spec, str) and (name in PLAYERS or name.startswith(ENGINE))
    return f".{os.sep}{name}" if is_path else name, options


def has_own_limit(spec: Spec) -> bool:
    """Return whether a spec's options set a limit on depth, nodes or time."""
    names = (option.partition("=")[0].strip().lower() for option in split_spec(spec)[1].split(","))
    return any(name in (*LIMITS, "plies", "rollouts") for name in names)


def _factory_for(name: str) -> Factory | None:
    return PLAYERS.get(name) or next((factory for fits, factory in PLAYERS_BY_FORM.items() if fits(name)), None)


def _existing_path(name: str) -> Path:
    """Return the path that a player's name stands for, or raise `SelfplayError` if there is nothing there."""
    path = user_path(name)
    if name and os.path.exists(path):  # noqa: PTH110  (Path.exists can raise)
        return path
    if os.sep in name or path.suffix:
        raise SelfplayError(f"there is no checkpoint or run folder at {name}")
    raise unknown("player", name, (*PLAYERS, "a checkpoint file", "a run's folder"))
