"""Each model's settings, which decide its shape. They live here so that `--help` need not load torch."""

from dataclasses import dataclass

from search.support.settings import CheckedSettings, setting

MAX_ROTE_BITS = 22


@dataclass(frozen=True)
class ModelSettings(CheckedSettings):
    """The base of each model's settings. A checkpoint stores them as its `architecture`."""


@dataclass(frozen=True)
class MlpSettings(ModelSettings):
    """The settings of `mlp`."""

    hidden: int = setting(128, "Units in the hidden layer.", 1, 4_096)
    second_hidden: int = setting(0, "Units in a second hidden layer; 0 for none.", 0, 64)


@dataclass(frozen=True)
class NnueSettings(ModelSettings):
    """The settings of `nnue`."""

    hidden: int = setting(128, "Units in the hidden layer.", 1, 1_024)


@dataclass(frozen=True)
class RootViewSettings(ModelSettings):
    """The settings of `ntuple`, `fogel1999` and `blondie24`. The learning method chooses them."""

    root_view: int = setting(1, "1 if a search judges every leaf from the searcher's side of the board.", is_flag=False)


@dataclass(frozen=True)
class PolynomialSettings(ModelSettings):
    """The settings of `polynomial`. The learning method chooses them."""

    rote_bits: int = setting(0, "The table of remembered positions has 2^N slots.", 0, MAX_ROTE_BITS, is_flag=False)
