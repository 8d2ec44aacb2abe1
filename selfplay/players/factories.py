"""Each factory builds one kind of player from what the user wrote. `registry.py` lists them."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any

from search.engine.limits import MAX_NODES, Limits, Refinements, selectivity_of
from search.engine.mcts import Mcts
from search.engine.opening_book import OpeningBook
from search.engine.searcher import Searcher
from search.errors import CheckpointError, SelfplayError, check_range, quoted
from search.evaluator import MAX_HAND_WEIGHT, Evaluator, always_even
from search.exact.budget import Budget
from search.game import Game
from search.support.files import user_path
from search.support.settings import NumericOption
from search.support.user_files import Source, digest_of_helpers
from selfplay.players import specs
from selfplay.players.book_file import read_book
from selfplay.players.checkpoints import load_checkpoint, load_evaluator
from selfplay.players.outside_engine import OutsideEngine
from selfplay.players.player import PerfectPlayer, Player, SearchPlayer
from selfplay.players.protocols.gnubg_client import GAMES_PER_CORE, MAX_PLIES, gnubg_command
from selfplay.players.specs import LIMITS, REFINEMENTS, SELECTIVITY
from selfplay.players.user_evaluators import evaluator_in
from selfplay.players.user_players import FilePlayer, defines_player

_SEARCHER_OPTIONS = ("noise", "endgames", "hash", "threads")
_SEARCH_OPTIONS = (*LIMITS, *_SEARCHER_OPTIONS, "book", *REFINEMENTS, *SELECTIVITY)


@dataclass(frozen=True)
class Request:
    """A player as the user asked for it."""

    label: str  # the whole text, such as material@depth=6
    name: str  # the part before the @
    options: str  # the part after the @
    game: Game
    limits: Limits  # these apply unless the options set a limit
    seed: int

    @contextmanager
    def reading(self, *known: str) -> Iterator[dict[str, Any]]:
        """Yield the options by name, allowing only the `known` ones. An error in the block gets the player's label."""
        try:
            yield specs.read_options(self.options, known)
        except SelfplayError as error:
            if not self.options:
                raise
            raise SelfplayError(f"in player {quoted(self.label)}: {error}") from error


Factory = Callable[[Request], Player]


def hand_weighted(request: Request) -> Player:
    """Build a search with one of the game's hand-written evaluations. Its weights can be set as options."""
    game = request.game
    if (terms := game.hand_weighted.get(request.name)) is None:
        known = ", ".join(game.hand_weighted)
        raise SelfplayError(f"{game.name} has no player {request.name}; its hand-weighted ones are {known}")
    with request.reading(*terms.weights, *_SEARCH_OPTIONS) as options:
        searcher = _searcher(terms.evaluator(**_pick(options, terms.weights)), request, options)
    player = SearchPlayer(request.label, game, searcher, request.seed)
    weights = {
        name: NumericOption(options.get(name, weight), -MAX_HAND_WEIGHT, MAX_HAND_WEIGHT)
        for name, weight in terms.weights.items()
    }
    player.numeric_options = {**weights, **player.numeric_options}
    return player


def checkpoint(request: Request) -> Player:
    """Build a search with the network in a checkpoint, in a run's folder, or of `pretrained`."""
    source = request.name, request.game, specs.split_file_options(request.options)[1].get("model")
    evaluator, origin = load_evaluator(*source)
    thresholds = origin.get("thresholds", {})
    if not (isinstance(thresholds, dict) and thresholds.keys() <= set(SELECTIVITY)):
        raise CheckpointError(f"{request.name} has a damaged header: its thresholds are {quoted(thresholds)}")
    with request.reading("model", *_SEARCH_OPTIONS) as options:
        searcher = _searcher(evaluator, request, thresholds | options)
    player = SearchPlayer(request.label, request.game, searcher, request.seed)
    player.origin, player.load_model = origin, lambda: load_checkpoint(*source).model
    return player


