"""The defaults and limits of tournaments."""

DEFAULT_CHECKPOINTS = 6  # taken from a run's folder
MAX_PLAYERS = 64
