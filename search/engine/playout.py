"""Whole games between searches, played without returning to Python between moves."""

import math
from collections.abc import Sequence

import numpy as np

from search.bits import mix, shift_down
from search.compiler import compiled, entry_point
from search.engine.nodes import repetitions
from search.engine.ordering import NO_CHILD
from search.engine.root import choose_move, clear, root_child, search_node, set_history
from search.engine.search_state import SearchState
from search.engine.searcher import Searcher
from search.engine.searches import search_for
from search.engine.structs import MAX_PLY_NODES, PLY, UNLIMITED
from search.engine.trajectories import Trajectories, joined_plies
from search.evaluator import SEARCHER
from search.game import Game
from search.pointers import Struct, Words, advance, pointer, read_shared, word_struct, words_at
from search.rules import (
    CHANCE,
    COUNT_MASK,
    FLAGS,
    MOVE,
    REPETITIONS_TO_DRAW,
    STATE,
    copy_words,
    counts_after,
    draw_outcome,
    expand,
    is_out_of_plies,
    is_over,
    key_of,
    mover_after,
    payoff_of,
    status_of,
)
from search.support.threads import check_not_stopped

# How far one game has come. All zeros is its start, and the payoff is for the player who moved first.
PROGRESS = word_struct("ply", "mover", "counts", "rolls", "is_over", "payoff")

_WORDS_PER_CALL = 1 << 17  # of states; a larger buffer would spend its time on page faults


class Lineup:
    """Plays games among a list of searchers. Any number of threads may use one lineup at once."""

    def __init__(self, game: Game, searchers: Sequence[Searcher]) -> None:
        self._game, self._rules = game, game.rules  # build the cached struct now, so that threads cannot race to do so
        self._searchers = tuple(searchers)  # keep them alive, because the options hold addresses of their weights
        self._all_options = np.concatenate([searcher.options(game) for searcher in searchers])

    def play(
        self, seats: np.ndarray, openings: np.ndarray, seeds: np.ndarray, max_plies: int | None, stop: np.ndarray
    ) -> Trajectories:
        """Play a batch of games in compiled code, and return their trajectories.

        Game g starts from the state `openings[g]` with the seed `seeds[g]`. `seats[g]` holds the indices of its two
        searchers, of which the first moves first. A game is drawn after `max_plies` plies, or the game's own limit if
        that is None. `stop` is the stop flag of the worker that makes this call.
        """
        game, parts, done, max_plies = self._game, [], 0, max_plies or self._game.max_plies
        search_state = seated(game, self._all_options[np.unique(seats)], max_plies, stop)
        room, never_missing = max_plies + _WORDS_PER_CALL // game.state_words + 1, np.zeros(1, np.int64)
        states, plies = np.empty((room, game.state_words), np.int64), np.empty(room, PLY)
        while done < len(seats):
            progress = np.zeros(len(seats) - done, PROGRESS)
            games = (seats[done:], openings[done:], seeds[done:], progress)
            count = _play_in_turn(search_state.searches, self._all_options, *games, states, plies, never_missing)
            check_not_stopped()
            search_state.check()
            used = progress["ply"].sum()
            parts.append(finished(game, progress[:count], states[:used].copy(), joined_plies(plies[:used])))
            done += count
        return Trajectories.join(parts)


def seated(game: Game, all_options: np.ndarray, max_plies: int, stop: np.ndarray) -> SearchState:
    """Return a search state for the two players of `play_on`, who may have any of these options."""
    search_state = SearchState(game, all_options, 2)
    search_state.watch(stop)
    search_state.searches["rules"]["max_plies"] = max_plies
    return search_state


def finished(game: Game, progress: np.ndarray, states: np.ndarray, plies: np.ndarray) -> Trajectories:
    """Return the games that `play_on` has finished, given their states and plies one game after another."""
    plies["expected_payoff"] = search_for(game).expected_payoffs(np.ascontiguousarray(plies["score"]), game)
    return Trajectories(progress["payoff"].copy(), progress["ply"].copy(), states, plies)


@entry_point
def move_seed(game_seed: int, ply: int) -> int:
    """Derive the seed for one move's search from the game's seed and the ply."""
    return shift_down(mix(mix(game_seed, 0), ply), 1)  # a seed is never negative


@entry_point
def dice_seed(game_seed: int, rolls: int) -> int:
    """Derive the seed for a game's next chance outcome, after `rolls` earlier ones. The players cannot affect it."""
    return shift_down(mix(mix(game_seed, 1), rolls), 1)


