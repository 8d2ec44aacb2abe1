"""What a population's games cost, and so how many of them a generation plays. `profile.py` has the unit of work."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from search.engine.trajectories import Trajectories
from selfplay.training.learners.network import Design
from selfplay.training.learners.pool import Pool
from selfplay.training.learners.population_settings import PopulationSettings

if TYPE_CHECKING:
    from selfplay.training.learners.tools import LearnerTools

PLY_WORK = 1.5e-6  # of recording a position, and putting it into a training set
MOST_WORDS, PLY_WORDS = 30_000_000, 8  # in a generation's games, and in each ply beside its state


@dataclass(frozen=True)
class Workload:
    """The estimates for one generation. They come from the last games that the `pool` counted, if there are any."""

    settings: PopulationSettings
    tools: "LearnerTools"
    pool: Pool
    generation: int

    def plan_games(self, ways: list[Design]) -> list[int]:
        """Return the number of games to play in each of these ways, which get equal work. Charge it to the round."""
        tools, stage, pool, plies = self.tools, self.tools.stage, self.pool, self.plies(ways[0])
        works = np.array([self.game_work(design) for design in ways])
        shares = (1 / works) / np.sum(1 / works)
        game_work = float(shares @ works) + plies * (len(pool.siblings) - 1) * tools.learning_work(pool.parent)
        most = MOST_WORDS / ((tools.game.state_words + PLY_WORDS) * plies)
        count = self.settings.generation_games or max(round(min(stage.games, stage.work / game_work, most)), 2)
        pool.work += count * game_work
        count -= int(self.settings.parasite_share * count)
        first = max(round(shares[0] * count), 1)
        return [first, max(count - first, 1)][: len(ways)]

    def count(self, design: Design, played: Trajectories) -> None:
        """Remember the size of these games."""
        games = len(played.payoffs)
        self.pool.sizes[self._name(design)] = [float(played.plies["nodes"].sum() / games), len(played.plies) / games]

    def game_work(self, design: Design) -> float:
        """Return the work of playing a game in this way, and of learning from it once."""
        nodes, plies = self._size(design)
        return nodes * self.tools.node_work(design) + plies * (PLY_WORK + self.tools.learning_work(design))

    def plies(self, design: Design) -> float:
        return self._size(design)[1]

    def _size(self, design: Design) -> list[float]:
        (depth, options), profile = self.settings.search_in(design, self.generation), self.tools.profile
        nodes = max(options["nodes"], profile.branching) if options["nodes"] else profile.nodes_at(depth)
        return self.pool.sizes.get(self._name(design), [nodes * profile.length, profile.length])

    def _name(self, design: Design) -> str:
        depth, options = self.settings.search_in(design, self.generation)
        return f"{design['model']} {depth} {options['nodes']}"
