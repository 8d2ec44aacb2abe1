"""The command `selfplay study`."""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from selfplay.interfaces import cli


@dataclass(frozen=True)
class Flags:
    """Compare ways of training over several seeds, on an equal budget. The same command resumes a stopped study."""

    file: Annotated[cli.Positional[Path], cli.flag("FILE", "The study, in TOML; see examples/thesis.toml.")]
    game: Annotated[str | None, cli.optional("NAME", cli.GAME_HELP, "the study's own")] = None
    out: Annotated[Path | None, cli.optional("DIR", "The study's folder.", "checkpoints/FILE-study")] = None
    dry_run: Annotated[bool, cli.switch("Check the file, list how the arms differ, and stop.")] = False
    overwrite: cli.Overwrite = False
    workers: cli.WorkerCount = None
    device: cli.Device = "cpu"
    cluster: cli.ClusterAddress = None
    json: cli.Json = False


@cli.command("study", Flags)
def main(flags: Flags) -> int:
    from selfplay.training.studies.result import CSV, FIGURE, TABLE, differences_text
    from selfplay.training.studies.run import planned, run_study

    options = cli.keywords(flags)
    if options.pop("dry_run"):
        differences = planned(flags.file, flags.game, flags.out)[0].differences()
        cli.print_result(flags, {"differences": differences}, differences_text(differences))
        return 0
    result = run_study(options.pop("file"), **options, progress=True)
    if flags.json:
        cli.print_json(result.report())
    elif result.interrupted:
        print("Stopped and saved. To continue, repeat the command.")
    else:
        print(f"{result.text()}\n\n{TABLE}, {CSV} and {FIGURE} are in {result.folder}")
    return cli.INTERRUPTED if result.interrupted else 0


if __name__ == "__main__":
    sys.exit(main())
