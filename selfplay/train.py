"""The command `selfplay train`."""

import itertools
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import Field, dataclass, field, make_dataclass
from pathlib import Path
from typing import Annotated, Any

import tomli_w

import selfplay
from models.registry import MODELS
from search.games import DEFAULT_GAME
from search.support.files import user_path
from search.support.tables import table_text
from search.support.user_files import Source, is_python_file
from selfplay.interfaces import cli
from selfplay.interfaces.cli.shell import own_program, shell_word
from selfplay.training.learners.genes import design_text
from selfplay.training.learners.registry import LEARNERS, learner_in, learner_named
from selfplay.training.learners.settings import Settings
from selfplay.training.settings import PRESETS

_WIDTH = 100
_CODE_FLAGS = ("game", "method", "model")  # these may name a Python file
_METAVARS = {"init": "PLAYER", "rivals": "MODELS", "genes": "NAMES"}
_NOT_SETTINGS = ("minutes", "games", "workers", "device", "cluster", "overwrite")
_HOW_TO_READ = (
    "The score is for the side to move, called active. So a negative weight on a feature of the other, passive side\n"
    "means that the feature is good to have. Each term is a count, minus the same count with the sides swapped."
)
_GAME_HELP = f"{cli.GAME_HELP}. With --resume, it may be a run's folder."
_PRESET_HELP = f"Named settings to start from; --config and flags override them. One of: {', '.join(PRESETS)}."


@dataclass(frozen=True)
class RunFlags:
    """Train a player for a game by self-play, from wins and losses. Some defaults depend on the game: see --dry-run.

    Each method has settings of its own. To see another method's, name it: selfplay train --method td --help
    """

    game: Annotated[cli.Positional[str | None], cli.optional("GAME", _GAME_HELP, DEFAULT_GAME)] = None
    out: Annotated[Path | None, cli.optional("DIR", "The run's folder.", "checkpoints/GAME-METHOD")] = None
    resume: Annotated[bool, cli.switch("Continue the run in --out, or else the most recent run.")] = False
    overwrite: cli.OverwriteRun = False
    preset: Annotated[str | None, cli.optional("NAME", _PRESET_HELP)] = None
    config: Annotated[Path | None, cli.optional("FILE", "Settings in TOML; flags override them.")] = None
    minutes: Annotated[float | None, cli.optional("X", "The time to train for; the schedule is fitted to it.")] = None
    games: Annotated[int | None, cli.optional("N", "The whole run's training games, likewise.")] = None
    dry_run: Annotated[bool, cli.switch("Print every setting that the run would use, and stop.")] = False
    workers: cli.WorkerCount = None
    device: cli.Device = "cpu"
    cluster: cli.ClusterAddress = None
    json: cli.Json = False


def _learners_with_flags(args: Sequence[str]) -> dict[str, Any]:
    """Return the methods whose settings become flags. The help shows those of one method only."""
    pairs = itertools.pairwise(word for arg in args for word in arg.split("=", 1))
    method = dict(pairs).get("--method", Settings.method)
    if is_python_file(method):  # a user's learner may have flags of its own
        method = learner_in(Source.read(user_path(method)))
    elif not {"-h", "--help"} & set(args):
        return dict(LEARNERS)  # a preset, a settings file or a resumed run may choose any of them
    return {method: learner_named(method)}


def _with_settings(args: Sequence[str]) -> type[RunFlags]:
    """Make a flag of each setting of the methods and the models. A flag stays None unless it is given."""
    added, learners = [], _learners_with_flags(args)
    for owners in (learners, MODELS):
        by_name: dict[str, dict[str, Field[Any]]] = {}
        for owner, entry in owners.items():
            for name, setting in entry.settings_class.flags().items():
                by_name.setdefault(name, {})[owner] = setting
        by_name.pop("game", None)  # it is the positional argument
        added += [(name, _flag(each, len(owners)), field(default=None)) for name, each in by_name.items()]
    return make_dataclass("Flags", added, bases=(RunFlags,), frozen=True, namespace={"__doc__": RunFlags.__doc__})


