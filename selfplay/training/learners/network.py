"""A network as training holds it: a flat vector of weights, and its design."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

# The settings in which a network differs from its run, by the names of their flags, such as `model` and `hidden`.
Design = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Network:
    weights: np.ndarray
    design: Design = field(default_factory=dict)

    def with_weights(self, weights: np.ndarray) -> "Network":
        return replace(self, weights=weights)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Network) and self.design == other.design and np.array_equal(self.weights, other.weights)
        )


Member = np.ndarray | Network  # a plain vector has the run's own design
Members = np.ndarray | Sequence[Member]


def as_network(member: Member) -> Network:
    return member if isinstance(member, Network) else Network(member)
