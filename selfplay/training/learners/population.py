"""The default method: networks learn from the λ-returns of their own games, while evolution chooses their design.

A run is a series of *rounds*, of a few generations each. In a round, one parent's children play each other in pairs
that differ in one gene, and all learn from those games. So do the rivals, which have other models or widths. Then the
results choose the next parent. The method `td` is a population of one, which plays itself.
"""

import numpy as np

from search.engine.trajectories import Trajectories
from selfplay.training.budget import generations_for
from selfplay.training.learners import parasites
from selfplay.training.learners.breeding import breed, select
from selfplay.training.learners.contests import Contests
from selfplay.training.learners.family_tree import draw_family_tree
from selfplay.training.learners.learner import Learner, LearnerState, Step, running_average
from selfplay.training.learners.network import Design, Network
from selfplay.training.learners.pool import Individual, Pool, blend, tallied
from selfplay.training.learners.population_settings import PopulationSettings, TdSettings
from selfplay.training.learners.workload import Workload

ROUNDS, SHORTEST_ROUND = 24, 4  # the rounds of a run, and the fewest generations in one
RIVAL_SHARE = 0.2  # of a generation's work, at most, for a rival's gradient steps
LAST_REVIVAL, REVIVAL_ROWS = 0.5, 4_000  # until this progress, units that are idle in so many positions start anew
RESTART_ROUNDS = 2  # the second round can begin from positions of the first
MOST_EPOCHS = 60


