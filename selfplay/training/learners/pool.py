"""A population's members, and what it has found out about them."""

import json
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from selfplay.matches import statistics
from selfplay.training.learners.genes import PLAY_GENES
from selfplay.training.learners.learner import LearnerState, Notes
from selfplay.training.learners.network import Design, Network

Tally = list[float]  # the weighted sums of a lead, of its variance between equals, and of its games

_MOST_SCORE = 0.999


@dataclass(frozen=True)
class Individual:
    """A design, the weights that gradient descent moves, and their running average, with which it plays."""

    design: Design
    weights: np.ndarray
    average: np.ndarray

    @property
    def player(self) -> Network:
        return Network(self.average, self.design)

    def with_design(self, design: Design) -> "Individual":
        return replace(self, design=design)


@dataclass
class Pool:
    """The *siblings* are children of one parent, in pairs that differ in one gene. The *rivals* have other shapes."""

    siblings: list[Individual]
    rivals: list[Individual]
    parent: Design
    queue: list[str]  # the genes, with the next to be tried in front
    trials: list[str] = field(default_factory=list)  # the gene of each pair; its first sibling has taken a step up
    tallies: list[Tally] = field(default_factory=list)  # of each pair's first sibling
    age: int = 0  # the generations of this round so far
    work: float = 0.0  # of those
    sizes: dict[str, list[float]] = field(default_factory=dict)  # the nodes and plies of a game, by its search
    leads: dict[str, list[float]] = field(default_factory=dict)  # each rival's latest leads in Elo, by its shape
    run_work: float = 0.0  # that the run was planned to have when those began
    search_tally: Tally = field(default_factory=lambda: [0.0, 0.0, 0.0])  # of the next gene of the search
    history: list[Any] = field(default_factory=list)  # the generation, the parent and the other designs, by round

    @staticmethod
    def of(state: LearnerState, usual: Design) -> "Pool":
        """Read a state. Its designs take what they lack from the `usual` one."""
        notes = json.loads(json.dumps(state["notes"]))  # a deep copy, which is quicker this way
        pairs, count = zip(state["networks"], state["averages"], strict=True), notes.pop("siblings")
        members = [Individual(_filled(each.design, usual), each.weights, average.weights) for each, average in pairs]
        return Pool(members[:count], members[count:], **notes | {"parent": _filled(notes["parent"], usual)})

    def as_state(self) -> LearnerState:
        notes = {each.name: getattr(self, each.name) for each in fields(self) if each.name != "rivals"}
        return {
            "networks": [Network(each.weights, each.design) for each in self.members],
            "averages": [each.player for each in self.members],
            "notes": Notes(notes, siblings=len(self.siblings)),
        }

    def requeue(self, gene: str) -> None:
        self.queue.append(self.queue.pop(self.queue.index(gene)))

    @property
    def is_race(self) -> bool:
        """Whether the first two siblings differ in how they play, so that each needs games of its own."""
        return bool(self.trials) and self.trials[0] in PLAY_GENES

    @property
    def members(self) -> list[Individual]:
        return self.siblings + self.rivals


def _filled(design: Design, usual: Design) -> Design:
    return design if "model" in design else {**usual, **design}


def blend(members: list[Individual], design: Design) -> Individual:
    """Return the mean of networks that have only lately parted. It has less noise than any of them."""
    weights, averages = [each.weights for each in members], [each.average for each in members]
    return Individual(design, np.mean(weights, axis=0), np.mean(averages, axis=0))


def tallied(leads: np.ndarray, weight: float = 1.0, before: Tally | None = None) -> Tally:
    """Add independent results to a tally. Each is a lead from -1 to 1."""
    sums = np.array([weight * leads.sum(), weight**2 * np.square(leads).sum(), weight * len(leads)])
    return (sums + (before or 0)).tolist()


def lead_of(tally: Tally) -> tuple[float, float]:
    """Return a tally's lead in Elo, and in standard errors."""
    lead, variance, games = tally
    return (statistics.elo((1 + _MOST_SCORE * lead / games) / 2), lead / variance**0.5) if variance else (0.0, 0.0)
