"""Samuel's learning by generalisation (1959), and his rote learning as an option.

Alpha plays Beta. Alpha moves its coefficients so that its score for a position comes nearer to what its search backs
up at its next turn. Beta stands still, and takes Alpha's polynomial whenever Alpha wins their match. Only some terms
are in the polynomial at a time, and one that keeps proving least useful gives way to one from the reserve.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from models.settings import MAX_ROTE_BITS, PolynomialSettings
from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.learners.learner import Learner, LearnerState, Step
from selfplay.learners.settings import Settings
from selfplay.matches.limits import MAX_GAMES

if TYPE_CHECKING:
    from models.polynomial import Polynomial
    from search.engine.trajectories import Trajectories

TERM_COUNT = 38
BLACK_MARKS = 3  # lost matches, after which Alpha's leading term is struck out
LOW_TALLIES = 3  # generations as the least useful term, after which it goes to the reserve
LEARNED_PLIES = 60  # of each game; the long endings that a shallow search cannot win would drown out the rest
LEAST_SIZE = 0.1  # of a term, however seldom it is met
ROTE_DISCOUNT = 0.99  # for each ply, so that a side that is ahead takes the short way
ROTE_LIFE = 8  # the age, in generations, at which a position can lose its slot; a new one starts at half of it
ROTE_LIMIT = 10.0  # on remembered values, since a win's distance would not stay true


@dataclass(frozen=True)
class SamuelSettings(Settings):
    model: str = Settings.with_default("model", "polynomial")
    generations: int = Settings.with_default("generations", 500)
    measure_every: int = Settings.with_default("measure_every", 10)
    generation_games: int = setting(200, "Games in each match of Alpha against Beta.", 2, MAX_GAMES)
    learning_rate: float = setting(0.0003, "The step size; 0 turns learning off.", 0, 1)
    active_terms: int = setting(16, f"Terms in the polynomial at a time, of {TERM_COUNT}.", 1, TERM_COUNT)
    rote_bits: int = setting(0, "Remember up to 2^N searched positions; 0 for no rote learning.", 0, MAX_ROTE_BITS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.game, self.model) != ("checkers", "polynomial"):
            raise SelfplayError(
                "samuel trains the model polynomial, whose terms are for checkers; td is its heir for the rest"
            )

    @property
    def model_settings_in_use(self) -> PolynomialSettings:
        """The table for rote learning is part of the model."""
        return PolynomialSettings(self.rote_bits)


class Samuel(Learner[SamuelSettings]):
    """A row of weights is the coefficients, and then the rote table, which Alpha and Beta share."""

    settings_class = SamuelSettings

    def start(self, rng: np.random.Generator) -> Step:
        coefficients, rote = np.split(self.tools.random_weights(rng), [TERM_COUNT])
        order = rng.permutation(TERM_COUNT)  # the terms in use, and then the reserve
        coefficients[order[self.settings.active_terms :]] = 0
        counts = {"tallies": np.zeros(TERM_COUNT, int), "black_marks": np.zeros(1, int)}
        memory = {"rote": rote.reshape(-1, 2), "rote_ages": np.full(len(rote) // 2, ROTE_LIFE, np.float32)}
        state = {"alpha": coefficients, "beta": coefficients, "order": order, **counts, **memory}
        return Step(state, np.append(coefficients, rote), {})

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        from selfplay.learners.delta_rule import follow_deltas  # compiled, so not for --help

        settings, state = self.settings, {name: tensor.copy() for name, tensor in state.items()}
        alpha, in_use = state["alpha"], state["order"][: settings.active_terms]

        # 1. Alpha plays Beta, with each colour in turn.
        players = np.stack([np.append(state[name], state["rote"]) for name in ("alpha", "beta")])
        pairings = np.tile([0, 1], (-(-settings.generation_games // 2), 1))
        (score, _), played = self.tools.play(players, pairings, settings.depth, rng)

        # 2. Beta takes the polynomial that beat it. A loss is a black mark.
        if score > 0.5:
            state["beta"], state["black_marks"][0] = alpha.copy(), 0
        state["black_marks"] += score < 0.5

        # 3. Move by move, Alpha's score for a position goes towards what it backed up at its next turn.
        material, terms, backed_up = self._alphas_turns(played)
        sizes = np.sqrt(np.square(terms[:, in_use]).sum(axis=0) / max(len(terms), 1)).clip(LEAST_SIZE)
        effects = alpha[in_use] * sizes  # in these units, a rare term learns as quickly as a common one
        scaled = np.ascontiguousarray(terms[:, in_use] / sizes)
        delta = follow_deltas(material, scaled, backed_up, settings.learning_rate, effects)
        alpha[in_use], usefulness = effects / sizes, np.abs(effects)

        # 4. Shake a losing Alpha out of its rut, and give an idle term's place to another.
        if settings.learning_rate:
            self._reshuffle(in_use, usefulness, state)

        if settings.rote_bits:
            self._remember(played, state["rote"], state["rote_ages"])
        curves = {
            "samuel/alpha_score": float(score),
            "samuel/black_marks": int(state["black_marks"][0]),
            "samuel/delta": delta,
        }
        return Step(state, np.append(state["beta"], state["rote"]), curves)

    def _alphas_turns(self, played: "Trajectories") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """At each of Alpha's quiet turns: the material, the terms, and the outcome expected two plies on."""
        from models.polynomial import measure
        from search.rules import QUIET

        game, ply = played.places()
        backed_up = np.where(
            ply + 2 < played.lengths[game], np.tanh(np.roll(played.scores, -2)), played.movers_payoffs()
        )
        chosen = (played.movers == game % 2) & (self.tools.game.statuses(played.states) == QUIET)
        chosen &= ply < LEARNED_PLIES
        return *measure(played.states[chosen]), backed_up[chosen].astype(np.float32)

    def _reshuffle(self, in_use: np.ndarray, usefulness: np.ndarray, state: LearnerState) -> None:
        if state["black_marks"][0] == BLACK_MARKS:
            state["alpha"][in_use[usefulness.argmax()]], state["black_marks"][0] = 0, 0
        term = in_use[usefulness.argmin()]
        state["tallies"][term] += 1
        if state["tallies"][term] == LOW_TALLIES and self.settings.active_terms < TERM_COUNT:
            state["tallies"][term] = state["alpha"][term] = 0
            state["order"] = np.append(state["order"][state["order"] != term], term)

    def _remember(self, played: "Trajectories", rote: np.ndarray, ages: np.ndarray) -> None:
        """A position that is met again grows younger. One that is not is forgotten when another needs its slot."""
        slots, checks = cast("Polynomial", self.tools.model()).rote_slots(played.states)
        _, first = np.unique(slots, return_index=True)
        slots, checks, values = slots[first], checks[first], played.scores[first].clip(-ROTE_LIMIT, ROTE_LIMIT)
        is_known = rote[slots, 0] == checks
        is_kept = is_known | (ages[slots] >= ROTE_LIFE)
        rote[slots[is_kept]] = np.stack([checks, values * ROTE_DISCOUNT**self.settings.depth], axis=1)[is_kept]
        ages[slots[is_kept]] = np.where(is_known, ages[slots] / 2, ROTE_LIFE / 2)[is_kept]
        ages += 1