class Population(Learner[PopulationSettings]):
    """The candidate is the mean of the siblings, each as the running average of its weights."""

    settings_class = PopulationSettings

    def start(self, rng: np.random.Generator) -> Step:
        design, *others = self.settings.founders()
        weights = [self.tools.initial_weights(rng), *(self.tools.random_weights(rng, each) for each in others)]
        parent, *rivals = map(Individual, [design, *others], weights, weights)
        pool = Pool([], rivals, design, self.settings.genes.split())
        self._breed(pool, parent, 0, rng)
        more = {"parasites": parasites.first_parasites(self.tools, rng)} if self.settings.parasite_share else {}
        return Step(pool.as_state() | more, parent.player)

    def step(self, state: LearnerState, generation: int, rng: np.random.Generator) -> Step:
        pool, state, decay = Pool.of(state, self.settings.design()), dict(state), self.decay(generation)

        # 1. Play. If two siblings differ in how they play, each way gets an equal share of the work.
        workload = Workload(self.settings, self.tools, pool, generation)
        ways, games = [each.design for each in pool.siblings[: 2 if pool.is_race else 1]], []
        for design, count in zip(ways, workload.plan_games(ways), strict=True):
            workload.count(design, played := self._play(pool, design, count, generation, rng))
            games.append(self._explore(state, pool.siblings[0].player, design, played, generation, rng))

        # 2. Learn: every member moves its value of each quiet position towards the λ-return, by gradient descent.
        loss = self._learn(pool, games, decay, generation, rng) if self.settings.learning_rate else 0.0
        curves = {"learning/loss": loss, "learning/rate": pool.parent["learning_rate"] * decay}
        candidate, pool.age = blend(pool.siblings, pool.parent), pool.age + 1

        # 3. At the end of a round, select the next parent, and breed its children.
        curves |= self._curves(pool, decay) if self.settings.population > 1 else {}
        if pool.age >= max(generations_for(self.tools.stage.run_work) / ROUNDS, SHORTEST_ROUND):
            if self.settings.population > 1:
                contests = Contests(self.tools, pool, workload.plies(pool.parent), rng)
                winner = select(pool, self.settings.selection == "chance", rng)
                candidate = contests.hold(winner, "hidden" in pool.queue)
            self._breed(pool, self._revived(candidate, played, rng), generation, rng)
        return Step(state | pool.as_state(), candidate.player, curves)

    def pictures(self, state: LearnerState, generation: int) -> dict[str, bytes]:
        history = state["notes"]["history"]
        has_tree = self.settings.population > 1 and history
        return {"family_tree": draw_family_tree(history, generation)} if has_tree else {}

    def _play(self, pool: Pool, design: Design, count: int, generation: int, rng: np.random.Generator) -> Trajectories:
        """Play games within the pairs, and add the results to their tallies. Without any pair, play self-play.

        Siblings play with their averaged weights. The raw ones are noisier at a higher rate, so selection on them would
        always favour a lower rate, however much that costs later.
        """
        depth, options = self.settings.search_in(design, generation)
        players = [each.player if pool.trials else Network(each.weights, each.design) for each in pool.siblings]
        pairs, turns = np.arange(count) // 2 % max(len(pool.trials), 1), np.arange(count) % 2
        seats = (2 * pairs[:, None] + np.stack([turns, 1 - turns], axis=1)) * bool(pool.trials)
        played = self.tools.play_once(players, seats, depth, rng, **options)
        leads = played.payoffs * (1 - 2 * turns) / self.tools.game.max_payoff
        # Siblings begin alike, so later games say more. In a race, games in the cheaper way would favour its pupil.
        weight = pool.age * (design is pool.siblings[0].design)
        pool.tallies = [tallied(leads[pairs == pair], weight, tally) for pair, tally in enumerate(pool.tallies)]
        return played

    def _explore(
        self,
        state: LearnerState,
        leader: Network,
        design: Design,
        played: Trajectories,
        generation: int,
        rng: np.random.Generator,
    ) -> Trajectories:
        """Add the leader's games against any parasites, which evolve in `state`, and any restarts."""
        settings, (depth, options) = self.settings, self.settings.search_in(design, generation)
        if count := round(len(played.payoffs) * settings.parasite_share / (1 - settings.parasite_share)):
            more, state["parasites"] = parasites.play_and_select(
                self.tools, leader, state["parasites"], count, depth, design["noise"], rng
            )
            played = Trajectories.join([played, more])
        for _ in range(RESTART_ROUNDS if settings.restarts else 0):
            count = -(-settings.restarts // RESTART_ROUNDS)
            played = self.tools.with_restarts(leader, played, count, depth, design["trace_decay"], rng, **options)
        return played

    def _learn(
        self, pool: Pool, games: list[Trajectories], decay: float, generation: int, rng: np.random.Generator
    ) -> float:
        """Train every member, and return the siblings' loss. Two that race each other learn only from their own way."""
        members, settings = pool.members, self.settings
        lambdas = list(dict.fromkeys(each.design["trace_decay"] for each in members))
        sets = [dict(zip(lambdas, self.tools.training_sets(played, lambdas), strict=True)) for played in games]
        lessons, work = [], pool.work / (pool.age + 1)
        for index, each in enumerate(members):
            own = [sets[index]] if index < 2 and pool.is_race else sets
            parts = [by_lambda[each.design["trace_decay"]] for by_lambda in own]
            lesson = parts[0].joined(*parts[1:])
            positions = max(len(lesson.targets), 1)
            epochs = settings.epochs or min(lesson.played / positions, MOST_EPOCHS)
            if index >= len(pool.siblings) and each.design["model"] != pool.parent["model"]:
                epochs = min(epochs, RIVAL_SHARE * work / (positions * self.tools.learning_work(each.design)))
            lessons.append((Network(each.weights, each.design), lesson, epochs))
        results = self.tools.fit_designs(lessons, decay, rng)
        learned = [
            Individual(each.design, weights, running_average(each.average, weights, settings.averaging, generation))
            for each, (weights, _) in zip(members, results, strict=True)
        ]
        pool.siblings, pool.rivals = learned[: len(pool.siblings)], learned[len(pool.siblings) :]
        return float(np.mean([loss for _, loss in results[: len(pool.siblings)]]))

    def _revived(self, parent: Individual, played: Trajectories, rng: np.random.Generator) -> Individual:
        """Give new weights to the units that too high a rate has killed, or every descendant would lack them."""
        if self.tools.stage.progress >= LAST_REVIVAL or not self.settings.learning_rate:
            return parent
        model = self.tools.model(Network(parent.weights, parent.design))
        weights = model.revive(model.input_rows(rng.choice(played.states, REVIVAL_ROWS)), rng).vector()
        return Individual(parent.design, weights, np.where(weights == parent.weights, parent.average, weights))

    def _breed(self, pool: Pool, parent: Individual, generation: int, rng: np.random.Generator) -> None:
        mutation = self.settings.mutation * self.decay(generation + 1)
        breed(parent, Workload(self.settings, self.tools, pool, generation + 1), mutation, rng)

    def _curves(self, pool: Pool, decay: float) -> dict[str, float]:
        always = ("trace_decay", "weight_decay")
        genes = {f"learning/{name}": pool.parent[name] for name in always}
        genes |= {f"design/{name}": pool.parent[name] for name in pool.parent.keys() & set(pool.queue) - set(always)}
        spread = max((abs(lead / games) for lead, _, games in pool.tallies if games), default=0.0)
        return genes | {
            "population/fitness_spread": spread,
            "population/mutation_size": self.settings.mutation * decay,
            "population/rivals": len(pool.rivals),
        }


class TemporalDifference(Population):
    """A population of one."""

    settings_class = TdSettings
