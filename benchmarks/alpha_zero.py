"""Train OpenSpiel's AlphaZero and selfplay on the same cores, and match them at equal thinking time.

It needs `pip install jax flax chex optax orbax-checkpoint`.
"""

import argparse
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pyspiel
from open_spiel.python.algorithms import mcts
from open_spiel.python.algorithms.alpha_zero import evaluator, utils

import selfplay

# Its default network is four to twelve times as slow on a CPU, and its evaluators would only take time from its actors.
FLAGS = {"nn_api": "nnx", "nn_model": "mlp", "nn_width": 128, "evaluators": 0, "checkpoint_freq": 1, "max_steps": 0}


def train_alpha_zero(name: str, folder: Path, minutes: float) -> None:
    flags = {**FLAGS, "game": name, "path": folder, "actors": len(os.sched_getaffinity(0))}
    command = [sys.executable, "-m", "open_spiel.python.examples.alpha_zero", *(f"--{k}={v}" for k, v in flags.items())]
    with subprocess.Popen(command, stdout=sys.stderr, start_new_session=True) as process:
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(60 * minutes)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


class AlphaZero(selfplay.Player):
    """The latest network in a folder, with the search that AlphaZero evaluates it by."""

    def __init__(self, game: str, folder: Path) -> None:
        super().__init__("AlphaZero", game)
        config = json.loads((folder / "config.json").read_text())
        self.progress = json.loads((folder / "learner.jsonl").read_text().splitlines()[-1])
        self._rules, self.seconds = pyspiel.load_game(config["game"]), list[float]()
        keys = ("nn_model", "observation_shape", "output_size", "nn_width", "nn_depth", "weight_decay", "learning_rate")
        model = utils.api_selector(config["nn_api_version"]).Model.build_model(*map(config.get, keys), str(folder))
        model.load_checkpoint(self.progress["step"])
        self._bot = mcts.MCTSBot(
            self._rules,
            config["uct_c"],
            config["max_simulations"],
            evaluator.AlphaZeroEvaluator(self._rules, model),
            child_selection_fn=mcts.SearchNode.puct_value,
            dont_return_chance_node=True,
        )

    def choose(self, position: selfplay.Position, seed: int) -> selfplay.Thought:
        first = int(self.game.name == "connect4")  # which numbers its columns from 1, and writes no spaces
        state = self._rules.new_initial_state()
        for move in str(position) if first else str(position).split():
            state.apply_action(int(move) - first)
        began, action = time.perf_counter(), self._bot.step(state)
        self.seconds.append(time.perf_counter() - began)
        return selfplay.Thought(str(action + first))

    def milliseconds_per_move(self) -> float:
        """Time its moves against random ones, after a first game in which JAX compiles."""
        rng = random.Random(0)
        for number in range(5):
            position = self.game.start()
            while position.outcome is None:
                position = position.play(self.think(position).move if position.side else rng.choice(position.moves()))
            self.seconds = self.seconds if number else []
        return 1000 * statistics.mean(self.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", help="connect4, or a game such as openspiel:pentago")
    parser.add_argument("--minutes", type=float, default=10, help="AlphaZero's training time")
    parser.add_argument("--ours", type=float, nargs="+", default=[0.75, 10], help="selfplay's training times")
    parser.add_argument("--games", type=int, default=60)
    parser.add_argument("--out", type=Path, help="a folder that keeps AlphaZero's network for another call")
    flags = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder := (flags.out or Path(scratch, "peer")).absolute()).exists():
            name = "connect_four" if flags.game == "connect4" else flags.game.removeprefix("openspiel:")
            train_alpha_zero(name, folder, flags.minutes)
        peer = AlphaZero(flags.game, folder)
        print(f"AlphaZero: {peer.progress['total_trajectories']:,} games, {peer.progress['step']} rounds of learning")
        ms = peer.milliseconds_per_move()
        for minutes in flags.ours:
            run = selfplay.run_training(flags.game, minutes=minutes, out=Path(scratch, str(minutes)))
            ours, peer.seconds = selfplay.load_player(f"{run.best}@ms={ms:.1f}", flags.game), []
            match = selfplay.play_match(ours, peer, games=flags.games, workers=1)
            print(
                f"selfplay after {minutes:g} min: {match.score:.3f} ({match.score_low:.3f}-{match.score_high:.3f}) in "
                f"{match.games} games, at {ms:.0f} ms a move against {1000 * statistics.mean(peer.seconds):.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
