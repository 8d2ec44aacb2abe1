"""Any player's view of one position."""

import math
from collections.abc import Iterator
from dataclasses import replace

from search.engine.analysis import Analysis
from search.engine.searcher import Thought
from search.errors import SelfplayError
from search.evaluator import MAX_EVALUATION, finished_score
from search.position import Position
from selfplay.players.player import PerfectPlayer, Player, SearchPlayer


def deepening(player: Player, position: Position) -> Iterator[Thought]:
    """The player's choice after each depth; or just once, if it is no search of ours."""
    _check(player, position)
    if not isinstance(player, SearchPlayer):
        yield player.think(position, 0)
        return
    depth = 0
    for thought in Analysis(player.searcher, position).deepening():
        if thought.depth > depth:
            yield thought
        depth = thought.depth


def rank_moves(player: Player, position: Position) -> list[Thought]:
    """Every legal move with its own score and line, the best first."""
    _check(player, position)
    if isinstance(player, SearchPlayer):
        return Analysis(player.searcher, position).ranking()
    return sorted((_after(move, player, position) for move in position.moves()), key=lambda thought: -thought.score)


def expected_points(score: float) -> float:
    """From 0 for a sure loss to 1 for a sure win. For a trained network this is what its score means."""
    return (math.tanh(score) + 1) / 2


def _after(move: str, player: Player, position: Position) -> Thought:
    following = position.play(move)
    if following.outcome is None:
        reply = player.think(following, 0)
    elif isinstance(player, PerfectPlayer) and player.game.has_margin:
        reply = Thought("", player.game.margin(following.state))
    else:
        reply = Thought("", finished_score(following.payoff or 0, 0))
    score = (reply.score if following.side == position.side else -reply.score) or 0.0  # never -0.0
    if abs(score) > MAX_EVALUATION:  # a forced result, which is one ply further off from here
        score -= math.copysign(1, score)
    return replace(reply, move=move, score=score, line=[move, *reply.line])


def _check(player: Player, position: Position) -> None:
    player.check_plays(position.game)
    if position.outcome is not None:
        raise SelfplayError(f"there is nothing to analyse: the game is over in {position}")
