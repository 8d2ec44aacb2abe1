"""Samuel's learning by generalisation (1959), with his rote learning as an option.

Two players, Alpha and Beta, each evaluate positions with a scoring polynomial: a weighted sum of hand-written terms.
Alpha adjusts its coefficients so that its score for a position approaches the score that its search backs up at its
next turn. The difference between the two is called delta. Beta does not learn, but adopts Alpha's polynomial whenever
Alpha wins their match. Only some terms are in the polynomial at a time, and a term that is repeatedly the least useful
is replaced by one from the reserve.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

import numpy as np

from models.settings import MAX_ROTE_BITS, ModelSettings, PolynomialSettings
from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.matches import MAX_GAMES
from selfplay.training.learners.learner import Learner, LearnerState, Step
from selfplay.training.learners.settings import Settings

if TYPE_CHECKING:
    from models.polynomial import Polynomial
    from search.engine.trajectories import Trajectories

TERM_COUNT = 38
BLACK_MARKS = 3  # after this many lost matches, the coefficient of Alpha's leading term is set to zero
LOW_TALLIES = 3  # a term that has been the least useful in this many generations goes to the reserve
# Alpha learns only from this many plies of each game. Otherwise most positions would come from long endgames that a
# shallow search cannot win.
LEARNED_PLIES = 60
MIN_TERM_SCALE = 0.1  # a floor on a term's root mean square, so that a very rare term is not scaled up without limit
ROTE_DISCOUNT = 0.99  # stored values shrink by this factor per ply, so that a side that is ahead takes the shortest way
ROTE_LIFE = 8  # a stored position can be replaced at this age, in generations; a new entry starts at half this age
ROTE_LIMIT = 10.0  # stored values are clipped to this, because a stored distance to a win would be wrong later


@dataclass(frozen=True)
class SamuelSettings(Settings):
    """Settings of the method `samuel`."""

    model: str = Settings.with_default("model", "polynomial")
    generations: int = Settings.with_default("generations", 500)
    title_games: int = Settings.with_default("title_games", 60)
    generation_games: int = setting(
        200, "Games in each match between the learner (Alpha) and its opponent (Beta).", 2, MAX_GAMES
    )
    learning_rate: float = setting(0.0003, "The learning rate; 0 turns learning off.", 0, 1)
    active_terms: int = setting(
        16, f"How many of the {TERM_COUNT} terms are in the polynomial at a time.", 1, TERM_COUNT
    )
    rote_bits: int = setting(0, "Remember up to 2^N searched positions; 0 for no rote learning.", 0, MAX_ROTE_BITS)

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.game, self.model) != ("checkers", "polynomial"):
            raise SelfplayError(
                "samuel trains the model polynomial, whose terms are for checkers; for other games and models, use td"
            )

    def adapted(self, model_settings: ModelSettings) -> PolynomialSettings:
        """The table for rote learning is part of the model."""
        return PolynomialSettings(self.rote_bits)


class Samuel(Learner[SamuelSettings]):
    """Alpha plays Beta. The candidate is Beta.

    A weight vector holds the coefficients, followed by the rote-learning table, which Alpha and Beta share.
    """

    settings_class = SamuelSettings

    def start(self, rng: np.random.Generator) -> Step:
        coefficients, rote = np.split(self.tools.initial_weights(rng), [TERM_COUNT])
        order = rng.permutation(TERM_COUNT)  # the terms in use, and then the reserve
        if self.tools.has_given_weights:
            order = order[np.argsort(coefficients[order] == 0, kind="stable")]
            if (used := np.count_nonzero(coefficients)) > self.settings.active_terms:
                raise SelfplayError(f"{self.settings.init} uses {used} terms: set active_terms to at least that")
        coefficients[order[self.settings.active_terms :]] = 0
        counts = {"tallies": np.zeros(TERM_COUNT, int), "black_marks": np.zeros(1, int)}
        memory = {"rote": rote.reshape(-1, 2), "rote_ages": np.full(len(rote) // 2, ROTE_LIFE, np.float32)}
        state = {"alpha": coefficients, "beta": coefficients, "order": order, **counts, **memory}
        return Step(state, np.append(coefficients, rote), {})

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        from selfplay.training.learners.delta_rule import apply_delta_rule  # loads Numba, which --help does not need

        settings, state = self.settings, {name: tensor.copy() for name, tensor in state.items()}
        alpha, in_use = state["alpha"], state["order"][: settings.active_terms]

        # 1. Alpha plays Beta, with each colour in turn.
        players = np.stack([np.append(state[name], state["rote"]) for name in ("alpha", "beta")])
        pairings = np.tile([0, 1], (-(-settings.generation_games // 2), 1))
        (score, _), played = self.tools.play(players, pairings, settings.depth, rng)

        # 2. If Alpha won, Beta adopts its polynomial. If Alpha lost, it gets a black mark.
        if score > 0.5:
            state["beta"], state["black_marks"][0] = alpha.copy(), 0
        state["black_marks"] += score < 0.5

        # 3. Reduce delta, move by move: Alpha's score for a position approaches the backed-up score of its next turn.
        material, terms, backed_up = self._alphas_turns(played)
        scales = np.sqrt(np.square(terms[:, in_use]).sum(axis=0) / max(len(terms), 1)).clip(MIN_TERM_SCALE)
        effects = alpha[in_use] * scales  # in these units, a rare term learns as quickly as a common one
        scaled = np.ascontiguousarray(terms[:, in_use] / scales)
        delta = apply_delta_rule(material, scaled, backed_up, settings.learning_rate, effects)
        alpha[in_use], usefulness = effects / scales, np.abs(effects)

        # 4. Drop the leading term after too many black marks, to leave a local optimum, and replace a useless term.
        if settings.learning_rate:
            self._replace_terms(in_use, usefulness, state)

        # 5. Rote learning: store the positions that were searched, with their backed-up scores.
        if settings.rote_bits:
            self._learn_by_rote(played, state["rote"], state["rote_ages"])
        curves = {
            "samuel/alpha_score": float(score),
            "samuel/black_marks": int(state["black_marks"][0]),
            "samuel/delta": delta,
        }
        return Step(state, np.append(state["beta"], state["rote"]), curves)

    def _alphas_turns(self, played: "Trajectories") -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the material, the terms and the target for each quiet position in which Alpha was to move.

        The target is the outcome that Alpha's search expected two plies later, or the result if the game had ended.
        """
        from models.polynomial import measure
        from search.rules import QUIET

        game, ply = played.games_and_plies()
        backed_up = np.where(
            ply + 2 < played.lengths[game], np.roll(played.expected_payoffs, -2), played.movers_payoffs()
        )
        chosen = (played.movers == game % 2) & (self.tools.game.statuses(played.states) == QUIET)
        chosen &= ply < LEARNED_PLIES
        return *measure(played.states[chosen]), backed_up[chosen].astype(np.float32)

    def _replace_terms(self, in_use: np.ndarray, usefulness: np.ndarray, state: LearnerState) -> None:
        """Apply the rules of `BLACK_MARKS` and `LOW_TALLIES` to the state, in place."""
        if state["black_marks"][0] == BLACK_MARKS:
            state["alpha"][in_use[usefulness.argmax()]], state["black_marks"][0] = 0, 0
        term = in_use[usefulness.argmin()]
        state["tallies"][term] += 1
        if state["tallies"][term] == LOW_TALLIES and self.settings.active_terms < TERM_COUNT:
            state["tallies"][term] = state["alpha"][term] = 0
            state["order"] = np.append(state["order"][state["order"] != term], term)

    def _learn_by_rote(self, played: "Trajectories", rote: np.ndarray, ages: np.ndarray) -> None:
        """Store these games' search values in the rote table, in place, with Samuel's refreshing and forgetting.

        A position's age is halved whenever it occurs again. Once a position is old, another may take its slot.
        """
        slots, checks = cast("Polynomial", self.tools.model()).rote_slots(played.states)
        _, first = np.unique(slots, return_index=True)
        slots, checks, values = slots[first], checks[first], played.scores[first].clip(-ROTE_LIMIT, ROTE_LIMIT)
        is_known = rote[slots, 0] == checks
        is_kept = is_known | (ages[slots] >= ROTE_LIFE)
        rote[slots[is_kept]] = np.stack([checks, values * ROTE_DISCOUNT**self.settings.depth], axis=1)[is_kept]
        ages[slots[is_kept]] = np.where(is_known, ages[slots] / 2, ROTE_LIFE / 2)[is_kept]
        ages += 1
