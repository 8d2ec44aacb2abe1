"""Bringing what earlier releases stored of a run up to date."""

from typing import Any

import numpy as np

from selfplay.training.learners.network import Network
from selfplay.training.learners.population import first_state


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
    networks, averages = (
        _networks(old.pop("weights")),
        _networks(old.pop("average" if "average" in old else "averages")),
    )
    # The Lamarckian scheme, which kept a mutation size for each member, began each from a network of its own.
    families = np.zeros(len(networks), int) if old.pop("mutation", None) is None else np.arange(len(networks))
    learner = first_state(networks, families, settings["trace_decay"], settings.get("weight_decay", 0.0))
    return saved | {f"learner.{name}": value for name, value in (learner | old | {"averages": averages}).items()}


def _networks(weights: np.ndarray) -> list[Network]:
    return list(map(Network, np.atleast_2d(weights)))
