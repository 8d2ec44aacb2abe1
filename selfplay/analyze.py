"""The command `selfplay analyze`."""

import sys
import textwrap
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

import selfplay
from search.engine.limits import ANALYSIS_LIMITS, DEFAULT_CHANCE_DEPTH, REVIEW_LIMITS, Limits
from search.engine.thought import Thought
from search.errors import SelfplayError
from search.games import DEFAULT_GAME
from search.support.figures import check_figure_path
from search.support.files import user_path
from search.support.threads import open_workers
from selfplay.interfaces import cli

_DEFAULT_DEPTH = f"{ANALYSIS_LIMITS}; for a file, {REVIEW_LIMITS}; with dice, depth {DEFAULT_CHANCE_DEPTH}"


@dataclass(frozen=True)
class Flags:
    """Show how a player scores each move in a position, or review recorded games and mark their mistakes."""

    player: cli.Player = "pretrained"
    position: cli.PositionText = None
    file: Annotated[Path | None, cli.optional("FILE", "Review these games instead of a position.")] = None
    number: Annotated[int | None, cli.optional("N", "Review only the Nth game of the file.", "all")] = None
    record: Annotated[Path | None, cli.optional("FILE", "Write the annotated games here.", "./NAME-annotated.EXT")] = (
        None
    )
    figure: Annotated[
        Path | None, cli.optional("FILE", "Plot each game's evaluation here.", "the --record, as .png")
    ] = None
    overwrite: cli.Overwrite = False
    game: cli.GameName = None
    depth: Annotated[
        int | None, cli.optional("N", "Search depth in plies, before quiescence search.", _DEFAULT_DEPTH)
    ] = None
    nodes: cli.Nodes = None
    ms: cli.Milliseconds = None
    workers: cli.WorkerCount = None
    json: cli.Json = False


@cli.command("analyze", Flags)
def main(flags: Flags) -> None:
    from search.engine.searches import search_for
    from selfplay.players.registry import game_of, opened_player
    from selfplay.records.reader import game_in

    if flags.file is not None and flags.position is not None:
        raise SelfplayError("give --position or --file, not both")
    if flags.file is None and (flags.number is not None or flags.record or flags.figure):
        raise SelfplayError("--number, --record and --figure are for games: name their --file")
    limits = Limits(flags.depth, flags.nodes, flags.ms)
    named = flags.game or (game_in(flags.file, may_guess=False) if flags.file else None)
    game = game_of([flags.player], named)
    if flags.file and not named and game.name == DEFAULT_GAME:  # The file's squares may show another variant.
        game = game_in(flags.file) or game
    usual = search_for(game).review_limits if flags.file else search_for(game).analysis_limits
    with opened_player(flags.player, game, limits.or_else(usual)) as player:
        report = _analyze_position(player, flags) if flags.file is None else _review_file(player, flags.file, flags)
    if flags.json:
        cli.print_json({"game": game.name, "player": player.name, **report})


def _analyze_position(player: "selfplay.Player", flags: Flags) -> dict[str, Any]:
    """Print the best line at each depth and then every move's score. Return the same data for `--json`."""
    from search.evaluator import write_score
    from selfplay.analysis.position import deepening, rank_moves

    def show(first: object, thought: Thought, nodes: str = "") -> None:
        if not flags.json:
            print(f"{first:>5}  {write_score(thought.score):>10}  {nodes}{' '.join(thought.line)}", flush=True)

    game, depths = player.game, list[Thought]()
    position = game.start() if flags.position is None else game.parse(flags.position)
    if position.outcome is None and not flags.json:
        print(textwrap.indent(position.board_text(), "    "))
        print(f"\n{game.sides[position.side]} to {'roll' if position.chances() else 'move'}; scores are for that side.")
    for thought in deepening(player, position):
        if not depths and not flags.json:
            print("\ndepth       score        nodes  line")
        depths.append(thought)
        show(thought.depth, thought, f"{thought.nodes:>11,}  ")
    ranking = rank_moves(player, position)
    if not flags.json:
        print(f"\n rank       score  line{f' at depth {ranking[0].depth}' if ranking[0].depth else ''}")
    for rank, thought in enumerate(ranking, start=1):
        show(rank, thought)
    moves = [{name: value for name, value in asdict(each).items() if name != "nodes"} for each in ranking]
    best = asdict(depths[-1] if depths else ranking[0])
    return {"position": str(position), **best, "depths": list(map(asdict, depths)), "moves": moves}


def _review_file(player: "selfplay.Player", file: Path, flags: Flags) -> dict[str, Any]:
    """Review the file's games, write the annotated copy and the figure, and return the data for `--json`."""
    from selfplay.analysis.review import MAX_DRAWN_GAMES, Review, draw_reviews, review_game
    from selfplay.records.reader import Problem, check_file
    from selfplay.records.writer import record_file

    copy = user_path(flags.record or f"{file.stem}-annotated{file.suffix or player.game.record_suffix}")
    if copy.is_dir():
        raise SelfplayError(f"cannot write {copy}: it is a folder")
    figure = user_path(flags.figure or copy.with_suffix(".png"))
    cli.check_distinct(file=file, record=copy, figure=figure)
    check_figure_path(figure, flags.overwrite)
    drawn: list[Review] = []
    reviews, problems = [], []
    with record_file(copy, flags.overwrite, file) as write_record, open_workers(flags.workers) as workers:
        assert write_record is not None
        for number, entry in enumerate(check_file(file, player.game), start=1):
            if flags.number not in (None, number):
                continue
            if isinstance(entry, Problem):
                problems.append(entry)
                cli.say(f"Skipped {entry}")
                continue
            review = review_game(player, number, entry.record, workers)
            write_record(review.annotated(player.name))
            if len(drawn) < MAX_DRAWN_GAMES:
                drawn.append(review)
            mistakes = [move for move in review.moves if move.mark]
            if flags.json:
                scores = [move.score for move in review.moves]
                reviews.append({"number": number, "scores": scores, "mistakes": list(map(asdict, mistakes))})
            else:
                print(f"{review.title}; {cli.counted(len(mistakes), 'move')} marked")
                for move in mistakes:
                    print(f"  ply {move.ply:3}  {player.game.sides[move.side]} played {move.move}{move.mark} {move}")
            if number == flags.number:
                break
    if not drawn:
        raise SelfplayError(f"{file} has no valid game{'' if flags.number is None else f' number {flags.number}'}")
    draw_reviews(drawn, figure)
    cli.say(f"Wrote {copy} and {figure}")
    return {"reviews": reviews, "problems": list(map(asdict, problems)), "record": str(copy), "figure": str(figure)}


if __name__ == "__main__":
    sys.exit(main())
