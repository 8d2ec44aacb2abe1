"""These are the defaults and limits of tournaments."""

DEFAULT_CHECKPOINTS = 6  # how many are taken from a run's folder when it is the only player
MAX_PLAYERS = 64
