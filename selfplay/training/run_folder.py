"""A run's folder: creating, finding and locking it, and the files in it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import tomli_w

from search.errors import CheckpointError, FormatVersionError, SelfplayError, quoted
from search.games import game_named, stored_game
from search.support.files import (
    as_file_name,
    failing_to,
    keep_copy,
    locked,
    remove_drafts,
    retry_while_busy,
    write_atomically,
)
from search.support.standard_error import warn
from search.support.tensor_files import TensorFormat
from search.support.user_files import Source
from selfplay.players.checkpoints import BEST, EARLIER_STATE, STATE, numbered_checkpoints
from selfplay.training.budget import Plan
from selfplay.training.learners.learner import LearnerState, Notes
from selfplay.training.learners.network import Network
from selfplay.training.learners.settings import RunSettings
from selfplay.training.migrations import current_settings, current_state

if TYPE_CHECKING:
    from models.checkpoint import Checkpoint

RUNS = Path("checkpoints")
SETTINGS, LOCK = "settings.toml", ".lock"
GAME_COPY = "game.py"
OTHER_AXES = "other-axes"  # the sub-folder with the curves whose steps are games and seconds
RUN_STATE = TensorFormat("run state", version=3, has_checksum=True)
KEEP_EVERY, RECENT_KEPT = 10, 10  # see `is_kept`

PHASES = ("play", "learn", "select", "measure", "save")

_CURVES = "events.out.tfevents.*"
_GROUPS = ("learner", "progress", "gate")  # the fields of a state that are named arrays; a tensor's name is GROUP.NAME
_COUNTERS = {"generation": int, "games": int, "seconds": float, "crowned": int}


@dataclass(frozen=True)
class RunState:
    """Everything that a run needs to resume after a generation."""

    generation: int
    games: int  # training games so far
    seconds: float
    crowned: int  # the generation in which the current champion was promoted
    champions: list[Network]  # the current one is last
    learner: LearnerState  # the state that the learner's last step returned
    progress: dict[str, Any] = field(default_factory=dict)  # the champion's ancestors; see `progress.py`
    gate: dict[str, np.ndarray] = field(default_factory=dict)  # the evidence so far; see `gating.py`
    plan: Plan | None = None
    phases: dict[str, float] = field(default_factory=dict)  # the `seconds` that did not go on play, by their phase

    def after(self, **seconds: float) -> "RunState":
        """Return the state after so many more seconds in these phases."""
        phases = {name: self.phases.get(name, 0.0) + seconds.get(name, 0.0) for name in PHASES[1:]}
        return replace(self, seconds=self.seconds + sum(seconds.values()), phases=phases)

    @property
    def seconds_by_phase(self) -> dict[str, float]:
        return {"play": max(self.seconds - sum(self.phases.values()), 0.0), **self.after().phases}


class RunFolder:
    """One run's settings, state, checkpoints and curves. `best` is the champion's checkpoint."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.best = path / BEST

    @staticmethod
    @contextmanager
    def claim(path: Path | None, settings: RunSettings, overwrite: bool) -> Iterator["RunFolder"]:
        """Create and lock a new run's folder. Without a `path`, use the default name, numbered if that is taken."""
        try:
            path = path or _make_numbered(RUNS / f"{as_file_name(settings.game)}-{settings.method}")
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise SelfplayError(f"cannot make {error.filename}: {error.strerror}; choose another --out") from error
        folder = RunFolder(path)
        with folder.locked():
            if overwrite:
                folder._delete_run()
            folder.check_unused()
            folder.copy_game_file(settings)
            yield folder

    @staticmethod
    def find(path: Path | None, game: str | None, methods: Iterable[object]) -> "RunFolder":
        """Find the run to resume. Without a `path`, pick the one saved last, of these methods and any given game."""
        if path is None:
            any_method = "|".join(re.escape(str(method)) for method in methods)
            name = re.compile(rf"{re.escape(as_file_name(game)) if game else '.+'}-({any_method})(-\d+)?")
            states = [state for state in RUNS.glob("*/state*.safetensors") if name.fullmatch(state.parent.name)]
            path = max(states, key=lambda state: state.stat().st_mtime_ns, default=RUNS / STATE).parent
        if not RunFolder(path).holds_run:
            raise SelfplayError(
                f"there is no run to resume in {path}, since no state was saved there: name the run's folder with "
                "--out, or if it stopped before its first save, begin again without --resume"
            )
        return RunFolder(path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the folder against other processes, and remove temporary files that an interrupted write left."""
        with locked(self.path / LOCK, f"another process is training in {self.path}; stop it, or use another --out"):
            with failing_to("write in", self.path):
                remove_drafts(self.path)
            yield

    @property
    def holds_run(self) -> bool:
        """Whether the folder has a saved state."""
        return (self.path / STATE).exists() or (self.path / EARLIER_STATE).exists()

    def check_unused(self) -> None:
        """Raise `SelfplayError` if a new run in this folder would overwrite anything."""
        if self.holds_run:
            raise SelfplayError(
                f"{self.path} already holds a run: add --resume or --overwrite, or choose another --out"
            )
        for taken in (self.best, self.path / SETTINGS, *self.path.glob("gen-*.safetensors")):
            if taken.exists():
                raise SelfplayError(f"{taken} would be overwritten: choose another --out, or add --overwrite")

    def _delete_run(self) -> None:
        """Delete the states, checkpoints, settings and curves. The copy of a game's file may be the only one left."""
        curves = [*self.path.glob(_CURVES), *self.path.glob(f"{OTHER_AXES}/{_CURVES}")]
        files = [self.path / name for name in (EARLIER_STATE, STATE, BEST, SETTINGS)]
        with failing_to("write in", self.path):
            for file in (*files, *numbered_checkpoints(self.path).values(), *curves):
                file.unlink(missing_ok=True)

    def check_unchanged(self, saved: Mapping[str, Any], given: Mapping[str, Any]) -> None:
        """Refuse to resume with a setting that differs from the saved one."""
        for name, value in saved.items():
            if given.get(name, value) != value:
                raise SelfplayError(
                    f"the run in {self.path} has {name} {quoted(value)}, not {quoted(given[name])}: "
                    "leave that setting out, or start a new run"
                )

    def copy_game_file(self, settings: RunSettings) -> None:
        """Keep a copy of the files that define a user's game, beside those of any earlier versions."""
        game = game_named(settings.game)
        if game.source is None:
            return
        helpers = {_place_of(name, helper): helper.text.encode() for name, helper in game.helpers.items()}
        folder, name, text = self.path, Path(GAME_COPY), game.source.text.encode()
        files = helpers | {name: text}
        with failing_to("write in", self.path):
            is_taken = any((folder / each).exists() and (folder / each).read_bytes() != files[each] for each in files)
            if is_taken or name in helpers:
                version = f"{name.stem}-{game.source.digest[:8]}"
                if game.helpers_digest:  # imports go by file name, so this version needs a folder
                    folder, name = folder / f"{version}-{game.helpers_digest[:8]}", Path(Path(game.source.path).name)
                else:
                    name = name.with_stem(version)
            for place, content in (helpers | {name: text}).items():
                if not (copy := folder / place).exists():
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(copy, content)

    def generation(self, number: int) -> Path:
        """Return the path of this generation's checkpoint, whether or not it exists."""
        return self.path / f"gen-{number:04d}.safetensors"

    def save_champion(self, champion: "Checkpoint", latest: int) -> None:
        """Save the champion as `best`, and under its generation's number if that is kept. See `is_kept`."""
        champion.save(self.best)
        if not is_kept(latest, latest):
            return
        champion.save(self.generation(latest))
        with failing_to("write in", self.path):
            for generation, path in numbered_checkpoints(self.path).items():
                if generation < latest and generation % KEEP_EVERY == 0 and not is_kept(generation, latest):
                    retry_while_busy(path.unlink)

    def back_up_state(self) -> None:
        """Keep a copy of the saved state. Call this before saving the next, in case the new file gets damaged."""
        keep_copy(self.path / STATE, self.path / EARLIER_STATE)

    def save_settings(self, settings: RunSettings) -> None:
        """Write the settings as a TOML file that `--config` can read."""
        write_atomically(self.path / SETTINGS, tomli_w.dumps(settings.by_name()).encode())

    def save(self, state: RunState, settings: RunSettings) -> None:
        """Write the state, with its own copy of the settings so that the two can never disagree."""
        values = {f"{group}.{name}": value for group in _GROUPS for name, value in getattr(state, group).items()}
        tensors, described = _packed(values | {"champions": state.champions})
        header = {name: getattr(state, name) for name in _COUNTERS}
        header |= {"game_digest": None, **game_named(settings.game).digests}
        header |= {"plan": state.plan and asdict(state.plan), "phases": state.phases, "settings": settings.as_stored()}
        RUN_STATE.write(self.path / STATE, tensors, header | described)

    def load(self, needs_game: bool = True) -> tuple[RunState, dict[str, Any]]:
        """Return the saved state and its settings. If the state file is damaged, warn and use the backup.

        With `needs_game`, a run of a user's game is refused unless that game has been loaded.
        """
        try:
            return self._load(self.path / STATE, needs_game)
        except FormatVersionError:
            raise
        except CheckpointError as damage:
            try:
                state, settings = self._load(self.path / EARLIER_STATE, needs_game)
            except CheckpointError:
                raise damage from None
            warn(f"{str(damage).partition(';')[0]}. Going back to the state of generation {state.generation}.")
            return state, settings

    def _load(self, path: Path, needs_game: bool) -> tuple[RunState, dict[str, Any]]:
        tensors, header = RUN_STATE.read(path)
        for name, kind in {**_COUNTERS, "settings": dict}.items():
            if not isinstance(header.get(name), kind):
                raise CheckpointError(f"{path} is damaged: {name} is {quoted(header.get(name))}")
        settings, is_current = header["settings"], header["format_version"] == RUN_STATE.version
        try:
            values = _unpacked(tensors, header) if is_current else current_state(tensors, settings)
            champions = values["champions"]
        except KeyError as missing:
            raise CheckpointError(f"{path} is damaged: it lacks {missing}") from None
        if needs_game:
            stored_game(str(settings.get("game")), header, f"the run in {self.path}")
        groups: dict[str, Any] = {
            group: {name.partition(".")[2]: value for name, value in values.items() if name.startswith(f"{group}.")}
            for group in _GROUPS
        }
        counters = {name: header[name] for name in _COUNTERS}
        timing = {"plan": header.get("plan") and Plan(**header["plan"]), "phases": header.get("phases", {})}
        return RunState(**counters, champions=champions, **groups, **timing), current_settings(settings)


def is_kept(generation: int, latest: int) -> bool:
    """Return whether a generation keeps its checkpoint once the run has reached generation `latest`.

    Generations 0 to 9, then 10, 20, ... 90, then 100, 200, and so on are kept for ever. So that recent progress can be
    compared too, the last `RECENT_KEPT` multiples of `KEEP_EVERY` are also kept.
    """
    is_recent = generation % KEEP_EVERY == 0 and generation > latest - KEEP_EVERY * RECENT_KEPT
    return is_recent or len(str(generation).rstrip("0")) <= 1


def _packed(values: Mapping[str, Any]) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """Return the tensors that hold these values, and their part of the header. Network 2 of a list is NAME.2."""
    lists = {name: value for name, value in values.items() if isinstance(value, list)}
    notes = {name: value for name, value in values.items() if isinstance(value, Notes)}
    arrays = {name: value for name, value in values.items() if name not in lists | notes}
    tensors = {f"{name}.{row}": each.weights for name, networks in lists.items() for row, each in enumerate(networks)}
    designs = {name: [each.design for each in networks] for name, networks in lists.items()}
    return arrays | tensors, {"designs": designs, "notes": notes}


def _unpacked(tensors: dict[str, np.ndarray], header: Mapping[str, Any]) -> dict[str, Any]:
    lists = {
        name: [Network(tensors.pop(f"{name}.{row}"), design) for row, design in enumerate(each)]
        for name, each in header["designs"].items()
    }
    return tensors | lists | {name: Notes(each) for name, each in header["notes"].items()}


def _place_of(module: str, helper: Source) -> Path:
    """Return the relative path from which a helper is imported under this name."""
    is_package = Path(helper.path).name == "__init__.py"
    return Path(module.replace(".", "/") + ("/__init__.py" if is_package else ".py"))


def _make_numbered(base: Path) -> Path:
    """Create the first of the folders `base`, `base-2`, `base-3`, ... that does not exist, and return its path."""
    base.parent.mkdir(parents=True, exist_ok=True)
    path, number = base, 1
    while True:
        with suppress(FileExistsError):
            path.mkdir()
            return path
        number += 1
        path = base.with_name(f"{base.name}-{number}")
