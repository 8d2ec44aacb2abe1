"""The command `selfplay engine`."""

import itertools
import sys
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass
from typing import IO, Annotated

import selfplay
from search.errors import SelfplayError, check_range
from search.support.threads import result_of
from selfplay.interfaces import cli
from selfplay.interfaces.engine_servers.uci_options import greeting
from selfplay.matches import MAX_SEED
from selfplay.players.protocols.process import MAX_LINE


@dataclass(frozen=True)
class Flags:
    """Run a player as an engine for another program: by Hub in draughts, UCI in chess, and GTP in any other game.

    The player searches with its own limits unless the other program sends some.
    """

    player: cli.Player = "pretrained"
    game: cli.GameName = None
    depth: cli.Depth = None
    nodes: cli.Nodes = None
    ms: cli.Milliseconds = None
    seed: Annotated[int, cli.flag("N", "Seed for choosing among equally good moves.")] = 0


@cli.command("engine", Flags)
def main(flags: Flags) -> None:
    check_range("seed", flags.seed, 0, MAX_SEED)
    first_line = _greet_while_loading() if flags.game in (None, "chess") else None

    from selfplay.interfaces.engine_servers.registry import server_for
    from selfplay.players.outside_engine import protocol_of

    options = cli.keywords(flags)
    with closing(selfplay.load_player(options.pop("player"), **options)) as player:
        protocol = protocol_of(player.game)
        lines: Iterable[str] = iter(lambda: _read_line(sys.stdin.buffer), "")
        if first_line is not None:
            if (line := result_of(first_line)).strip() != "uci":
                lines = itertools.chain([line], lines)
            elif protocol != "UCI":
                raise SelfplayError(f"UCI is for chess, and {player.name} plays {player.game.name}: add --game chess")
        server_for(protocol)(player, lambda line: print(line, flush=True), flags.seed).serve(lines)


def _greet_while_loading() -> Future[str]:
    """Read the first command on another thread, and answer it at once if it is `uci`.

    A chess program waits only a few seconds for that answer, and a first launch compiles for longer.
    """
    first_line = Future[str]()
    # Python cannot exit while a thread waits on a buffered stream, so this reads the raw one.
    stream = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)

    def read() -> None:
        line = ""
        try:
            if (line := _read_line(stream)).strip() == "uci":
                print(greeting(), flush=True)
        finally:
            first_line.set_result(line)

    threading.Thread(target=read, daemon=True).start()
    return first_line


def _read_line(stream: IO[bytes]) -> str:
    return stream.readline(MAX_LINE).decode("utf-8-sig", "replace")


if __name__ == "__main__":
    sys.exit(main())
