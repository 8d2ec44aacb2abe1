"""Time every command and public function on a small input and on one ten times as large, beside a peer if there is one.

Times are the processor's, with one worker. A ratio is our speed over the peer's. The commands need GNU time, and a
cache that an earlier call has filled.
"""

import argparse
import io
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import chess
import chess.pgn
import pyspiel

import selfplay

SIZES = (1, 10)
RNG = random.Random(0)  # no game is played twice, or the caches would flatter us
Job = Callable[[int], int | object]  # takes a size; if it returns a count, that is the work that it did

SPIEL_GAMES = {"othello": "othello", "checkers": "checkers", "backgammon": "backgammon", "connect4": "connect_four"}
SPIEL_GAMES |= {"go-9": "go(board_size=9)", "hex-11": "hex(board_size=11)"}
STUDY = """game = "connect4"\ngames = {}\nseeds = [0]\nopponents = ["random"]\n[arms.td]\nmethod = "td"\n"""


def random_games(name: str, size: int) -> int:
    game, rng, plies = selfplay.load_game(name), RNG, 0
    while plies < 10_000 * size:
        position = game.start()
        while position.outcome is None:
            position, plies = position.play(rng.choice(position.moves())), plies + 1
    return plies


def spiel_games(name: str, size: int) -> int:
    game, rng, plies = pyspiel.load_game(name), RNG, 0
    while plies < 10_000 * size:
        state = game.new_initial_state()
        while not state.is_terminal():
            state.apply_action(rng.choice(state.legal_actions()))
            plies += 1
    return plies


def peer_chess_games(size: int) -> int:
    rng, plies = RNG, 0
    while plies < 5_000 * size:
        board = chess.Board()
        while board.outcome() is None:
            board.push(rng.choice(list(board.legal_moves)))
            plies += 1
    return plies


@cache
def records(game: str, size: int) -> Path:
    path = Path(f"{game}-{size}.{'pgn' if game == 'chess' else 'pdn'}")
    player = "material@depth=1,noise=0.1"
    selfplay.play_match(player, player, game=game, games=40 * size, record=path, seed=size)
    return path


@cache
def plain_pgn(size: int) -> Path:
    """Return those games of chess without the comment after each move."""
    bare = (replace(each, comments={}) for each in selfplay.read_records(records("chess", size)))
    (path := Path(f"plain-{size}.pgn")).write_text("".join(map(selfplay.record_text, bare)))
    return path


def read(file: Callable[[int], Path], size: int) -> list[selfplay.Record]:
    return list(selfplay.read_records(file(size)))


def peer_read(file: Callable[[int], Path], size: int) -> list[chess.pgn.Game]:
    return list(iter(partial(chess.pgn.read_game, io.StringIO(file(size).read_text())), None))


@cache
def positions(game: str, size: int) -> list[selfplay.Position]:
    found = (each for record in selfplay.read_records(records(game, size)) for each in record.positions())
    return [each for each in found if each.outcome is None][: 1_000 * size]


@cache
def fens(size: int) -> list[str]:
    return list(map(str, positions("chess", size)))


def functions() -> dict[str, tuple[Job, ...]]:
    """Return our job and any peer's, by name. The functions behind the commands are timed as those."""
    game, player = selfplay.load_game("chess"), selfplay.load_player("pretrained@depth=1")
    model, annotated = selfplay.load_model("pretrained"), partial(records, "chess")
    chess_records, peer_records = cache(partial(read, annotated)), cache(partial(peer_read, annotated))
    jobs: dict[str, tuple[Job, ...]] = {
        f"moves, play: {name}": (partial(random_games, name), partial(spiel_games, theirs))
        for name, theirs in SPIEL_GAMES.items()
    }
    return jobs | {
        "moves, play: chess": (partial(random_games, "chess"), peer_chess_games),
        "read_records": (partial(read, plain_pgn), partial(peer_read, plain_pgn)),
        "read_records, with comments": (partial(read, annotated), partial(peer_read, annotated)),
        "record_text": (
            lambda n: [*map(selfplay.record_text, chess_records(n))],
            lambda n: [*map(str, peer_records(n))],
        ),
        "parse": (lambda n: [*map(game.parse, fens(n))], lambda n: [*map(chess.Board, fens(n))]),
        "think": (lambda n: [*map(player.think, positions("checkers", n))],),
        "rank_moves": (lambda n: [selfplay.rank_moves(player, each) for each in positions("checkers", n)[::10]],),
        "model.inputs": (lambda n: model.inputs(positions("checkers", n)),),
        "load_player": (lambda n: [selfplay.load_player("pretrained") for _ in range(10 * n)],),
        "load_model": (lambda n: [selfplay.load_model("pretrained") for _ in range(10 * n)],),
        "save_model": (lambda n: [selfplay.save_model(model, "a.safetensors", overwrite=True) for _ in range(10 * n)],),
        "find_faults": (lambda n: selfplay.find_faults(selfplay.load_game("othello"), games=5 * n),),
    }


