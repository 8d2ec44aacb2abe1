"""Learning from returns: networks play, and are trained by TD(λ) on their games. This is the default method.

With several members it is population-based training. Each has its own design, learning rate, λ and weight decay, and
learns from the games of all. One whose results are clearly worse than the best member's is replaced by a child of the
best, with mutated settings. The method `td` is a population of one, which plays itself.
"""

from typing import Any

import numpy as np

from search.engine.trajectories import Trajectories
from selfplay.training.learners import parasites
from selfplay.training.learners.family_tree import draw_family_tree
from selfplay.training.learners.learner import Learner, LearnerState, Step, running_average
from selfplay.training.learners.network import Network
from selfplay.training.learners.population_settings import PopulationSettings, TdSettings
from selfplay.training.learners.settings import annealing

FIRST_RATES = (1, 4, 0.25, 0.5, 2)  # the members' first learning rates, as multiples of the setting
RATE_MUTATION = 2.0  # a child's rate is its parent's, multiplied or divided by this
RATE_RANGE = (1e-3, 1e3)  # the limits of those multiples
TRACE_DECAY_MUTATION = 0.1  # a child's λ is its parent's, or this much more or less
WEIGHT_DECAY_MUTATION = 0.03  # a child's weight decay is this much more or less than its parent's
FITNESS_MEMORY = 0.7  # the share of its fitness that a member keeps from one generation to the next
FIRST_SELECTION = 6  # the first generation whose results count
SIGNIFICANCE = 2.0  # the standard errors by which a member must trail the best to be replaced
RESTART_ROUNDS = 2  # the second round can begin from positions of the first
HISTORY = 200  # generations in the family tree

GENES = ("rates", "trace_decays", "weight_decays")
# Each of these has an entry for each member. The members of a family descend from one network.
_INHERITED = ("networks", "averages", "families", "fitness", *GENES)


