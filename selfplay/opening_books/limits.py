"""These are the defaults of `selfplay book`. They are kept apart so that its --help loads no search."""

DEFAULT_POSITIONS, DEFAULT_MARGIN = 1_000, 0.05
DEFAULT_PLIES, DEFAULT_MIN_GAMES = 16, 3
