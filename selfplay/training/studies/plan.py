"""A study's TOML file, all of which is checked before any training starts."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from models.registry import MODELS
from search.engine.limits import DEFAULT_DEPTH, MAX_DEPTH, MAX_MS
from search.errors import SelfplayError, check_range, quoted, unknown
from search.games import DEFAULT_GAME, load_game
from search.support.files import failing_to, user_path
from search.support.settings import CheckedSettings, setting
from search.support.user_files import Source, digest_of_helpers, is_python_file
from selfplay.matches import DEFAULT_MATCH_GAMES, MAX_GAMES, MAX_SEED
from selfplay.matches.openings import read_openings
from selfplay.matches.runner import MatchOptions
from selfplay.players.checkpoints import BEST
from selfplay.players.registry import PLAYERS, split_spec
from selfplay.players.specs import ENGINE, split_file_options
from selfplay.training.budget import MAX_MINUTES, MAX_TRAINING_GAMES
from selfplay.training.learners.registry import COMMAND_FLAGS, LEARNERS, MODEL_FLAGS, setting_names
from selfplay.training.run import training_settings
from selfplay.training.settings import preset_file, read_settings, with_underscores
from selfplay.training.studies.measurements import WRITTEN

MAX_ARMS, MAX_SEEDS, MAX_OPPONENTS, MAX_POINTS = 20, 100, 4, 12
DEFAULT_SEEDS = 3
FIRST_ARM = "first arm"  # as an opponent, its champion of the same seed

_DIGEST_LETTERS = 16
_ARM_NAME = re.compile(r"\w([\w .,+=()-]{0,38}[\w)])?")  # it also names a folder
_SET_BY_THE_STUDY = ("game", "seed", "generations", *(name for name in COMMAND_FLAGS if name != "preset"))
_FILE_SETTINGS = ("model", "method", "book", "init")
_UNMEASURED = {"yardstick_games": 0, "verify_positions": 0}  # a run's own measurements would use up its time


@dataclass(frozen=True)
class Terms(CheckedSettings):
    """The budget of each run, and the way in which it is measured. They are the same for every arm."""

    game: str = setting(DEFAULT_GAME, "The game.")
    games: int = setting(0, "The training games of each run.", 0, MAX_TRAINING_GAMES)
    minutes: float = setting(0.0, "The training time of each run.", 0, MAX_MINUTES)
    points: int = setting(5, "How many times a run is measured.", 1, MAX_POINTS)
    match_games: int = setting(DEFAULT_MATCH_GAMES, "The games of a measurement, for each opponent.", 2, MAX_GAMES)
    match_depth: int = setting(DEFAULT_DEPTH, "The search depth in those games.", 1, MAX_DEPTH)
    match_ms: float = setting(0.0, "The milliseconds a move in those games, in place of the depth.", 0, MAX_MS)
    openings: str = setting("", "A file of openings for those games.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.games) == bool(self.minutes):
            raise SelfplayError("give each run one budget: either games = N or minutes = X")

    def budget_share(self, point: int) -> float:
        """Return the share of the budget after which this point, counted from 0, is measured. Each doubles the last."""
        return 2.0 ** (point + 1 - self.points)


@dataclass(frozen=True)
class Arm:
    """One way of training. `given` holds keywords for `run_training`, and `settings` all that they imply."""

    given: dict[str, Any]
    settings: dict[str, Any]
    written: dict[str, Any]  # those that the study's file gives


@dataclass(frozen=True)
class Plan:
    """A study's file, checked. `folder` is where that file lies, and so where its relative paths start."""

    terms: Terms
    seeds: list[int]
    opponents: list[str]
    arms: dict[str, Arm]
    folder: Path

    @staticmethod
    def read(path: Path, game: str | None = None) -> "Plan":
        """Read a study's file, for another `game` if that is given. This runs the Python files that it names."""
        values = read_settings(path)
        if game is not None:
            values["game"] = str(user_path(game).absolute()) if is_python_file(game) else game
        with _within(str(path)):
            _check_keys(values)
            seeds, opponents = _seeds(values.pop("seeds", DEFAULT_SEEDS)), values.pop("opponents", "heuristic")
            shared, arms = _table(values.pop("settings", {}), "[settings]"), _arm_tables(values.pop("arms", {}))
            plan = Plan(Terms(**values), seeds, _opponents(opponents), {}, path.absolute().parent)
            plan._check_matches()
            for name, own in arms.items():
                with _within(f"arm {name}"):
                    plan.arms[name] = plan._arm(shared | own)
        return plan

    @property
    def game(self) -> str:
        """The game's name, or the path of its file."""
        return self._located(self.terms.game) if is_python_file(self.terms.game) else self.terms.game

    def match_options(self) -> dict[str, Any]:
        """Return the keywords of `play_match` that every measurement shares."""
        terms = self.terms
        openings = self._located(terms.openings) if terms.openings else None
        limit = {"ms": terms.match_ms} if terms.match_ms else {"depth": terms.match_depth}
        return {"game": self.game, "games": terms.match_games, "openings": openings, **limit}

    def player(self, opponent: str) -> str:
        """Return an opponent's name for `play_match`, which differs if it is a path relative to the study's file."""
        name, options = split_spec(opponent)
        if name.startswith(ENGINE):
            return opponent
        others, files = split_file_options(options)
        options = ",".join(filter(None, [others, *(f"{key}={self._located(file)}" for key, file in files.items())]))
        is_named = name in (*PLAYERS, *load_game(self.game).hand_weighted)
        is_path = not is_named and (self.folder / user_path(name)).exists()
        return f"{self._located(name) if is_path else name}@{options}".removesuffix("@")

    def differences(self) -> dict[str, dict[str, Any]]:
        """Return each setting in which the arms differ, with its value by arm. It is None where an arm lacks it."""
        names = dict.fromkeys(name for arm in self.arms.values() for name in arm.settings)
        values = {name: {label: arm.settings.get(name) for label, arm in self.arms.items()} for name in names}
        return {name: by_arm for name, by_arm in values.items() if len(set(map(repr, by_arm.values()))) > 1}

    def fingerprint(self, arm: str) -> dict[str, Any]:
        """Return, by name, all that decides an arm's measurements apart from the seed."""
        given, terms = self.arms[arm].given, self.terms
        files = {"game": self.game, "openings": self.match_options()["openings"]}
        files |= {key: given.get(key) for key in _FILE_SETTINGS}
        files |= {f"opponent {each}": split_spec(self.player(each))[0] for each in self.opponents}
        paths = {key: Path(name) for key, name in files.items() if name and Path(name).is_absolute()}
        hashes = {f"hash of {key}": _digest(path) for key, path in paths.items()}
        code = {key: Source.read(path) for key, path in paths.items() if is_python_file(path.name)}
        helpers = {key: digest_of_helpers(source.helpers()) for key, source in code.items()}
        hashes |= {f"hash of {key}'s helpers": digest[:_DIGEST_LETTERS] for key, digest in helpers.items() if digest}
        own = {f"study's {name}": getattr(terms, name) for name in Terms.flags()}
        return {
            **own,
            "opponents": self.opponents,
            **self.arms[arm].settings,
            **hashes,
            WRITTEN: self._chosen(self.arms[arm]),
        }

    def keep_defaults(self, name: str, saved: dict[str, Any]) -> None:
        """Let an arm go on with the defaults of its saved fingerprint, where a later release has changed them."""
        arm = self.arms[name]
        model = MODELS.get(str(saved.get("model")))
        known = (arm.settings.keys() - MODEL_FLAGS) | (model.settings_class.flags().keys() if model else set())
        if kept := (saved.keys() & known) - {*self._chosen(arm), *saved.get(WRITTEN, ())}:
            again = self._arm({key: saved[key] for key in kept} | arm.written)
            self.arms[name] = arm = replace(again, written=arm.written)
        if "scheme" in saved:  # it can no longer be given, but the arms may differ in it
            arm.settings["scheme"] = saved["scheme"]

    def _chosen(self, arm: Arm) -> list[str]:
        """List the settings that the study's file gives an arm, itself or through a preset."""
        preset = arm.written.get("preset")
        return [*arm.written, *(read_settings(preset_file(preset, load_game(self.game).name)) if preset else ())]

    def _arm(self, written: dict[str, Any]) -> Arm:
        given: dict[str, Any] = _UNMEASURED | written
        code = [key for key in ("model", "method") if is_python_file(str(given.get(key)))]
        for key in (*code, "book", "init"):
            if given.get(key) and isinstance(given[key], str) and given[key] != "pretrained":
                given[key] = self._located(given[key])
        settings = training_settings(self.game, **given)
        as_written = {key: written[key] for key in (*code, "book", "init") if key in written}
        implied = {name: value for name, value in (settings | as_written).items() if name not in _SET_BY_THE_STUDY}
        return Arm(given, implied, written)

    def _check_matches(self) -> None:
        options = MatchOptions(**self.match_options())
        if FIRST_ARM in self.opponents and self.terms.points > 1:
            raise SelfplayError(f"the {FIRST_ARM} is an opponent only once it has finished: set points = 1")
        with options.load_players(["random" if each == FIRST_ARM else self.player(each) for each in self.opponents]):
            if options.openings:
                read_openings(load_game(self.game), user_path(options.openings), None)

    def _located(self, name: str) -> str:
        return str(self.folder / user_path(name))


