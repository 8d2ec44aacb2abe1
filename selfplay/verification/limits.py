"""The default and the limit of the number of positions that are checked."""

DEFAULT_VERIFIED_POSITIONS = 20_000
MAX_VERIFIED_POSITIONS = 1_000_000
