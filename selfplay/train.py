"""This module is the command `selfplay train`. It defines the flags and prints the final summary."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import Field, asdict, dataclass, field, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import tyro

from models.registry import MODELS
from search.games import DEFAULT_GAME
from search.support.user_files import is_python_file
from selfplay import cli
from selfplay.learners.registry import LEARNERS
from selfplay.training.presets import PRESETS

if TYPE_CHECKING:
    from selfplay.training.run import TrainingResult

_HOW_TO_READ = (
    "The score is for the side to move, called active. So a negative weight on a feature of the other, passive side\n"
    "means that the feature is good to have. Each term is a count, minus the same count with the sides swapped."
)
_PRESET_HELP = f"Named settings to start from; --config and flags override them. One of: {', '.join(PRESETS)}."


@dataclass(frozen=True)
class RunFlags:
    """Train a player for a game by self-play, from wins and losses. The defaults shown are those for checkers."""

    game: Annotated[tyro.conf.Positional[str | None], cli.optional("GAME", cli.GAME_HELP, DEFAULT_GAME)] = None
    out: Annotated[Path | None, cli.optional("DIR", "The run's folder.", "checkpoints/GAME-METHOD")] = None
    resume: Annotated[bool, tyro.conf.arg(help="Continue the run in --out, or else the most recent run.")] = False
    preset: Annotated[str | None, cli.optional("NAME", _PRESET_HELP, "none")] = None
    config: Annotated[Path | None, cli.optional("FILE", "Settings in TOML; flags override them.", "none")] = None
    minutes: Annotated[float | None, cli.optional("X", "A time limit, checked between generations.", "none")] = None
    workers: cli.WorkerCount = None
    device: Annotated[str, cli.flag("NAME", "The torch device for gradient steps, such as cuda.")] = "cpu"
    cluster: cli.ClusterAddress = None
    json: cli.Json = False


def _with_settings() -> type[RunFlags]:
    """Make a flag of each setting of every method and every model. A flag stays None unless it is given."""
    added = []
    for owners in (LEARNERS, MODELS):
        by_name: dict[str, dict[str, Field[Any]]] = {}
        for owner, entry in owners.items():
            for name, setting in entry.settings_class.flags().items():
                by_name.setdefault(name, {})[owner] = setting
        by_name.pop("game", None)  # it is the positional argument
        added += [(name, _flag(by_owner, len(owners)), field(default=None)) for name, by_owner in by_name.items()]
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
    choices = LEARNERS if first.name == "method" else first.metadata["choices"]
    meaning = listed(lambda setting: setting.metadata["meaning"], " ", name_all=len(by_owner) < owner_count)
    meaning += f" One of: {', '.join(choices)}." if choices else ""
    default = listed(lambda setting: str(setting.default) or "none", "; ")
    for method, learner in LEARNERS.items():
        if first.name in learner.settings_class.model_defaults:
            default += f"; {method}: {learner.settings_class.model_defaults[first.name]}"
    metavar = {int: "N", float: "X"}.get(type(first.default), "NAME" if choices else "FILE")
    return Annotated[type(first.default) | None, cli.optional(metavar, meaning, default)]


def train(flags: RunFlags) -> int:
    """Run the training, print its summary, and return the exit status."""
    from selfplay.training.run import run_training

    arguments = {name: value for name, value in asdict(flags).items() if name != "json"}
    result = run_training(**arguments, progress=True)
    if flags.json:
        cli.print_json(result.report())
    else:
        print(_summary(result, flags.game if is_python_file(flags.game or "") else None))
    return cli.INTERRUPTED if result.interrupted else 0


def _summary(result: "TrainingResult", game_file: str | None) -> str:
    """Return the text that ends a run: its results, and the commands to try next."""
    from selfplay.players.checkpoints import load_model
    from selfplay.reporting.tables import table_text
    from selfplay.training.run_folder import RunFolder

    minutes, seconds = divmod(round(result.seconds), 60)
    lines = [
        f"{'Stopped and saved' if result.interrupted else 'Finished'} at generation {result.generations}: "
        f"{result.games:,} games in {minutes} min {seconds} s.",
        f"The champion is {result.best}",
    ]
    for name, match in result.yardsticks.items():
        interval = f"{match.score_low:.2f} to {match.score_high:.2f}"
        lines.append(f"  against {name + ':':10} {match.score:.2f} ({interval}) in {match.games} games")
    lines += [
        f"  {name.replace('_', ' ')}: {value:,.{0 if isinstance(value, int) else 3}f}"
        for name, value in result.findings.items()
    ]
    if rows := [
        (name, f"{value:+.3f}", meaning)
        for name, (value, meaning) in load_model(result.best).named_weights().items()
        if value
    ]:
        lines += ["", table_text(("term", "in men", "counts"), rows, text_columns=(0, 2)), _HOW_TO_READ]
    folder, first = cli.shell_word(result.folder), cli.shell_word(RunFolder(result.folder).generation(0))
    more = "" if result.interrupted else f" --generations {max(2 * result.generations, 1)}"
    source = cli.shell_word(Path(game_file)) if game_file else ""
    program, game = cli.own_program("selfplay"), source and f" --game {source}"
    return "\n".join(
        [
            *lines,
            "",
            f"See the curves:      {cli.own_program('tensorboard')} --logdir {cli.shell_word(result.folder.parent)}",
            f"Play it:             {program} play {folder}{game}",
            f"Test the champion:   {program} arena {folder} heuristic{game}",
            f"Meet its ancestor:   {program} arena {folder} {first}{game}",
            f"Train on:            {program} train {source}{source and ' '}--resume --out {folder}{more}",
        ]
    )


def main(args: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, or with the command line's, and return the exit status."""
    return cli.run_command("train", _with_settings(), train, args)


if __name__ == "__main__":
    sys.exit(main())
