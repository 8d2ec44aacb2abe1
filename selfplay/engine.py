"""The `selfplay engine` command runs a player as an engine on standard input and output."""

import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

import tyro

from search.errors import check_range
from selfplay import cli
from selfplay.matches.limits import MAX_SEED


@dataclass(frozen=True)
class Flags:
    """Run a player as an engine for another program: with the Hub protocol in checkers, and UCI in chess.

    The player searches with its own limits unless the other program sends some.
    """

    player: Annotated[tyro.conf.Positional[str], cli.flag("PLAYER", cli.PLAYER_HELP)] = "pretrained"
    game: cli.GameName = None
    depth: cli.Depth = None
    nodes: cli.Nodes = None
    ms: cli.Milliseconds = None
    seed: Annotated[int, cli.flag("N", "Seed for choosing among equally good moves.")] = 0


def engine(flags: Flags) -> None:
    """Load the player, and answer protocol commands until `quit` or the end of the input."""
    from selfplay.engine_servers.registry import SERVERS
    from selfplay.players.registry import load_player
    from selfplay.protocols.process import MAX_LINE
    from selfplay.protocols.registry import protocol_of

    check_range("seed", flags.seed, 0, MAX_SEED)
    with closing(
        load_player(flags.player, flags.game, depth=flags.depth, nodes=flags.nodes, ms=flags.ms, seed=flags.seed)
    ) as player:
        server = SERVERS[protocol_of(player.game)]
        lines = (line.decode("utf-8-sig", "replace") for line in iter(lambda: sys.stdin.buffer.readline(MAX_LINE), b""))
        server(player, lambda line: print(line, flush=True), flags.seed).serve(lines)


def main(args: Sequence[str] | None = None) -> int:
    return cli.run_command("engine", Flags, engine, args)


if __name__ == "__main__":
    sys.exit(main())
