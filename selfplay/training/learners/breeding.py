"""Selection among siblings, and the breeding of the next ones."""

import math

import numpy as np

from selfplay.training.learners.genes import LEARNING_GENES, PLAY_GENES, SEARCH_GENES, children_of, is_in_use, mutated
from selfplay.training.learners.network import Design
from selfplay.training.learners.pool import Individual, Pool, blend, lead_of
from selfplay.training.learners.workload import Workload

LAST_TRIAL = 0.8  # after this progress, the rate is too low for a gene to show its effect
SIGNIFICANCE = 2.0  # the standard errors by which a sibling must lead
# The Elo by which a step up or down must lead. A round flatters a step down, such as a lower rate or a shallower
# search, whose cost shows only later.
LEAD_UP, LEAD_DOWN = 8, 25
FULL_LEAD = 100  # this earns a whole step, and the gene is then tried again at once
PAIR_SHARE = 0.12  # of a game's work, for the gradient steps of a further pair of siblings
HISTORY = 200  # rounds in the family tree


def select(pool: Pool, by_chance: bool, rng: np.random.Generator) -> Individual:
    """Return the blend of the siblings that did not clearly lose, with each gene moved towards its winner."""
    design, kept = pool.parent, dict(enumerate(pool.siblings))
    for pair, (gene, tally) in enumerate(zip(pool.trials, pool.tallies, strict=True)):
        elo, errors = (FULL_LEAD * rng.choice([-1, 1]), math.inf) if by_chance else lead_of(tally)
        if abs(errors) > SIGNIFICANCE and not -LEAD_DOWN < elo < LEAD_UP:
            del kept[2 * pair + (elo > 0)]
            if gene == "depth":
                design = {**design, gene: kept[2 * pair + (elo < 0)].design[gene]}
            elif gene:
                design = mutated(design, gene, min(max(elo / FULL_LEAD, -1), 1))
        if gene and (abs(elo) < FULL_LEAD or gene in PLAY_GENES):
            pool.requeue(gene)
    racers = 2 * pool.is_race  # they saw only half of the games
    return blend([each for index, each in kept.items() if index >= racers], design)


def breed(parent: Individual, workload: Workload, mutation: float, rng: np.random.Generator) -> None:
    """Begin a round with the workload's generation: give the parent as many pairs of children as are affordable."""
    pool, tools, design, progress = workload.pool, workload.tools, parent.design, workload.tools.stage.progress
    spare = PAIR_SHARE * workload.game_work(design) / (2 * workload.plies(design) * tools.learning_work(design))
    pairs = min(1 + int(spare), workload.settings.population // 2)

    # Each pair tries a gene from the front of the queue. At most one pair races, and it comes first.
    genes = [name for name in pool.queue if name in LEARNING_GENES and is_in_use(design, name)]
    genes *= progress < LAST_TRIAL
    races = [name for name in genes[:pairs] if name in PLAY_GENES][:1]
    pool.trials = [*races, *(name for name in genes if name not in PLAY_GENES), *[""] * pairs][:pairs]

    pool.siblings = []
    for gene in pool.trials:
        noise = mutation * tools.noise_for(design, rng)
        children = children_of(design, gene, goes_deeper=rng.random() < progress)
        for sign, child in zip((1, -1), children, strict=True):
            pool.siblings.append(Individual(child, parent.weights + sign * noise, parent.average + sign * noise))
    if pool.trials == races:  # some sibling must learn from all the games
        pool.siblings.append(parent)
    pool.rivals = [each.with_design(_beside(each.design, design)) for each in pool.rivals]
    pool.parent, pool.tallies, pool.age, pool.work = design, [[0.0, 0.0, 0.0] for _ in pool.trials], 0, 0.0
    members = [each.design for each in pool.members]
    pool.history = [*pool.history[1 - HISTORY :], [workload.generation - 1, design, members]]


def _beside(rival: Design, parent: Design) -> Design:
    """Return a rival's design with the parent's genes: those of the games, or all if it has the same model."""
    names = LEARNING_GENES | SEARCH_GENES if rival["model"] == parent["model"] else ("depth", "noise", "trace_decay")
    return {**rival, **{name: parent[name] for name in names}}
