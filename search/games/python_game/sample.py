"""Random games show what a `PythonGame` is like, and whether it keeps its side of the contract."""

import math
import random
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

from search.errors import SelfplayError, quoted
from search.games.python_game.referee import Line, Referee
from search.rules import CHANCE, QUIET

# A stored network's inputs follow from these games, so no release may change them.
GAMES, ENOUGH_PLIES = 200, 3_000


class Step(NamedTuple):
    """The features after a move, and the side that chose it. That is None for the start, and for chance."""

    features: Any
    side: int | None


@dataclass
class Sample:
    """What the games have shown."""

    steps: list[Step] = field(default_factory=list)
    most_moves: int = 1
    has_extra_turns: bool = False
    has_repeated: bool = False
    has_run_out: bool = False  # of plies
    movers: set[Any] = field(default_factory=set)


def play_sample(referee: Referee, games: int = GAMES, seed: int = 0) -> Sample:
    """Play random games, and raise `SelfplayError` at the first fault."""
    sample, rng = Sample(), random.Random(seed)
    for _ in range(games):
        if len(sample.steps) < ENOUGH_PLIES:
            with referee.explaining():
                line = referee.line()
            with referee.explaining(line):
                _play_out(referee, line, sample, rng)
    return sample


def _play_out(referee: Referee, line: Line, sample: Sample, rng: random.Random) -> None:
    rules, seen = referee.rules, set[bytes]()
    if line.status < QUIET:
        raise SelfplayError("the game is over at the start: result must return None while it goes on")
    sample.steps.append(Step(rules.features(line.state), None))
    while line.status >= QUIET:
        state, side, is_chance = line.state, line.side, line.status == CHANCE
        _check_state(referee, line, sample)
        codes, by_code = line.moves
        identity, place = rules.identity(state), int(rng.random() * len(codes))
        after = rules.play(state, by_code[codes[place]])
        if rules.identity(state) != identity:
            raise SelfplayError("play has changed its state, and must return a new one")
        if after is None:
            raise SelfplayError("play must return the new state")
        if not isinstance(result := rules.result(after), Real | None) or isinstance(result, bool) or result != result:
            raise SelfplayError(f"result must be None, 1, 0 or -1, but after a move it is {quoted(repr(result))}")
        if rules.identity(line.play(place).state) != rules.identity(after):
            raise SelfplayError("play gave two different states for one move: put any dice in chances")
        sample.steps.append(Step(rules.features(line.state), None if is_chance else side))
        sample.most_moves = max(sample.most_moves, len(codes))
        sample.has_extra_turns |= line.side == side
        sample.has_repeated |= identity in seen
        seen.add(identity)
    sample.has_run_out |= rules.result(line.state) is None


def _check_state(referee: Referee, line: Line, sample: Sample) -> None:
    rules, state = referee.rules, line.state
    try:
        hash(state)
    except TypeError:
        raise SelfplayError("a state must be hashable: use tuples and frozensets in place of lists and sets") from None
    sample.movers.add(rules.mover(state))
    if len(sample.movers) > 2:
        raise SelfplayError(f"mover must give one of two values, and gave {quoted(sample.movers)}")
    if line.status == CHANCE:
        if not isinstance(chances := rules.chances(state), Mapping):
            raise SelfplayError("chances must return a dict from each outcome to its probability, or None")
        if min(chances.values()) <= 0 or not math.isclose(sum(chances.values()), 1, abs_tol=1e-3):
            raise SelfplayError("the probabilities in chances must be positive, and add up to 1")
        return
    by_name = dict(zip(line.names, map(line.moves[1].__getitem__, line.moves[0]), strict=True))
    for move in rules.moves(state):
        if (twin := by_name.get(str(move))) is None or " at 0x" in str(move):
            raise SelfplayError(f"a move must always print alike, unlike {quoted(str(move))}: give it a __str__")
        if twin is not move and twin != move and len({rules.identity(rules.play(state, m)) for m in (move, twin)}) > 1:
            raise SelfplayError(f"two moves print alike, as {quoted(str(move))}")
