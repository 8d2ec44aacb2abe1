"""The genes of a design: how far each mutates, and what those of the search mean."""

import math
from typing import TYPE_CHECKING, NamedTuple

from search.engine.limits import MAX_DEPTH, Selectivity, selectivity_of
from selfplay.training.learners.network import Design

if TYPE_CHECKING:
    from search.game import Game


class Gene(NamedTuple):
    """A mutation multiplies the value's distance from `origin` by a power of `step`."""

    step: float
    low: float
    high: float
    origin: float = 0.0


# These are in the order in which they are first tried.
LEARNING_GENES = {
    "learning_rate": Gene(2, 0, 1),
    "depth": Gene(1, 1, MAX_DEPTH),  # it moves by one ply
    "nodes": Gene(2, 4, 4_096),
    "trace_decay": Gene(0.5, 0, 0.98, origin=1),
    "noise": Gene(2, 0.01, 0.3),
    "weight_decay": Gene(3, 0.003, 0.3),
}
SEARCH_GENES = {"margins": Gene(2, 0.125, 16), "reductions": Gene(2, 0.125, 4), "breadth": Gene(2, 0.25, 16)}
GENES = ("hidden", *LEARNING_GENES, *SEARCH_GENES)
PLAY_GENES = ("depth", "nodes", "noise")  # a member that differs in these needs games of its own

# The thresholds that each gene of the search multiplies.
_THRESHOLDS = {
    "breadth": ("lmp_moves", "lmp_growth", "policy_margin", "policy_growth"),
    "margins": ("futility_margin", "probcut_margin", "razoring_margin"),
    "reductions": ("lmr_base", "lmr_growth", "lmr_policy"),
}
# The widest network that suits a run of `_WIDTHS_WORK`, and how that grows. Other models keep their width.
_WIDTHS = {"nnue": 256, "nnue-shared": 256, "mlp": 128, "conv": 32}
_WIDTHS_WORK, _WIDTH_EXPONENT, _MOST_WIDTH = 280, 0.3, 4


def mutated(design: Design, name: str, steps: float) -> Design:
    """Return the design with this gene moved by so many steps, which may be a fraction or negative."""
    gene = (LEARNING_GENES | SEARCH_GENES)[name]
    value = gene.origin + float(f"{(design[name] - gene.origin) * gene.step**steps:.2g}")
    return {**design, name: round(min(max(value, gene.low), gene.high), None if name == "nodes" else 10)}


def children_of(design: Design, name: str, goes_deeper: bool) -> tuple[Design, Design]:
    """Return the two designs that try a gene, with the one that steps up first. Depths are neighbours."""
    if name != "depth":
        return (mutated(design, name, 1), mutated(design, name, -1)) if name else (design, design)
    lower = max(design["depth"] - (not goes_deeper), 1)
    return {**design, "depth": min(lower + 1, MAX_DEPTH)}, {**design, "depth": lower}


def is_in_use(design: Design, name: str) -> bool:
    """Say whether a gene's children would differ. A limit on nodes replaces the depth."""
    up, down = children_of(design, name, False)
    return up != down and name != ("depth" if design["nodes"] else "nodes")


def may_grow(design: Design, run_work: float) -> bool:
    """Say whether a run of so much work could train a network that is twice as wide."""
    scale = min(2 ** round(_WIDTH_EXPONENT * math.log2(run_work / _WIDTHS_WORK)), _MOST_WIDTH)
    return design["model"] in _WIDTHS and 2 * design["hidden"] <= scale * _WIDTHS[design["model"]]


def thresholds_of(design: Design, game: "Game") -> dict[str, float]:
    """Return those of the selective search's thresholds that a design changes."""
    usual, flags = selectivity_of(game), Selectivity.flags()
    return {
        name: min(round(getattr(usual, name) * design[gene], 6), flags[name].metadata["range"][1])
        for gene, names in _THRESHOLDS.items()
        for name in names
        if design.get(gene, 1) != 1
    }


def shape_text(design: Design) -> str:
    """Name a design's model and width, as in "conv 32"."""
    return f"{design['model']} {design.get('hidden', '')}".strip()


def design_text(design: Design) -> str:
    """Describe a design in a sentence. That of a method which does not learn from returns needs none."""
    if "trace_decay" not in design:
        return ""
    unit = "channels" if design["model"] == "conv" else "units"
    width = f" with {design['hidden']} {unit}" if "hidden" in design else ""
    search = f"{design['nodes']} nodes a move" if design.get("nodes") else f"depth {design['depth']}"
    text = (
        f"Its design is {design['model']}{width}, trained on games at {search} with {100 * design['noise']:g}% random "
        f"moves, a lambda of {design['trace_decay']:g}, a learning rate of {design['learning_rate']:g} and a weight "
        f"decay of {design['weight_decay']:g}"
    )
    changed = [f"{design[name]:g} times the usual {name}" for name in SEARCH_GENES if design.get(name, 1) != 1]
    return text + (f"; its search has {' and '.join(changed)}." if changed else ".")
