"""A genetic algorithm with crossover. Run it with: selfplay train checkers --method examples/genetic.py"""

from dataclasses import dataclass

import numpy as np

from selfplay import Learner, Settings, Step, setting


@dataclass(frozen=True)
class GeneticSettings(Settings):
    """Each `setting` becomes a flag, such as --population."""

    model: str = Settings.with_default("model", "pairs")
    population: int = setting(40, "Networks in the population.", 4, 200)
    mutation: float = setting(0.01, "The size of the noise that is added to a child's weights.", 0, 10)


class GeneticAlgorithm(Learner[GeneticSettings]):
    """The better half survives a round robin, and its children replace the other half."""

    settings_class = GeneticSettings

    def start(self, rng: np.random.Generator) -> Step:
        members = np.stack([self.tools.initial_weights(rng) for _ in range(self.settings.population)])
        return Step({"members": members}, members[0])

    def step(self, state: dict[str, np.ndarray], generation: int, rng: np.random.Generator) -> Step:
        # Selection: every member plays every other, once with each colour.
        members, count = state["members"], self.settings.population
        fitness, _ = self.tools.play_round_robin(members, count * (count - 1), self.settings.depth, rng)
        parents = members[np.argsort(-fitness)[: count // 2]]

        # Uniform crossover: a child takes each weight from one of two parents. Then it is mutated.
        mothers, fathers = parents[rng.integers(len(parents), size=(2, count - len(parents)))]
        children = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
        children += self.settings.mutation * self.tools.mutations(len(children), rng)

        curves = {"population/fitness_spread": float(np.ptp(fitness))}
        return Step({"members": np.vstack([parents, children])}, parents[0], curves)
