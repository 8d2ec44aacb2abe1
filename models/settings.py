"""Settings that decide each model's shape. They are apart from the models so that `--help` need not load torch."""

from dataclasses import dataclass

from search.errors import SelfplayError
from search.support.settings import CheckedSettings, setting

MAX_ROTE_BITS = 22


@dataclass(frozen=True)
class ModelSettings(CheckedSettings):
    """The base class of every model's settings. A checkpoint stores them as its `architecture`."""


@dataclass(frozen=True)
class MlpSettings(ModelSettings):
    hidden: int = setting(128, "Units in the hidden layer.", 1, 4_096)
    second_hidden: int = setting(0, "Units in a second hidden layer; 0 for none.", 0, 64)


@dataclass(frozen=True)
class NnueSettings(ModelSettings):
    """Settings of the `nnue` and `nnue-shared` models."""

    hidden: int = setting(128, "Units in the hidden layer.", 1, 1_024)
    derived: int = setting(0, "1 if an nnue also reads the inputs that the game derives, such as its legal moves.")
    symmetric: int = setting(0, "1 if an nnue's units come in sets that share weights, one for each symmetry.")


@dataclass(frozen=True)
class ConvSettings(ModelSettings):
    hidden: int = setting(32, "Channels in each cell, rounded up to a multiple of 32.", 1, 512)
    window: int = setting(5, "In conv, the width of the square that each cell sees: an odd number.", 1, 9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.window % 2:
            raise SelfplayError(f"window must be odd, so that its cell is in the middle, not {self.window}")


@dataclass(frozen=True)
class TesauroSettings(ModelSettings):
    hidden: int = setting(80, "Units in the hidden layer.", 1, 1_024)


@dataclass(frozen=True)
class RootViewSettings(ModelSettings):
    """Settings of `ntuple`, `fogel1999` and `blondie24`. The learner sets them; they have no flags."""

    root_view: int = setting(1, "1 if a search evaluates every leaf from the searcher's point of view.", is_flag=False)


@dataclass(frozen=True)
class PolynomialSettings(ModelSettings):
    """Settings of the `polynomial` model. The learner sets them; they have no flags."""

    rote_bits: int = setting(
        0, "The rote-learning table has 2^N slots; 0 for no table.", 0, MAX_ROTE_BITS, is_flag=False
    )


@dataclass(frozen=True)
class TracedSettings(ModelSettings):
    """Settings of a user's network that has been compiled. They have no flags."""

    graph: str = setting("", "The network's operations, as JSON.", is_flag=False)


@dataclass(frozen=True)
class ModuleSettings(ModelSettings):
    """Settings of a user's network that plays through torch. They have no flags."""

    digest: str = setting("", "A hash of the names and shapes of the module's tensors.", is_flag=False)
    probe: str = setting("", "The module's scores with fixed weights, as JSON.", is_flag=False)