@entry_point
def _play_in_turn(
    searches: np.ndarray,
    all_options: np.ndarray,
    seats: np.ndarray,
    openings: np.ndarray,
    seeds: np.ndarray,
    progress: np.ndarray,
    states: np.ndarray,
    plies: np.ndarray,
    missing: np.ndarray,
) -> int:
    """Play games while `states` and `plies` have room for another, and return how many were played."""
    rules, used = searches[0].rules, 0
    for game in range(len(seats)):
        if used + rules.max_plies >= len(states) or read_shared(words_at(searches[0].stop_at)):
            return game
        copy_words(pointer(openings[game]), pointer(states[used]), rules.state_words)
        play_on(searches, all_options, seats[game], seeds[game], progress[game], states[used:], plies[used:], missing)
        used += progress[game].ply
    return len(seats)


@entry_point
def play_on(
    searches: np.ndarray,
    all_options: np.ndarray,
    players: np.ndarray,
    seed: int,
    now: Struct,
    states: np.ndarray,
    plies: np.ndarray,
    missing: np.ndarray,
) -> None:
    """Play one game on from its `PROGRESS`, `now`, and fill in its `states` and `plies`.

    `players` holds two indices into `all_options`. Play ends early if the stop flag is set, or if `missing[0]` grows,
    by which an evaluator says that it could not answer yet. A later call then searches that move again.
    """
    rules, missing_before = searches[0].rules, missing[0]
    for seat in range(2):
        searches[seat].options = all_options[players[seat]]
        clear(searches, seat)
        set_history(searches, seat, states[now.ply - (now.counts & COUNT_MASK) : now.ply])
    while not read_shared(words_at(searches[0].stop_at)):
        search, state = searches[now.mover], pointer(states[now.ply])

        # 1. End the game if the rules say so.
        status = status_of(rules, state)
        if is_over(status):
            now.payoff = payoff_of(rules, state, status) * (-1 if now.mover else 1)
        if is_over(status) or _is_drawn(search, state, now.counts) or now.ply == rules.max_plies:
            now.is_over = True
            return

        # 2. Have chance or the mover choose.
        searches[1 - now.mover].path[now.counts & COUNT_MASK] = key_of(rules, state)
        if status == CHANCE:
            _roll(search, state, dice_seed(seed, now.rolls))
        else:
            choose_move(searches, now.mover, states[now.ply], now.counts, move_seed(seed, now.ply))
        now.is_over = search.child == NO_CHILD  # only a faulty game has no move here, and it must not corrupt memory
        if now.is_over or missing[0] > missing_before:
            return

        # 3. Record the move, and make it.
        made, child = plies[now.ply], root_child(search, search.child)
        made.move, made.score, made.mover = child[MOVE], search.score, now.mover
        made.is_random, made.is_noisy, made.nodes = search.is_random, search.is_noisy, min(search.nodes, MAX_PLY_NODES)
        made.is_chance, made.is_averaged = status == CHANCE, status == CHANCE and search.options.averages_rolls
        copy_words(advance(child, STATE), advance(state, rules.state_words), rules.state_words)
        now.mover, now.counts = mover_after(now.mover, child[FLAGS]), counts_after(rules, state, child, now.counts)
        now.ply, now.rolls = now.ply + 1, now.rolls + made.is_chance


@compiled
def _is_drawn(search: Struct, state: Words, counts: int) -> bool:
    """Say whether the draw rules end the game. `search.path` holds its history."""
    reversible = counts & COUNT_MASK
    occurrences = repetitions(search, key_of(search.rules, state), reversible, reversible) + 1
    return is_out_of_plies(search.rules, state, counts) or occurrences >= REPETITIONS_TO_DRAW


@compiled
def _roll(search: Struct, state: Words, seed: int) -> None:
    """Score a chance position and draw its outcome, leaving both in `search` as `choose_move` does."""
    rules, options, children = search.rules, search.options, words_at(search.stack_at)
    search.next_check, search.stopped, search.is_random, search.is_noisy = UNLIMITED, False, False, False
    depth, search.nodes = options.depth * options.averages_rolls, 0
    search.score = search_node(search, state, children, depth, 0, SEARCHER, 0, -math.inf, math.inf)
    search.child = draw_outcome(rules, children, expand(rules, state, children), seed)
