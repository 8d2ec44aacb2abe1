"""Match a Hex player against OpenSpiel's Monte Carlo tree search (MCTS), which plays random games to the end."""

import argparse

import pyspiel

import selfplay

ROLLOUTS = 1_000
EXPLORATION = 2.0  # the constant of UCT, as in OpenSpiel's own example
MEMORY_MB = 100


class Mcts(selfplay.Player):
    """This player is OpenSpiel's `MCTSBot`, with its solver of won and lost subtrees turned on."""

    def choose(self, position: selfplay.Position, seed: int) -> selfplay.Thought:
        seed %= 2**31
        rows = str(position).split()[0].split("/")
        game, cells = pyspiel.load_game("hex", {"board_size": len(rows)}), "".join(rows)
        stones = [[cell for cell, mark in enumerate(cells) if mark == side] for side in "XO"]
        state = game.new_initial_state()
        while any(stones):  # the order of the earlier moves does not matter in Hex
            state.apply_action(stones[state.current_player()].pop())
        rollout = pyspiel.RandomRolloutEvaluator(1, seed)
        bot = pyspiel.MCTSBot(game, rollout, EXPLORATION, ROLLOUTS, MEMORY_MB, True, seed, False)
        return selfplay.Thought(state.action_to_string(bot.step(state)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("player", help="a run or checkpoint of Hex, with its limits, as in RUN@depth=2")
    parser.add_argument("--games", type=int, default=400)
    flags = parser.parse_args()
    player = selfplay.load_player(flags.player)
    match = selfplay.play_match(player, Mcts("mcts", player.game), games=flags.games, workers=1)
    print(f"{match.score:.3f} ({match.score_low:.3f}-{match.score_high:.3f}) in {match.games} games")


if __name__ == "__main__":
    main()
