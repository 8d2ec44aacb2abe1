"""Bringing what earlier releases stored of a run up to date."""

from typing import Any

import numpy as np

from selfplay.training.learners.network import Network
from selfplay.training.learners.pool import Individual, Pool


def current_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Drop the choice between the two schemes of `population`, of which one remains."""
    return {name: value for name, value in settings.items() if name != "scheme" or value not in ("pbt", "lamarckian")}


def current_state(saved: dict[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
    """Convert the arrays of a run folder of version 1 or 2, whose networks were the rows of matrices."""
    saved = saved | {name: _networks(saved[name]) for name in saved.keys() & {"champions", "progress.weights"}}
    if settings.get("method") == "book":
        saved["learner.fingerprint"] = ~saved["learner.fingerprint"].astype(np.int64)  # see `has_fingerprint`
    if settings.get("method") not in ("population", "td"):
        return saved
    old = {name.removeprefix("learner."): saved.pop(name) for name in list(saved) if name.startswith("learner.")}
    weights, averages = np.atleast_2d(old["weights"]), np.atleast_2d(old["average" if "average" in old else "averages"])
    count = len(weights)
    genes = {
        "learning_rate": np.minimum(settings["learning_rate"] * old.get("rates", np.ones(count)), 1),
        "trace_decay": old.get("trace_decays", np.full(count, settings["trace_decay"])),
        "weight_decay": old.get("weight_decays", np.full(count, settings.setdefault("weight_decay", 0.0))),
    }
    # The best member becomes the parent. The others stay as its rivals, until they lose.
    parent, *rivals = (
        Individual({name: float(values[row]) for name, values in genes.items()}, weights[row], averages[row])
        for row in np.argsort(-old.get("fitness", np.zeros(count)), kind="stable")
    )
    learner = Pool([parent], rivals, parent.design, list(genes) if rivals else []).as_state()
    learner |= {name: old[name] for name in old.keys() & {"parasites"}}
    return saved | {f"learner.{name}": value for name, value in learner.items()}


def _networks(weights: np.ndarray) -> list[Network]:
    return list(map(Network, np.atleast_2d(weights)))
