"""How far a search goes, and which refinements it uses."""

from dataclasses import dataclass, replace

from search.errors import check_range

DEFAULT_DEPTH = 4
MAX_DEPTH = 64
MAX_NODES = 10**15
MAX_MS = 24 * 60 * 60 * 1000


@dataclass(frozen=True)
class Limits:
    """A search stops at whichever limit it meets first. With none, it goes to `DEFAULT_DEPTH`."""

    depth: int | None = None  # full-width plies before quiescence
    nodes: int | None = None
    ms: float | None = None

    def __post_init__(self) -> None:
        if self.depth is not None:
            check_range("depth", self.depth, 1, MAX_DEPTH)
        if self.nodes is not None:
            check_range("nodes", self.nodes, 1, MAX_NODES)
        if self.ms is not None:
            check_range("ms", self.ms, 0.01, MAX_MS, whole=False)

    def __str__(self) -> str:
        budget = [f"{value:,} {unit}" for value, unit in ((self.nodes, "nodes"), (self.ms, "ms")) if value]
        return ", ".join([f"depth {self.deepest}", *budget] if self.depth or not budget else budget)

    def at_most(self, ms: float) -> "Limits":
        return Limits(self.deepest, self.nodes, min(self.ms or ms, ms))

    @property
    def by_depth_alone(self) -> bool:
        return self.nodes is None and self.ms is None

    @property
    def deepest(self) -> int:
        return self.depth or (DEFAULT_DEPTH if self.by_depth_alone else MAX_DEPTH)


@dataclass(frozen=True)
class Refinements:
    """At a fixed depth, the first four change only the work done; the others can change the value."""

    ordering: bool = True  # try the likeliest moves first
    deepening: bool = True  # search to depth 1, 2, 3... and let each pass guide the next
    table: bool = True  # remember searched positions
    line: bool = True  # keep the principal variation
    quiescence: bool = True  # play out captures before evaluating
    repetition: bool = True  # see the draws by repetition and by lack of progress
    quick_wins: bool = True  # prefer a quick win and a slow loss
    extend_forced: bool = False  # a side's only move costs no depth
    extend_to_even: bool = False  # end lines on the searcher's turn, and two plies later if it must then capture
    selective: bool | None = None  # search unlikely lines less deep; unless told, only under a limit on nodes or time

    def under(self, limits: Limits) -> "Refinements":
        return replace(self, selective=not limits.by_depth_alone) if self.selective is None else self
