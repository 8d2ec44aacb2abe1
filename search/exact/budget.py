"""How much an exact answer may cost."""

from dataclasses import dataclass

from search.engine.limits import MAX_NODES
from search.errors import SelfplayError, check_range

MAX_SECONDS = 10**7
MAX_MEMORY = 32_768
MEGABYTE = 1 << 20


class OutOfReachError(SelfplayError):
    """An exact answer would cost more than its budget."""


@dataclass(frozen=True)
class Budget:
    """For one position, or one count."""

    seconds: float = 60.0
    nodes: int = MAX_NODES
    memory: int = 512  # in megabytes, endgame tables aside

    def __post_init__(self) -> None:
        check_range("seconds", self.seconds, 0.001, MAX_SECONDS, whole=False)
        check_range("nodes", self.nodes, 1, MAX_NODES)
        check_range("memory", self.memory, 1, MAX_MEMORY)

    def spent(self, nodes: int, seconds: float) -> str | None:
        """The limit that has been reached, if one has."""
        if nodes >= self.nodes:
            return f"{self.nodes:,} nodes (--nodes)"
        return f"{self.seconds:g} seconds (--seconds)" if seconds >= self.seconds else None