def _digest(path: Path) -> str:
    """Return a short hash of a file, or of a run's champion. Code has the same hash in any encoding."""
    if is_python_file(path.name):
        return Source.read(path).digest[:_DIGEST_LETTERS]
    with failing_to("read", path), (path / BEST if path.is_dir() else path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:_DIGEST_LETTERS]


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except SelfplayError as error:
        raise SelfplayError(f"{place}: {error}") from error


def _check_keys(values: dict[str, Any]) -> None:
    known = [*Terms.flags(), "seeds", "opponents", "settings", "arms"]
    for key in (key for key in values if key not in known):
        if key not in _SET_BY_THE_STUDY and any(key in setting_names(method) for method in LEARNERS):
            raise SelfplayError(f"{key} is a setting of training: put it under [settings], or under [arms.NAME]")
        raise unknown("key", key, known)


def _seeds(seeds: object) -> list[int]:
    if not isinstance(seeds, list):
        check_range("seeds, unless it is a list,", seeds, 1, MAX_SEEDS)
        return list(range(seeds))  # type: ignore[call-overload]
    for seed in seeds:
        check_range("a seed", seed, 0, MAX_SEED)
    if not 1 <= len(set(seeds)) == len(seeds) <= MAX_SEEDS:
        raise SelfplayError(f"seeds must list from 1 to {MAX_SEEDS} different numbers")
    return seeds


