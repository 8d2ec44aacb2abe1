"""A picture of a population's family tree, drawn through the designs that it has tried."""

import io
from typing import Any

from selfplay.training.learners.genes import shape_text

_GENES = {
    "learning_rate": "learning rate",
    "depth": "depth",
    "nodes": "nodes",
    "trace_decay": "λ",
    "noise": "noise",
    "weight_decay": "weight decay",
}
_OTHERS = "0.7"


def draw_family_tree(history: list[Any], last: int) -> bytes:
    """Return a PNG of each round's parent, in the colour of its model and width, and of its children and rivals.

    Each entry of `history` has the generation after which a round began, its parent's design and its members' designs.
    """
    from matplotlib.figure import Figure  # slow to import

    shapes = list(dict.fromkeys(shape_text(design) for *_, members in history for design in members))
    limits = {"nodes" if parent["nodes"] else "depth" for _, parent, _ in history}
    genes = {name: label for name, label in _GENES.items() if name in limits or name not in ("depth", "nodes")}
    figure = Figure(figsize=(8, 8), dpi=90)
    figure.subplots_adjust(left=0.15, right=0.97, top=0.93, bottom=0.07, hspace=0.2)
    figure.suptitle("The design that led in each round, with its children and rivals in grey")
    top, *panels = figure.subplots(1 + len(genes), sharex=True)
    for (start, parent, members), end in zip(history, [*(each[0] for each in history[1:]), last], strict=True):
        shape = shape_text(parent)
        colour = f"C{shapes.index(shape)}"
        top.hlines(list({shapes.index(shape_text(design)) for design in members}), start, end, _OTHERS)
        top.hlines(shapes.index(shape), start, end, colour, linewidth=6)
        for axes, name in zip(panels, genes, strict=True):
            for value in {design[name] for design in members if shape_text(design) == shape} - {parent[name]}:
                axes.plot([start, (3 * start + end) / 4, end], [parent[name], value, value], color=_OTHERS, linewidth=1)
            axes.hlines(parent[name], start, end, colour, linewidth=2.5)
    top.set(yticks=range(len(shapes)), yticklabels=shapes, ylim=(-0.7, len(shapes) - 0.3))
    for axes, label in zip(panels, genes.values(), strict=True):
        axes.set_ylabel(label)
        axes.locator_params(axis="y", integer=label in limits)
    panels[-1].set_xlabel("generation")
    panels[-1].locator_params(axis="x", integer=True)
    figure.savefig(picture := io.BytesIO(), format="png")
    return picture.getvalue()
