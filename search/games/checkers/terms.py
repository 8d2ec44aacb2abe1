"""These are the hand-weighted evaluators of checkers. Each term is the mover's count minus the opponent's."""

from search.bits import count_bits
from search.compiler import compiled
from search.evaluator import HandWeighted
from search.games.checkers.board import BOARD, KINGS, OTHER, OWN, ahead, behind, mask, turned
from search.pointers import Reals, Struct, Words

# The `material` player is the fixed baseline for every measurement, so these two weights must never change.
MATERIAL_WEIGHTS = {"man": 1.0, "king": 1.5}
HEURISTIC_WEIGHTS = {
    "man": 1.0,
    "king": 1.4,
    "back_row": 0.12,  # men that guard the back row, while the opponent has men to crown
    "centre": 0.05,  # men on the eight middle squares
    "advance": 0.04,  # men in the opponent's half
    "mobility": 0.03,  # squares that a piece can step to
    "king_centre": 0.08,  # kings on the eight middle squares
    "trade": 1.5,  # the material lead divided by the number of pieces, so that the side ahead seeks exchanges
    "chase": 0.02,  # for the side ahead, opposing pieces within two and within four steps of its kings
}
MAN, KING, BACK_ROW, CENTRE, ADVANCE, MOBILITY, KING_CENTRE, TRADE, CHASE = range(len(HEURISTIC_WEIGHTS))

BACK_ROW_SQUARES = mask(1, 2, 3)
CENTRE_SQUARES = mask(10, 11, 14, 15, 18, 19, 22, 23)
FAR_HALF = mask(*range(17, 29))


@compiled
def material(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Score the mover's lead in men and kings."""
    own, other, kings = state[OWN], state[OTHER], state[KINGS]
    men_ahead = count_bits(own & ~kings) - count_bits(other & ~kings)
    kings_ahead = count_bits(own & kings) - count_bits(other & kings)
    return weights[MAN] * men_ahead + weights[KING] * kings_ahead


@compiled
def heuristic(rules: Struct, state: Words, dimensions: Words, weights: Reals) -> float:
    """Score the position for the mover with all the terms of `HEURISTIC_WEIGHTS`."""
    own, other, kings = state[OWN], state[OTHER], state[KINGS]
    lead = material(rules, state, dimensions, weights)
    value = lead + weights[TRADE] * lead / count_bits(own | other)
    value += _positional_score(own, other, kings, weights) - _positional_score(
        turned(other), turned(own), turned(kings), weights
    )
    if lead > 0:
        value += weights[CHASE] * _closeness(own & kings, other)
    elif lead < 0:
        value -= weights[CHASE] * _closeness(other & kings, own)
    return value


@compiled
def _positional_score(own: int, other: int, kings: int, weights: Reals) -> float:
    men = own & ~kings
    reach = (ahead(own) | behind(own & kings)) & BOARD & ~(own | other)
    guards = count_bits(men & BACK_ROW_SQUARES) if other & ~kings else 0
    return (
        weights[BACK_ROW] * guards
        + weights[CENTRE] * count_bits(men & CENTRE_SQUARES)
        + weights[ADVANCE] * count_bits(men & FAR_HALF)
        + weights[MOBILITY] * count_bits(reach)
        + weights[KING_CENTRE] * count_bits(own & kings & CENTRE_SQUARES)
    )


@compiled
def _closeness(hunters: int, prey: int) -> int:
    """Count the `prey` within four steps of any of the `hunters`. Those within two steps count twice."""
    near = _with_neighbours(_with_neighbours(hunters))
    return count_bits(near & prey) + count_bits(_with_neighbours(_with_neighbours(near)) & prey)


@compiled
def _with_neighbours(squares: int) -> int:
    return squares | ahead(squares) | behind(squares)


HAND_WEIGHTED = {
    "material": HandWeighted(material, MATERIAL_WEIGHTS),
    "heuristic": HandWeighted(heuristic, HEURISTIC_WEIGHTS),
}