class Population(Learner[PopulationSettings]):
    """The candidate is the mean of the best member's family, each as the running average of its weights."""

    settings_class = PopulationSettings

    def start(self, rng: np.random.Generator) -> Step:
        founders = [Network(self.tools.initial_weights(rng))]
        founders += [Network(self.tools.random_weights(rng, design), design) for design in self.settings.rivals.split()]
        settings, count = self.settings, self.settings.population
        families = np.arange(count) % len(founders)
        state = first_state(
            [founders[family] for family in families], families, settings.trace_decay, settings.weight_decay
        )
        state["rates"] = np.resize(np.repeat(FIRST_RATES, len(founders)).astype(float), count)
        state["weight_decays"] += WEIGHT_DECAY_MUTATION * (np.arange(count) // len(founders) % 2)
        if self.settings.parasite_share:
            state["parasites"] = parasites.first_parasites(self.tools, rng)
        return Step(state, founders[0])

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        settings, state, decay = self.settings, dict(state), annealing(generation, self.settings.anneal)

        # 1. Play. Members play with their averaged weights. The raw ones are noisier at a higher rate, so selection
        #    on them would always favour a lower rate, however much that costs later.
        players = state["averages" if settings.population > 1 else "networks"]
        scores, matches = self._play(players, generation, rng)
        # Far too high a rate leads at first, but it kills hidden units, and every descendant would lack them.
        state["fitness"] = (FITNESS_MEMORY * state["fitness"] + scores - 0.5) * (generation >= FIRST_SELECTION)

        # 2. Select: each member either survives, or is replaced by a child of the best.
        parents, best = self._select(state["fitness"], matches, rng)
        played = self._explore(state, players[best], matches, generation, rng)
        state |= {name: _rows(state[name], parents) for name in _INHERITED}
        state["fitness"] -= state["fitness"].mean()

        # 3. Mutate the children. The change reaches their play through the average, as a gradient step does.
        self._mutate(state, np.flatnonzero(parents != np.arange(len(parents))), decay, rng)

        # 4. Learn: every member moves its value of each quiet position towards the λ-return, by gradient descent.
        rates, loss = np.minimum(settings.learning_rate * decay * state["rates"], 1), 0.0
        if settings.learning_rate:
            training_sets = self.tools.training_sets(played, state["trace_decays"].tolist())
            state["networks"], loss = self.tools.fit_each(
                state["networks"],
                training_sets,
                rates.tolist(),
                settings.batch_size,
                settings.epochs,
                rng,
                state["weight_decays"].tolist(),
            )

        # 5. Average, to smooth out the noise of the gradient steps.
        state["averages"] = [
            network.with_weights(running_average(average.weights, network.weights, settings.averaging, generation))
            for network, average in zip(state["networks"], state["averages"], strict=True)
        ]
        leader = best if generation >= FIRST_SELECTION else scores.argmax()
        family = _rows(state["averages"], np.flatnonzero(state["families"] == state["families"][leader]))
        candidate = family[0].with_weights(np.mean([each.weights for each in family], axis=0))

        curves = {"learning/loss": loss, "learning/rate": float(rates[best])}
        curves |= self._population_curves(state, scores, parents, best, decay) if settings.population > 1 else {}
        latest = {name: state[name] for name in GENES} | {"parents": parents, "rates": rates}
        state |= {f"history_{name}": np.vstack([state[f"history_{name}"][1:], row]) for name, row in latest.items()}
        return Step(state, candidate, curves)

    def pictures(self, state: LearnerState, generation: int) -> dict[str, bytes]:
        parents, *genes = (state[f"history_{name}"][-generation:] for name in ("parents", *GENES))
        if self.settings.population == 1 or not self.settings.learning_rate:
            return {}
        return {"family_tree": draw_family_tree(parents, genes, generation, int(state["fitness"].argmax()))}

    def _play(
        self, players: list[Network], generation: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, Trajectories]:
        """Play a round robin, or self-play in a population of one. Return each member's score, and the games."""
        settings, options = self.settings, self.settings.options_in(generation)
        games, depth = settings.generation_games - settings.parasite_games, settings.depth_in(generation)
        if len(players) > 1:
            return self.tools.play_round_robin(players, games, depth, rng, **options)
        return np.full(1, 0.5), self.tools.play_once(players, np.zeros((games, 2), int), depth, rng, **options)

    def _explore(
        self, state: LearnerState, leader: Network, played: Trajectories, generation: int, rng: np.random.Generator
    ) -> Trajectories:
        """Add the leader's games against any parasites, which evolve in `state`, and any restarts."""
        settings, depth = self.settings, self.settings.depth_in(generation)
        if settings.parasite_games:
            more, state["parasites"] = parasites.play_and_select(
                self.tools, leader, state["parasites"], settings.parasite_games, depth, settings.noise, rng
            )
            played = Trajectories.join([played, more])
        for _ in range(RESTART_ROUNDS if settings.restarts else 0):
            count, options = -(-settings.restarts // RESTART_ROUNDS), settings.options_in(generation)
            played = self.tools.with_restarts(leader, played, count, depth, settings.trace_decay, rng, **options)
        return played

    def _select(self, fitness: np.ndarray, played: Trajectories, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """Return each member's parent, which for a survivor is itself, and the best member.

        Only the worse half can be replaced, and only on significant evidence. Members that cannot be told apart keep
        their own settings for longer, so that slow effects have time to show.
        """
        count, by_chance = len(fitness), self.settings.selection == "chance"
        parents = np.arange(count)
        if count == 1:
            return parents, 0
        ranking = rng.permutation(count) if by_chance else np.argsort(-fitness, kind="stable")
        best, worse_half = int(ranking[0]), ranking[count - count // 2 :]

        # A pair of games is one trial. This is the variance of the gap between two members' scores in one generation.
        pair_leads = (played.payoffs[0::2] - played.payoffs[1::2]) / (4 * self.tools.game.max_payoff)
        variance = np.mean(pair_leads**2) / len(pair_leads) * count**2 / (count - 1)
        margin = SIGNIFICANCE * np.sqrt(variance / (1 - FITNESS_MEMORY**2))

        parents[worse_half[by_chance | (fitness[best] - fitness[worse_half] > margin)]] = best
        return parents, best

    def _mutate(self, members: LearnerState, children: np.ndarray, decay: float, rng: np.random.Generator) -> None:
        """Mutate these members in place. The children's rates go up and down in turn, so that both ways are tried."""
        directions = rng.choice([-1, 1]) * np.resize([1, -1], len(children))
        members["rates"][children] = (members["rates"][children] * RATE_MUTATION**directions).clip(*RATE_RANGE)
        changes = TRACE_DECAY_MUTATION * rng.integers(-1, 2, len(children))
        members["trace_decays"][children] = (members["trace_decays"][children] + changes).clip(0, 1)
        changes = WEIGHT_DECAY_MUTATION * rng.choice([-1, 1], len(children))
        members["weight_decays"][children] = np.abs(members["weight_decays"][children] + changes)  # from 0 it rises
        for child in children:
            network = members["networks"][child]
            noise = rng.standard_normal(network.weights.shape, np.float32) * self.tools.mutable_in(network.design)
            members["networks"][child] = network.with_weights(network.weights + self.settings.mutation * decay * noise)

    def _population_curves(
        self, state: LearnerState, scores: np.ndarray, parents: np.ndarray, best: int, decay: float
    ) -> dict[str, float]:
        everyone = np.arange(len(parents))
        children_survived = (parents == everyone)[state["history_parents"][-1] != everyone]
        return {
            "learning/trace_decay": float(state["trace_decays"][best]),
            "learning/weight_decay": float(state["weight_decays"][best]),
            "population/fitness_spread": float(np.ptp(scores)),
            "population/mutation_size": self.settings.mutation * decay,
            "population/replaced": float(np.mean(parents != everyone)),
            "population/children_surviving": float(children_survived.mean()) if len(children_survived) else 1.0,
        }


class TemporalDifference(Population):
    """A population of one, with defaults of its own."""

    settings_class = TdSettings


def first_state(networks: list[Network], families: np.ndarray, trace_decay: float, weight_decay: float) -> LearnerState:
    """Return the state of a population without a past, whose members all learn alike."""
    count = len(networks)
    return {
        "networks": networks,
        "averages": networks,
        "families": families,
        "fitness": np.zeros(count),
        "rates": np.ones(count),
        "trace_decays": np.full(count, trace_decay),
        "weight_decays": np.full(count, weight_decay),
        "history_parents": np.tile(np.arange(count), (HISTORY, 1)),
        **{f"history_{name}": np.zeros((HISTORY, count)) for name in GENES},
    }


def _rows(values: Any, indices: np.ndarray) -> Any:
    """Return a copy of these entries of an array or a list."""
    return [values[index] for index in indices] if isinstance(values, list) else values[indices]
