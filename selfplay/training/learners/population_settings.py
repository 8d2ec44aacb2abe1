"""Settings of the methods `population` and `td`. The defaults suit checkers."""

from dataclasses import dataclass
from typing import Any

from search.engine.limits import MAX_DEPTH, MAX_NODES
from search.errors import SelfplayError
from search.support.settings import setting
from selfplay.matches import MAX_GAMES
from selfplay.training.learners.network import read_design
from selfplay.training.learners.settings import (
    MAX_GENERATIONS,
    MAX_POPULATION,
    GradientSettings,
    Settings,
    averaging_setting,
)


@dataclass(frozen=True)
class PopulationSettings(GradientSettings):
    """Settings of learning from the λ-returns of a population's own games."""

    model: str = Settings.with_default("model", "nnue")
    anneal: int = GradientSettings.with_default("anneal", 130)
    title_games: int = Settings.with_default("title_games", 40)

    # Playing
    generation_games: int = setting(
        2_520, "Training games per generation, rounded up to fit the pairings.", 2, MAX_GAMES
    )
    noise: float = setting(0.03, "The probability of a random move in training games.")
    shallow_generations: int = setting(
        0, "Generations at the start that search to --shallow-depth.", 0, MAX_GENERATIONS
    )
    shallow_depth: int = setting(1, "Search depth during the first --shallow-generations.", 1, MAX_DEPTH)
    nodes: int = setting(
        0, "Nodes of selective search for each training move, in place of --depth; 0 to use that.", 0, MAX_NODES
    )
    average_from: int = setting(
        0,
        "In a game of chance, search every outcome from this generation on, so that targets hold no luck; 0 for never.",
        0,
        MAX_GENERATIONS,
    )
    parasite_share: float = setting(
        0.0, "The share of games played against opponents that evolve to beat the network.", 0, 0.7
    )
    restarts: int = setting(
        0, "Short games added to each generation, from positions that the network misjudged.", 0, MAX_GAMES
    )

    # Learning
    trace_decay: float = setting(0.8, "The lambda of TD(lambda): 1 learns from final results, 0 from search values.")
    epochs: int = setting(1, "Passes over each generation's positions.", 1, 1_000)
    weight_decay: float = setting(0.0, "Each step shrinks the weights by this times the learning rate, as in AdamW.")
    averaging: float = averaging_setting()

    # Selecting
    population: int = setting(
        4, "Networks in the population; at least half survive each generation.", 1, MAX_POPULATION
    )
    rivals: str = setting("", "Other models that some members begin with, such as 'mlp@hidden=64 nnue-shared'.")
    mutation: float = setting(0.002, "Initial standard deviation of the noise added to a child's weights.", 0, 10)
    selection: str = setting(
        "results", "Whether survivors are picked by game results or at random.", choices=("results", "chance")
    )

    def __post_init__(self) -> None:
        if not isinstance(self.rivals, str):
            raise SelfplayError("rivals must be text, with spaces between the models, as in 'mlp@hidden=64 ntuple'")
        super().__post_init__()
        if self.generation_games < (needed := self.population * (self.population - 1)):
            raise SelfplayError(f"a population of {self.population} needs generation_games of {needed:,} or more")
        if (rivals := len(list(map(read_design, self.rivals.split())))) >= self.population:
            raise SelfplayError(f"the model and its rivals need a population of {rivals + 1} or more")

    @property
    def network_count(self) -> int:
        return 2 * self.population

    @property
    def parasite_games(self) -> int:
        return int(self.parasite_share * self.generation_games)

    def depth_in(self, generation: int) -> int:
        """Return the search depth of this generation's training games."""
        return self.shallow_depth if generation <= self.shallow_generations else self.depth

    def options_in(self, generation: int) -> dict[str, Any]:
        """Return the search options of this generation's training games."""
        nodes = self.nodes * (generation > self.shallow_generations)
        return {"noise": self.noise, "averages_rolls": 0 < self.average_from <= generation, "nodes": nodes}


@dataclass(frozen=True)
class TdSettings(PopulationSettings):
    """The same settings for one network, without those of selection."""

    generations: int = Settings.with_default("generations", 240)
    anneal: int = GradientSettings.with_default("anneal", 240)
    generation_games: int = PopulationSettings.with_default("generation_games", 2_000)
    title_games: int = Settings.with_default("title_games", 32)
    measure_every: int = Settings.with_default("measure_every", 5)

    # Declared without `setting`, these are no flags.
    population: int = 1
    rivals: str = ""
    mutation: float = 0.0
    selection: str = "results"
