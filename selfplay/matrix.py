"""`selfplay matrix`: solve a game in which the players choose at once."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import tyro

from search.errors import SelfplayError
from search.files import user_path
from selfplay import cli
from selfplay.figures import check_figure_path


@dataclass(frozen=True)
class Flags:
    """Find the equilibria, safety values, dominated strategies and best bargains of a simultaneous game."""

    file: Annotated[tyro.conf.Positional[Path], cli.flag("FILE", "Gambit's .nfg, or CSV with cells like 3,4.")]
    profile: Annotated[
        str | None, cli.optional("P", "Also give the payoffs of a mixed profile: '1/3,2/3;1,0'", "none")
    ] = None
    figure: Annotated[Path | None, cli.optional("FILE", "Draw the payoff region, as .png, .svg or .pdf.", "none")] = (
        None
    )
    json: cli.Json = False


def matrix(flags: Flags) -> None:
    from search.matrix.files import read_game, read_number
    from selfplay.theory.region import draw_region
    from selfplay.theory.report import analyse, report_json, report_text

    cli.check_distinct(file=flags.file, figure=flags.figure)
    game, profile = read_game(user_path(flags.file)), None
    if flags.figure:
        check_figure_path(user_path(flags.figure))
        if len(game.players) != 2:
            raise SelfplayError(f"--figure draws the payoffs of two players, and this game has {len(game.players)}")
    if flags.profile is not None:
        profile = [list(map(read_number, mixture.replace(",", " ").split())) for mixture in flags.profile.split(";")]
    report = analyse(game, profile)
    if flags.figure:
        draw_region(game, report, user_path(flags.figure))
    if not flags.json:
        print(report_text(game, report))
        return
    if report["refused"]:
        cli.say(f"Only the pure equilibria are listed: {report['refused']}.")
    cli.print_json(report_json(report))


def main(args: Sequence[str] | None = None) -> int:
    return cli.run_command("matrix", Flags, matrix, args)


if __name__ == "__main__":
    sys.exit(main())
