"""Contests at equal thinking cost, which choose a population's model, its width and its search's thresholds.

The training games cannot judge these: their searches are too small to show what speed and pruning are worth.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from selfplay.training.learners.genes import SEARCH_GENES, may_grow, mutated, shape_text
from selfplay.training.learners.network import Design
from selfplay.training.learners.pool import Individual, Pool, Tally, lead_of, tallied

if TYPE_CHECKING:
    from selfplay.training.learners.tools import LearnerTools

WORK_SHARE = 0.08  # the contests that end a round take this share of its work
PAIRS, LEAST_PAIRS = 64, 8  # of games in a contest
MOVE_WORK = (4e-5, 4e-3)  # the least and the most; within these, a contest takes what its share allows
SEARCH_MOVE_WORK = 2e-4  # the least at which thresholds matter
PRICE = 20  # the Elo that a network must lead by, early in a run, for each halving of the games that it would bring
GROWTH_CREDIT = 60  # the Elo that a wider network has still to gain, and that a blend of siblings has over one network
TRUSTED, GROWN_BY, SETTLED = 0.12, 0.4, 0.75  # by this progress: rivals can be judged, growth ends, rivals go
SEARCH_FROM, SEARCH_PAIRS = 0.3, 300  # thresholds are tried from this progress on, each in at most so many pairs
CLEAR, SIGNIFICANT = 4.0, 1.5  # leads in standard errors


@dataclass
class Contests:
    """The contests at the end of one round. They change the `pool`."""

    tools: "LearnerTools"
    pool: Pool
    plies: float  # in a game
    rng: np.random.Generator

    def hold(self, leader: Individual, may_widen: bool) -> Individual:
        """Return the parent of the next round."""
        pool, stage = self.pool, self.tools.stage
        if stage.run_work > 2 * pool.run_work:  # a width that lost in a short run may win in a long one
            pool.leads, pool.run_work = {}, stage.run_work
        genes = [name for name in pool.queue if name in SEARCH_GENES and stage.progress >= SEARCH_FROM]
        work = WORK_SHARE * pool.work / max(len(pool.rivals) + bool(genes), 1)
        challengers, pool.rivals = pool.rivals, []
        for rival in challengers:
            leader = self._challenge(leader, rival, work)
        if genes and work >= LEAST_PAIRS * self.plies * SEARCH_MOVE_WORK:
            leader = self._try_thresholds(leader, genes[0], work)
        is_alone = all(each.design["model"] != leader.design["model"] for each in pool.rivals)
        if may_widen and is_alone and stage.progress < GROWN_BY and may_grow(leader.design, stage.run_work):
            wider = self._widened(leader)
            if shape_text(wider.design) not in pool.leads:  # it has not lost before
                pool.rivals.append(wider)
        return leader

    def _challenge(self, leader: Individual, rival: Individual, work: float) -> Individual:
        """Return the better of the two. The other stays as a rival, unless it is behind and not gaining."""
        progress, is_kin = self.tools.stage.progress, rival.design["model"] == leader.design["model"]
        elo = lead_of(self._play(rival, leader, work, MOVE_WORK[0]))[0]
        past = self.pool.leads.setdefault(shape_text(rival.design), [])
        past[:] = [*past[-3:], elo]

        bar = (self._promise(leader.design, is_kin) - self._promise(rival.design, is_kin)) * (1 - progress)
        if np.mean(past[-2:]) > bar and elo > bar:
            self.pool.leads[shape_text(leader.design)] = []
            self.pool.rivals += [] if is_kin or progress >= SETTLED else [leader]
            return rival
        # In four more rounds it would be this far ahead, if it went on gaining as it has.
        outlook = (3 * sum(past[2:]) - 2 * sum(past[:2])) / 2 if len(past) == 4 else math.inf
        if progress < TRUSTED or (progress < SETTLED and max(outlook, elo) > bar):
            self.pool.rivals.append(rival)
        return leader

    def _try_thresholds(self, leader: Individual, gene: str, work: float) -> Individual:
        """Play a step up in a gene of the search against a step down. The evidence adds up over the rounds."""
        pool = self.pool
        up, down = (leader.with_design(mutated(leader.design, gene, steps)) for steps in (1, -1))
        pool.search_tally = self._play(up, down, work, SEARCH_MOVE_WORK, pool.search_tally)
        errors = lead_of(pool.search_tally)[1]
        if abs(errors) > 2 or pool.search_tally[2] >= SEARCH_PAIRS:
            pool.search_tally = [0.0, 0.0, 0.0]
            pool.requeue(gene)
            if abs(errors) > SIGNIFICANT:
                return leader.with_design(mutated(leader.design, gene, math.copysign(0.5, errors)))
        return leader

    def _play(self, one: Individual, other: Individual, work: float, least: float, tally: Tally | None = None) -> Tally:
        """Play as many games as the work allows, or a quarter of them if those are clear. Return the first's tally."""
        plies = 2 * self.plies
        move_work = min(max(work / (PAIRS * plies), least), MOVE_WORK[1])
        pairs = max(round(work / (move_work * plies)), LEAST_PAIRS)
        for count in (pairs // 4, pairs - pairs // 4):
            leads = self.tools.duel(one.player, other.player, count, 1, self.rng, work=move_work)
            tally = tallied(leads / (2 * self.tools.game.max_payoff), before=tally)
            if abs(lead_of(tally)[1]) > CLEAR:
                break
        assert tally is not None
        return tally

    def _widened(self, parent: Individual) -> Individual:
        """Return a child that is twice as wide, and computes the same function."""
        design, seed = {**parent.design, "hidden": 2 * parent.design["hidden"]}, self.rng.integers(2**63)
        weights, average = (
            self.tools.grown(parent.player.with_weights(each), design, np.random.default_rng(seed))
            for each in (parent.weights, parent.average)
        )
        return Individual(design, weights, average)

    def _promise(self, design: Design, is_kin: bool) -> float:
        """Estimate in Elo what a design would gain by leading: a slow one plays less, a wide one has units to fill."""
        nodes = design["nodes"] or self.tools.profile.nodes_at(design["depth"])
        work = nodes * self.tools.node_work(design) + 2 * self.tools.learning_work(design)
        return is_kin * GROWTH_CREDIT * math.log2(design.get("hidden", 1)) - PRICE * math.log2(work)