def commands(size: int) -> list[str]:
    rng, games, one = random.Random(size), records("checkers", size), "--workers 1"
    Path(f"study-{size}.toml").write_text(STUDY.format(1_000 * size))
    rows = ([rng.randrange(100) for _ in range(2 + size // 3)] for _ in range(2 + size // 3))
    Path(f"sheet-{size}.csv").write_text("\n".join(",".join(map(str, row)) for row in rows))
    leaves = [[rng.randrange(100) for _ in range(5)] for _ in range(3 * size)]
    return [
        f"analyze pretrained@depth={2 if size == 1 else 10}",
        f"analyze pretrained@depth=2 --file {games} {one}",
        f"train connect4 --games {2_000 * size} {one}",
        f"study study-{size}.toml {one}",
        f"tune heuristic --games {400 * size} --depth 2 {one}",
        f"arena pretrained heuristic --games {100 * size} {one}",
        f"arena pretrained heuristic material --games {30 * size} {one}",
        f"verify pretrained --game tictactoe --depth 1 --positions {400 * size} {one}",
        f"solve {'tictactoe' if size == 1 else 'connect4-5x4'}",
        f"tree '{leaves}'",
        f"matrix sheet-{size}.csv",
        f"replay {games}",
        f"book --records {games} --out book.json --overwrite",
        f"dataset pretrained@depth=2 --games {1_000 * size} --out set.npz --overwrite {one}",
        f"export pretrained --game {'connect4' if size == 1 else 'chess'} --out net.npz --overwrite",
        f"engine pretrained --game {'connect4' if size == 1 else 'chess'}",
        f"play pretrained --terminal --game {'connect4' if size == 1 else 'chess'}",
        "examples --overwrite",
    ]


def seconds_per_unit(job: Job, size: int) -> tuple[float, float]:
    """Return the best time of three, and that for each unit of work."""
    times = []
    for _ in range(3):
        began, work = time.process_time(), job(size)
        times.append(time.process_time() - began)
    return min(times), min(times) / (work if isinstance(work, int) else 1)


def launch(*words: str) -> tuple[float, int]:
    """Return the seconds and the peak megabytes of a new Python process."""
    # `time` stands between, because a child of this process would inherit its peak.
    timed = ["/usr/bin/time", "-f", "%U %S %M", sys.executable, *words]
    done = subprocess.run(timed, input="quit\n", text=True, capture_output=True, check=False)
    if done.returncode:
        raise SystemExit(f"{shlex.join(words)}\n{done.stderr}")
    user, system, kilobytes = done.stderr.splitlines()[-1].split()
    return float(user) + float(system), int(kilobytes) // 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", default=[""], help="the beginnings of the names to time")
    only = tuple(parser.parse_args().only)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name, (ours, *peers) in functions().items():
            cells = []
            for size in SIZES if name.startswith(only) else ():
                seconds, own = seconds_per_unit(ours, size)
                ratios = "".join(f"ratio {seconds_per_unit(peer, size)[1] / own:.2f}" for peer in peers)
                cells.append(f"{seconds:8.3f} s {ratios:11}")
            if cells:
                print(f"{name:34}", *cells, flush=True)
        print(f"{'import torch':34}", "{:8.3f} s {:5} MB".format(*launch("-c", "import torch")))
        for lines in zip(*map(commands, SIZES), strict=True):
            if lines[0].startswith(only):
                costs = [launch("-m", "selfplay", *shlex.split(line)) for line in lines]
                print(f"{lines[0][:33]:34}", *("{:8.3f} s {:5} MB   ".format(*cost) for cost in costs), flush=True)


if __name__ == "__main__":
    main()
