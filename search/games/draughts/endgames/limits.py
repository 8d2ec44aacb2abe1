"""Applies the limits on plies to a solved slice and its mirror, and makes their entries.

A win is "converted" by the end of the game, or by a move into another slice that restarts the draw counts. After round
k, a position's "need" is the fewest idle plies that must be left for its winner to convert within k plies. A position
whose need never fits the limit is a draw. Each round reassesses only the predecessors of what the last round changed.

Where the long diagonal is counted, a position has a need for each value of that count.
"""

import itertools
from collections.abc import Mapping

import numpy as np

from search.compiler import compiled, entry_point
from search.game import Game
from search.games.draughts.board import KINGS, OTHER, OWN, STATE_WORDS, variant_at
from search.games.draughts.draws import counts_diagonal, ending_limit
from search.games.draughts.endgames.index import CONVERSION, DRAW, LOST_NOW, VALUE, Material, entry_at, index_of, place
from search.games.draughts.endgames.retrograde import CHUNK, is_win, mirror, predecessors, stays_in_slices
from search.pointers import Struct, Words, advance, bytes_at, pointer, scratch
from search.rules import COUNT_BITS, COUNT_MASK, STATE, child_at, counts_after, expand
from search.support.threads import check_not_stopped

NEVER = 255  # the need of a position that cannot be converted in time
_NOT_DUE = np.iinfo(np.int16).max


def apply(
    game: Game, solved: Mapping[Material, np.ndarray], overruns: bool, directory: np.ndarray
) -> dict[Material, np.ndarray]:
    """Return the entries of the slices that `retrograde.solve` has just returned, with `overruns`."""
    limit, diagonal_counts = _limits_of(game.rules, next(iter(solved)))
    entries = {each: rows[:, : CONVERSION + 1].copy() for each, rows in solved.items()}
    if limit or overruns:
        _find_conversions(game, entries, limit, diagonal_counts, directory)
    for rows in entries.values():
        rows[rows[:, VALUE] == DRAW] = 0
    return {each: np.ascontiguousarray(rows[:, : CONVERSION + bool(limit)]) for each, rows in entries.items()}


def _find_conversions(
    game: Game, entries: Mapping[Material, np.ndarray], limit: int, diagonal_counts: int, directory: np.ndarray
) -> None:
    """Write each win's `CONVERSION`, and make it a draw if it has none."""
    buffer, needs, due = game.room_for_children().ravel(), {}, {}
    for each, rows in entries.items():
        rows[:, CONVERSION], needs[each] = 0, np.full((len(rows), diagonal_counts), NEVER, np.uint8)
        needs[each][rows[:, VALUE] == LOST_NOW] = 0
        due[each] = np.where(rows[:, VALUE] > LOST_NOW, np.int16(1), np.int16(_NOT_DUE))  # the round to reassess it in
    for plies in range(1, limit + 1) if limit else itertools.count(1):
        changes = []
        for each, rows in entries.items():
            for start in range(0, len(rows), CHUNK):
                check_not_stopped()
                found = start + np.flatnonzero(due[each][start : start + CHUNK] == plies)
                new = np.empty((len(found), diagonal_counts), np.uint8)
                replies = entries[mirror(each)], needs[mirror(each)]
                _reassess(game.rules, each, rows, found, plies, *replies, directory, new, due[each], buffer)
                changed = (new != needs[each][found]).any(axis=1)
                changes.append((each, found[changed], new[changed]))
        for each, found, new in changes:  # only now, since a round must read nothing but the last round's needs
            needs[each][found] = new
            is_first = (new[:, 0] != NEVER) & (entries[each][found, CONVERSION] == 0)
            entries[each][found[is_first], CONVERSION] = min(plies, NEVER)
        for each, found, new in changes:
            check_not_stopped()
            other = mirror(each)
            _wake_predecessors(game.rules, each, found, new, entries[other], needs[other], due[other], plies, buffer)
        if all(rounds.min() == _NOT_DUE for rounds in due.values()):
            break
    for each, rows in entries.items():
        rows[needs[each][:, 0] == NEVER, VALUE] = DRAW