def _flag(by_owner: dict[str, "Field[Any]"], owner_count: int) -> Any:
    """Return one flag's annotation. Its help names the methods or models that have it, where they differ."""

    def listed(describe: Callable[["Field[Any]"], str], joiner: str, name_all: bool = False) -> str:
        """Describe the setting once if all its owners agree, or else once for each group that agrees."""
        owners: dict[str, list[str]] = {}
        for owner, setting in by_owner.items():
            owners.setdefault(describe(setting), []).append(owner)
        if len(owners) == 1 and not name_all:
            return next(iter(owners))
        return joiner.join(f"{', '.join(names)}: {text}" for text, names in owners.items())

    first = next(iter(by_owner.values()))
    choices = {"method": [*LEARNERS], "model": [*MODELS]}.get(first.name, first.metadata["choices"])
    meaning = listed(lambda setting: setting.metadata["meaning"], " ", name_all=len(by_owner) < owner_count)
    meaning += f" One of: {', '.join(choices)}." if choices else ""
    default = listed(lambda setting: str(setting.default) or "none", "; ")
    kind = float if first.type in (float, "float") else type(first.default)
    metavar = {int: "N", float: "X"}.get(kind) or _METAVARS.get(first.name, "NAME" if choices else "FILE")
    return Annotated[kind | None, cli.optional(metavar, meaning, default)]


@cli.command("train", _with_settings)
def main(flags: RunFlags) -> int:
    options = cli.keywords(flags)
    if options.pop("dry_run"):
        settings = selfplay.training_settings(**{name: options[name] for name in options if name not in _NOT_SETTINGS})
        cli.print_result(flags, settings, tomli_w.dumps(settings).removesuffix("\n"))
        return 0
    result = selfplay.run_training(**options, progress=True)
    if flags.json:
        cli.print_json(result.report())
    else:
        print(_summary(result, {name: options[name] for name in _CODE_FLAGS if is_python_file(options.get(name, ""))}))
    return cli.INTERRUPTED if result.interrupted else 0


def _summary(result: "selfplay.TrainingResult", files: dict[str, str]) -> str:
    """Return the text that ends a run: its results, and the commands to try next. `files` names the user's code."""
    from selfplay.training.run_folder import RunFolder

    minutes, seconds = divmod(round(result.seconds), 60)
    lines = [
        f"{'Stopped and saved' if result.interrupted else 'Finished'} at generation {result.generations}: "
        f"{result.games:,} games in {minutes} min {seconds} s.",
        f"The champion is {result.best}",
        *textwrap.wrap(design_text(result.design), _WIDTH),
        *textwrap.wrap(result.rating.sentence() if result.rating else "", _WIDTH),
    ]
    for name, match in result.yardsticks.items():
        interval = f"{match.score_low:.2f} to {match.score_high:.2f}"
        lines.append(f"  against {name + ':':10} {match.score:.2f} ({interval}) in {match.games} games")
    lines += [
        f"  {name.replace('_', ' ')}: {value:,.{0 if isinstance(value, int) else 3}f}"
        for name, value in result.findings.items()
    ]
    model = selfplay.load_model(result.best)
    if rows := [(name, f"{value:+.3f}", meaning) for name, (value, meaning) in model.named_weights().items() if value]:
        lines += ["", table_text(("term", "in men", "counts"), rows, text_columns=(0, 2)), _HOW_TO_READ]
    words = {name: shell_word(Path(file)) for name, file in files.items()}
    game = f" --game {words['game']}" if "game" in words else ""
    again = "".join(f" {words[name]}" if name == "game" else f" --{name} {words[name]}" for name in words)
    suffix = f"@model={files['model']}" if "model" in files and not model.is_compiled else ""
    champion, first = (
        shell_word(Path(f"{path}{suffix}")) for path in (result.folder, RunFolder(result.folder).generation(0))
    )
    more = "" if result.interrupted else f" --minutes {max(round(result.seconds / 60), 1)}"
    opponent = "mcts --ms 10" if model.game.is_in_python else "heuristic"  # which knows nothing of such a game
    program, folder = own_program("selfplay"), shell_word(result.folder)
    return "\n".join(
        [
            *lines,
            "",
            f"See the curves:      {own_program('tensorboard')} --logdir {shell_word(result.folder.parent)}",
            f"Play it:             {program} play {champion}{game}",
            f"Test the champion:   {program} arena {champion} {opponent}{game}",
            f"Meet its ancestor:   {program} arena {champion} {first}{game}",
            f"Train on:            {program} train{again} --resume --out {folder}{more}",
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