def _opponents(opponents: object) -> list[str]:
    names: list[Any] = opponents if isinstance(opponents, list) else [opponents]
    if not (all(isinstance(name, str) for name in names) and 1 <= len(set(names)) == len(names) <= MAX_OPPONENTS):
        raise SelfplayError(f"opponents must name from 1 to {MAX_OPPONENTS} different players, not {quoted(opponents)}")
    return names


def _arm_tables(arms: object) -> dict[str, dict[str, Any]]:
    if not (isinstance(arms, dict) and 1 <= len(arms) <= MAX_ARMS):
        raise SelfplayError(f"a study needs from 1 to {MAX_ARMS} arms, each under a heading such as [arms.td]")
    for name in arms:
        if not _ARM_NAME.fullmatch(name):
            raise SelfplayError(f"{quoted(name)} cannot name an arm: use up to 40 letters, digits, spaces and _.,+=()-")
    if len({name.casefold() for name in arms}) < len(arms):
        raise SelfplayError("two arms' names differ only in case, so their folders could not be told apart")
    return {name: _table(table, f"[arms.{name}]") for name, table in arms.items()}


def _table(table: object, heading: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise SelfplayError(f"{heading} must be a heading with settings under it, not {quoted(table)}")
    settings = with_underscores(table)
    for key, value in settings.items():
        if isinstance(value, dict):
            raise SelfplayError(f'{heading} has a heading within it: quote a name with a dot, as in [arms."a.b"]')
        if key in _SET_BY_THE_STUDY or key in ("seeds", "opponents", "points", "match_games", "openings"):
            raise SelfplayError(
                f"{heading} cannot set {key}: the keys above the first heading, and the command's flags, decide that"
            )
    return settings
