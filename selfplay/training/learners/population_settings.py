"""Settings of the methods `population` and `td`."""

from dataclasses import dataclass
from typing import Any

from models.registry import MODELS
from search.engine.limits import MAX_DEPTH, MAX_NODES
from search.errors import SelfplayError, unknown
from search.support.settings import read_number, setting
from selfplay.matches import MAX_GAMES
from selfplay.training.budget import DEFAULT_GENERATIONS
from selfplay.training.learners.genes import GENES, LEARNING_GENES, SEARCH_GENES
from selfplay.training.learners.network import Design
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
    generations: int = Settings.with_default("generations", DEFAULT_GENERATIONS)
    title_games: int = Settings.with_default("title_games", 40)
    batch_size: int = GradientSettings.with_default("batch_size", 512)

    # Playing
    generation_games: int = setting(0, "Training games per generation; 0 fits them to the budget.", 0, MAX_GAMES)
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
    trace_decay: float = setting(0.85, "The lambda of TD(lambda): 1 learns from final results, 0 from search values.")
    epochs: int = setting(
        0, "Passes over each generation's distinct positions; 0 for as many positions as were played.", 0, 1_000
    )
    weight_decay: float = setting(0.03, "Each step shrinks the weights by this times the learning rate, as in AdamW.")
    averaging: float = averaging_setting(0.7)

    # The champion's search
    breadth: float = setting(1.0, "Multiplies the moves that the champion's selective search tries.", 0.25, 16)
    margins: float = setting(1.0, "Multiplies the leads at which that search prunes a position.", 0.125, 16)
    reductions: float = setting(1.0, "Multiplies that search's late move reductions.", 0.125, 4)

    # Selecting
    population: int = setting(4, "The most children of each parent, which come in pairs.", 1, MAX_POPULATION)
    genes: str = setting(
        " ".join(GENES), "The settings that evolve. By default one that you give does not, except the learning rate."
    )
    rivals: str = setting("conv", "Other models that compete, such as 'mlp@hidden=64 conv'; none if you give a model.")
    mutation: float = setting(0.0, "Initial standard deviation of the noise added to a child's weights.", 0, 10)
    selection: str = setting(
        "results", "Whether a pair's winner is picked by game results or at random.", choices=("results", "chance")
    )

    def __post_init__(self) -> None:
        for name in ("genes", "rivals"):
            if not isinstance(getattr(self, name), str):
                raise SelfplayError(f"{name} must be one text, with spaces between its parts")
        super().__post_init__()
        if strays := set(self.genes.split()).difference(GENES):
            raise unknown("gene", min(strays), GENES)
        if self.population == 1 and (self.genes or self.rivals):
            raise SelfplayError("genes and rivals need a population of 2 or more")

    def design(self) -> dict[str, Any]:
        return super().design() | {name: getattr(self, name) for name in (*LEARNING_GENES, *SEARCH_GENES, "batch_size")}

    def founders(self) -> list[Design]:
        return [self.design(), *(self._rival(text).design() for text in self.rivals.split())]

    def _rival(self, text: str) -> "PopulationSettings":
        name, _, options = text.partition("@")
        if name not in MODELS:
            raise unknown("model", name, MODELS)
        known, design = (
            [*MODELS[name].settings_class.flags(), "learning_rate", "weight_decay", "batch_size", "nodes"],
            {},
        )
        for key, _, value in (option.partition("=") for option in filter(None, options.split(","))):
            if (key := key.replace("-", "_")) not in known:
                raise unknown(f"setting of {name}", key, known)
            design[key] = read_number(key, value)
        return self.with_design({"model": name, **design})

    @property
    def network_count(self) -> int:
        return 2 * (self.population + len(self.rivals.split()))

    def gating_depth(self, design: Design) -> int:
        """Return the depth of the candidate's training games. Deeper games are slow; shallower ones underrate it."""
        return min(self.match_depth, design.get("depth", self.depth))

    def search_in(self, design: Design, generation: int) -> tuple[int, dict[str, Any]]:
        """Return the depth and the search options of this generation's training games."""
        is_shallow, averages_rolls = generation <= self.shallow_generations, 0 < self.average_from <= generation
        options = {
            "noise": design["noise"],
            "averages_rolls": averages_rolls,
            "nodes": design["nodes"] * (not is_shallow),
        }
        return self.shallow_depth if is_shallow else design["depth"], options


@dataclass(frozen=True)
class TdSettings(PopulationSettings):
    """The same settings for one network, without those of selection."""

    # Declared without `setting`, these are no flags.
    population: int = 1
    genes: str = ""
    rivals: str = ""
    mutation: float = 0.0
    selection: str = "results"