def python_file(request: Request) -> Player:
    """Build the `Player` that a file defines, or else a search with its `evaluate`."""
    source = Source.read(user_path(request.name))
    source.allow_imports_beside()
    if not hasattr(source.run(), "evaluate") and defines_player(source):
        with request.reading():
            player: Player = FilePlayer(source, request.label, request.game, request.seed)
    else:
        evaluator = evaluator_in(source, request.game)
        with request.reading(*_SEARCH_OPTIONS) as options:
            player = SearchPlayer(request.label, request.game, _searcher(evaluator, request, options), request.seed)
    player.file_digest = source.digest + (digest_of_helpers(source.helpers()) or "")
    return player


def random_mover(request: Request) -> Player:
    """Build a player of random moves. It is a search, so that its games can run in compiled code."""
    with request.reading(*_SEARCH_OPTIONS) as options:
        _limits(request, options)  # limits have no effect here, but an invalid one is still an error
    searcher = Searcher(Evaluator(always_even), Limits(nodes=1), noise=1.0)
    return SearchPlayer(request.label, request.game, searcher, request.seed)


def mcts(request: Request) -> Player:
    with request.reading("rollouts", "ms", "tc", "hash") as options:
        if "rollouts" in options:
            check_range("rollouts", options["rollouts"], 1, MAX_NODES)
            options["nodes"] = options["rollouts"]
        searcher = Mcts(limits=_limits(request, options), hash=options.get("hash"))
    return SearchPlayer(request.label, request.game, searcher, request.seed)


def perfect(request: Request) -> Player:
    from search.exact.solver import solver_for  # compiles the proof search, which other players do not need

    budget = [each.name for each in fields(Budget)]
    with request.reading(*budget, "endgames") as options:
        solver = solver_for(request.game, Budget(**_pick(options, budget)), options.get("endgames", 0))
    return PerfectPlayer(request.label, solver, request.seed)


def outside_engine(request: Request) -> Player:
    ours, theirs = specs.split_engine_options(request.options)
    options, command = specs.read_options(ours, specs.ENGINE_OPTIONS), request.name.removeprefix(specs.ENGINE)
    return OutsideEngine(
        request.label, request.game, command, _limits(request, options), options.get("timeout"), theirs
    )


def gnubg(request: Request) -> Player:
    """Build a player that gets its moves from the installed GNU Backgammon. Its 0 `plies` are a depth of 1."""
    if request.game.protocol != "gnubg" or not request.game.is_built_in:
        raise SelfplayError(f"gnubg plays backgammon, not {request.game.name}")
    with request.reading("plies", "depth", "timeout") as options:
        if "plies" in options and "depth" in options:
            raise SelfplayError("give plies or depth, not both")
        if "plies" not in options and not _limits(request, options).by_depth_alone:
            raise SelfplayError("gnubg takes no limit on nodes or time: give it one of its own, as in gnubg@plies=2")
        plies = options.get("plies", _limits(request, options).deepest - 1)
        check_range("plies, which is one less than the depth,", plies, 0, MAX_PLIES)
    command, limits = shlex.join(gnubg_command()), Limits(plies + 1)
    player = OutsideEngine(request.label, request.game, command, limits, options.get("timeout"), {})
    player.games_per_core = GAMES_PER_CORE
    return player


def _searcher(evaluator: Evaluator, request: Request, options: dict[str, Any]) -> Searcher:
    limits, refinements = _limits(request, options), Refinements(**_pick(options, REFINEMENTS))
    if options.get("endgames"):
        request.game.require_endgames().load(options["endgames"])
    selectivity = selectivity_of(request.game, **_pick(options, SELECTIVITY))
    book = OpeningBook(request.game, read_book(user_path(options["book"]), request.game)) if "book" in options else None
    return Searcher(
        evaluator, limits, refinements, selectivity=selectivity, book=book, **_pick(options, _SEARCHER_OPTIONS)
    )


def _limits(request: Request, options: dict[str, Any]) -> Limits:
    """Return the limits in the player's own options if it has any, or else the request's. They are never mixed."""
    return Limits(**own) if (own := _pick(options, LIMITS)) else request.limits


def _pick(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    return {name: options[name] for name in names if name in options}
