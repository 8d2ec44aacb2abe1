"""The default method: networks learn from the λ-returns of their own games, while evolution chooses their design.

A run is a series of *rounds*, of a few generations each. In a round, one parent's children play each other in pairs
that differ in one gene, and all learn from those games. So do the rivals, which have other models or widths. Then the
results choose the next parent. The method `td` is a population of one, which plays itself.
"""

import math

import numpy as np

from search.engine.trajectories import Trajectories
from selfplay.training.budget import generations_for
from selfplay.training.learners import parasites
from selfplay.training.learners.contests import Contests
from selfplay.training.learners.family_tree import draw_family_tree
from selfplay.training.learners.genes import LEARNING_GENES, PLAY_GENES, SEARCH_GENES, children_of, is_in_use, mutated
from selfplay.training.learners.learner import Learner, LearnerState, Step, running_average
from selfplay.training.learners.network import Design, Network
from selfplay.training.learners.pool import Individual, Pool, blend, lead_of, tallied
from selfplay.training.learners.population_settings import PopulationSettings, TdSettings

ROUNDS, SHORTEST_ROUND = 24, 4  # the rounds of a run, and the fewest generations in one
LAST_TRIAL = 0.8  # after this progress, the rate is too low for a gene to show its effect
SIGNIFICANCE = 2.0  # the standard errors by which a sibling must lead
# The Elo by which a step up or down must lead. A round flatters a step down, such as a lower rate or a shallower
# search, whose cost shows only later.
LEAD_UP, LEAD_DOWN, FULL_LEAD = 8, 25, 100  # a full lead earns a whole step
RIVAL_SHARE = 0.2  # of a generation's work, at most, for a rival's gradient steps
PAIR_SHARE = 0.12  # and for those of a further pair of siblings
LAST_REVIVAL, REVIVAL_ROWS = 0.5, 4_000  # until this progress, units that are idle in so many positions start anew
RESTART_ROUNDS = 2  # the second round can begin from positions of the first
MOST_EPOCHS = 60
HISTORY = 200  # rounds in the family tree
PLY_WORK = 1.5e-6  # of recording a position, and putting it into a training set
MOST_WORDS = 60_000_000  # in the states of a generation's games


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
        ways = [each.design for each in pool.siblings[: 2 if pool.is_race else 1]]
        games = {}
        for design, count in zip(ways, self._game_counts(pool, ways, generation), strict=True):
            played = self._play(pool, design, count, generation, rng)
            games[_way(design)] = self._explore(state, pool.siblings[0].player, design, played, generation, rng)

        # 2. Learn: every member moves its value of each quiet position towards the λ-return, by gradient descent.
        loss = self._learn(pool, games, decay, generation, rng) if self.settings.learning_rate else 0.0
        curves = {"learning/loss": loss, "learning/rate": pool.parent["learning_rate"] * decay}
        candidate, pool.age = blend(pool.siblings, pool.parent), pool.age + 1

        # 3. At the end of a round, select the next parent, and breed its children.
        if self.settings.population > 1:
            curves |= self._curves(pool, decay)
            if pool.age >= max(generations_for(self.tools.stage.run_work) / ROUNDS, SHORTEST_ROUND):
                candidate = self._select(pool, rng)
                candidate = Contests(self.tools, pool, self._size(pool, pool.parent, generation)[1], rng).hold(
                    candidate, "hidden" in pool.queue
                )
                self._breed(pool, self._revived(candidate, played, rng), generation, rng)
        return Step(state | pool.as_state(), candidate.player, curves)

    def pictures(self, state: LearnerState, generation: int) -> dict[str, bytes]:
        history = state["notes"]["history"]
        return (
            {"family_tree": draw_family_tree(history, generation)} if self.settings.population > 1 and history else {}
        )

    def _game_counts(self, pool: Pool, ways: list[Design], generation: int) -> list[int]:
        """Return the number of games to play in each of these ways."""
        tools, stage = self.tools, self.tools.stage
        works = np.array([self._game_work(pool, design, generation) for design in ways])
        shares = (1 / works) / np.sum(1 / works)
        plies = self._size(pool, ways[0], generation)[1]
        game_work = float(shares @ works) + plies * (len(pool.siblings) - 1) * tools.learning_work(pool.parent)
        most = MOST_WORDS / (2 * (tools.game.state_words + 8) * plies)
        count = self.settings.generation_games or max(round(min(stage.games, stage.work / game_work, most)), 2)
        pool.work += count * game_work
        count -= int(self.settings.parasite_share * count)
        first = max(round(shares[0] * count), 1)
        return [first, max(count - first, 1)][: len(ways)]

    def _size(self, pool: Pool, design: Design, generation: int) -> list[float]:
        """Return the nodes and the plies of a game, as last counted or else as estimated."""
        depth, options = self.settings.search_in(design, generation)
        profile = self.tools.profile
        nodes = max(options["nodes"], profile.branching) if options["nodes"] else profile.nodes_at(depth)
        return pool.sizes.get(_search_name(design, depth, options["nodes"]), [nodes * profile.length, profile.length])

    def _game_work(self, pool: Pool, design: Design, generation: int) -> float:
        """Return the work of playing a game in this way, and of learning from it once."""
        nodes, plies = self._size(pool, design, generation)
        return nodes * self.tools.node_work(design) + plies * (PLY_WORK + self.tools.learning_work(design))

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
        size = [float(played.plies["nodes"].sum() / count), len(played.plies) / count]
        pool.sizes[_search_name(design, depth, options["nodes"])] = size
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
        self, pool: Pool, games: dict[str, Trajectories], decay: float, generation: int, rng: np.random.Generator
    ) -> float:
        """Train every member, and return the siblings' loss. Two that race each other learn only from their own way."""
        members, settings = pool.members, self.settings
        lambdas = list(dict.fromkeys(each.design["trace_decay"] for each in members))
        sets = {way: dict(zip(lambdas, self.tools.training_sets(games[way], lambdas), strict=True)) for way in games}
        lessons, work = [], pool.work / (pool.age + 1)
        for index, each in enumerate(members):
            parts = [
                sets[way][each.design["trace_decay"]]
                for way in ([_way(each.design)] if index < 2 and pool.is_race else games)
            ]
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

    def _select(self, pool: Pool, rng: np.random.Generator) -> Individual:
        """Return the blend of the siblings that did not clearly lose, with each gene moved towards its winner."""
        design, kept = pool.parent, dict(enumerate(pool.siblings))
        for pair, (gene, tally) in enumerate(zip(pool.trials, pool.tallies, strict=True)):
            elo, errors = (
                lead_of(tally) if self.settings.selection == "results" else (FULL_LEAD * rng.choice([-1, 1]), math.inf)
            )
            if abs(errors) > SIGNIFICANCE and not -LEAD_DOWN < elo < LEAD_UP:
                del kept[2 * pair + (elo > 0)]
                if gene == "depth":
                    design = {**design, gene: kept[2 * pair + (elo < 0)].design[gene]}
                elif gene:
                    design = mutated(design, gene, min(max(elo / FULL_LEAD, -1), 1))
            if gene and (
                abs(elo) < FULL_LEAD or gene in PLAY_GENES
            ):  # after a whole step, the gene is tried again at once
                pool.queue.append(pool.queue.pop(pool.queue.index(gene)))
        if pool.is_race:  # these two saw only half of the games
            kept = {index: each for index, each in kept.items() if index >= 2}
        return blend(list(kept.values()), design)

    def _revived(self, parent: Individual, played: Trajectories, rng: np.random.Generator) -> Individual:
        """Give new weights to the units that too high a rate has killed, or every descendant would lack them."""
        if self.tools.stage.progress >= LAST_REVIVAL or not self.settings.learning_rate:
            return parent
        model = self.tools.model(Network(parent.weights, parent.design))
        weights = model.revive(model.input_rows(rng.choice(played.states, REVIVAL_ROWS)), rng).vector()
        return Individual(parent.design, weights, np.where(weights == parent.weights, parent.average, weights))

    def _breed(self, pool: Pool, parent: Individual, generation: int, rng: np.random.Generator) -> None:
        """Begin a round: give the parent as many pairs of children as the cost of their learning allows."""
        settings, tools, design = self.settings, self.tools, parent.design
        plies = self._size(pool, design, generation + 1)[1]
        spare = PAIR_SHARE * self._game_work(pool, design, generation + 1) / (2 * plies * tools.learning_work(design))
        pairs = min(1 + int(spare), settings.population // 2)
        genes = [name for name in pool.queue if name in LEARNING_GENES and is_in_use(design, name)]
        genes *= tools.stage.progress < LAST_TRIAL
        races = [name for name in genes[:pairs] if name in PLAY_GENES][:1]
        pool.trials = [*races, *(name for name in genes if name not in PLAY_GENES), *[""] * pairs][:pairs]
        pool.siblings = []
        for gene in pool.trials:
            noise = settings.mutation * self.decay(generation + 1) * tools.noise_for(design, rng)
            for sign, child in zip(
                (1, -1), children_of(design, gene, rng.random() < tools.stage.progress), strict=True
            ):
                pool.siblings.append(Individual(child, parent.weights + sign * noise, parent.average + sign * noise))
        if pool.trials == races:  # some sibling must learn from all the games
            pool.siblings.append(parent)
        pool.rivals = [each.with_design(_beside(each.design, design)) for each in pool.rivals]
        pool.parent, pool.tallies, pool.age, pool.work = design, [[0.0, 0.0, 0.0] for _ in pool.trials], 0, 0.0
        pool.history = [*pool.history[1 - HISTORY :], [generation, design, [each.design for each in pool.members]]]

    def _curves(self, pool: Pool, decay: float) -> dict[str, float]:
        genes = {f"learning/{name}": pool.parent[name] for name in ("trace_decay", "weight_decay")}
        genes |= {
            f"design/{name}": pool.parent[name]
            for name in pool.queue
            if name in pool.parent and f"learning/{name}" not in genes
        }
        spread = max((abs(lead / games) for lead, _, games in pool.tallies if games), default=0.0)
        return genes | {
            "population/fitness_spread": spread,
            "population/mutation_size": self.settings.mutation * decay,
            "population/rivals": len(pool.rivals),
        }


class TemporalDifference(Population):
    """A population of one."""

    settings_class = TdSettings


def _beside(rival: Design, parent: Design) -> Design:
    """Return a rival's design with the parent's genes: those of the games, or all if it has the same model."""
    names = LEARNING_GENES | SEARCH_GENES if rival["model"] == parent["model"] else ("depth", "noise", "trace_decay")
    return {**rival, **{name: parent[name] for name in names}}


def _way(design: Design) -> str:
    return str([design[name] for name in PLAY_GENES])


def _search_name(design: Design, depth: int, nodes: int) -> str:
    return f"{design['model']} {depth} {nodes}"
