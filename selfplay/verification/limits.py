"""These are the default and the maximum number of positions on which a player is tested."""

DEFAULT_VERIFIED_POSITIONS = 20_000
MAX_VERIFIED_POSITIONS = 1_000_000
