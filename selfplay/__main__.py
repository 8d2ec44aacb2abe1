"""This is the `selfplay` program. `selfplay NAME ...` does the same as `python -m selfplay.NAME ...`."""

import importlib
import sys

from search.errors import unknown
from search.support.standard_error import say

COMMANDS = {
    "train": "teach a network a game by self-play",
    "tune": "improve a player's numeric options from the results of its games",
    "study": "compare ways of training over several seeds, on an equal budget",
    "arena": "play a match or a tournament, and rate the players",
    "play": "play against a player, in the browser or the terminal",
    "analyze": "score the moves of a position, or find the mistakes in recorded games",
    "engine": "run a player as a Hub or UCI engine for other programs",
    "book": "build an opening book, by search or from game records",
    "export": "write a network as ONNX, or as integers, for other programs",
    "dataset": "save self-play positions with their training targets",
    "replay": "check the moves in a file of game records",
    "solve": "find the exact value of a position",
    "verify": "check a player against perfect play",
    "bench": "measure the speed of the search on this machine",
    "tree": "draw how minimax, alpha-beta or SSS* searches a small tree",
    "matrix": "solve a matrix game, in which both players move simultaneously",
}


def main() -> int:
    """Run the command that the first argument names, and return its exit status."""
    name, *args = sys.argv[1:] or ["--help"]
    if name in ("-h", "--help"):
        print("usage: selfplay COMMAND [--help] ...\n")
        print("\n".join(f"  {command:8} {purpose}" for command, purpose in COMMANDS.items()))
        return 0
    if name not in COMMANDS:
        say(f"error: {unknown('command', name, COMMANDS)}")
        return 2
    return importlib.import_module(f"selfplay.{name}").main(args)


if __name__ == "__main__":
    sys.exit(main())