@entry_point
def _limits_of(game: np.ndarray, material: Material) -> tuple[int, int]:
    """Return a slice's `ending_limit`, and how many values its count of the long diagonal can have."""
    state, variant, index = scratch(), variant_at(game[0].sizes), np.int64(0)
    while not place(variant, material, index, state):
        index += 1
    return ending_limit(variant, state), variant.lone_king_on_diagonal if counts_diagonal(variant, state) else 1


@compiled
def _need_before(variant: Struct, need: int, by_man: bool, limit: int) -> int:
    """Return the need of a move to a position with this need. An ending's `limit` may leave idle plies no say."""
    if need == NEVER or (not by_man and need >= variant.max_idle_plies):
        return NEVER
    return 1 if by_man or 0 < limit <= variant.max_idle_plies else need + 1


@entry_point
def _reassess(
    game: np.ndarray,
    material: Material,
    rows: np.ndarray,
    indices: np.ndarray,
    plies: int,
    mirror_rows: np.ndarray,
    mirror_needs: np.ndarray,
    directory: np.ndarray,
    needs: np.ndarray,
    due: np.ndarray,
    buffer: np.ndarray,
) -> None:
    """Write the needs of the positions at `indices` in round `plies`, in that order."""
    state, children, rules, variant = scratch(), pointer(buffer), game[0], variant_at(game[0].sizes)
    for row in range(len(indices)):
        index = indices[row]
        place(variant, material, index, state)
        wins, limit, due[index] = is_win(rows[index, VALUE]), ending_limit(variant, state), _NOT_DUE
        for count in range(needs.shape[1]):
            needs[row, count] = NEVER if wins else 0
        for number in range(expand(rules, state, children)):
            child = child_at(children, number, STATE_WORDS)
            after = advance(child, STATE)
            counts, reply, first_round = counts_after(rules, state, child, 0), -1, 0
            if not stays_in_slices(material, after):
                first_round = _first_round(pointer(directory), after, counts, wins)
                if plies < first_round:
                    due[index] = min(due[index], first_round)
            else:
                reply = index_of(variant, after[OWN], after[OTHER], after[KINGS])
            for count in range(needs.shape[1]):
                if reply < 0:
                    need = 1 if plies >= first_round else NEVER
                elif mirror_rows[reply, VALUE] == LOST_NOW:
                    need = 1
                else:
                    next_count = count + (counts >> 2 * COUNT_BITS)
                    is_drawn = counts < 0 or next_count >= needs.shape[1] or is_win(mirror_rows[reply, VALUE]) == wins
                    need = NEVER if is_drawn else int(mirror_needs[reply, next_count])
                    need = _need_before(variant, need, counts & COUNT_MASK == 0, limit)
                needs[row, count] = min(needs[row, count], need) if wins else max(needs[row, count], need)
            if needs[row, needs.shape[1] - 1] == 1 if wins else needs[row, 0] == NEVER:
                break  # no other move can matter until this one changes


@compiled
def _first_round(directory: Words, after: Words, counts: int, wins: bool) -> int:
    """Return the plies in which a move into another slice converts a win, or a loss, if it ever does."""
    if not after[OWN]:
        return 1
    entry = bytes_at(entry_at(directory, after))
    if entry[VALUE] == LOST_NOW:
        return 1
    if entry[VALUE] == DRAW or is_win(entry[VALUE]) == wins or counts < 0:
        return _NOT_DUE
    return int(entry[CONVERSION]) + 1 if counts else 1


@entry_point
def _wake_predecessors(
    game: np.ndarray,
    material: Material,
    indices: np.ndarray,
    needs: np.ndarray,
    mirror_rows: np.ndarray,
    mirror_needs: np.ndarray,
    mirror_due: np.ndarray,
    plies: int,
    buffer: np.ndarray,
) -> None:
    """The positions at `indices` have these new `needs`. Make due each predecessor whose own that may lower."""
    state, variant = scratch(), variant_at(game[0].sizes)
    for row in range(len(indices)):
        place(variant, material, indices[row], state)
        limit = ending_limit(variant, state)
        for number in range(predecessors(game[0], state, pointer(buffer))):
            earlier, by_man = buffer[number] >> 1, buffer[number] & 1 != 0
            least = _need_before(variant, int(needs[row, 0]), by_man, limit)
            if mirror_rows[earlier, VALUE] != DRAW and least < mirror_needs[earlier, needs.shape[1] - 1]:
                mirror_due[earlier] = plies + 1
