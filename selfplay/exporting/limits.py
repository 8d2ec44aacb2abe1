"""These defaults of a data set have their own module so that `--help` need not load the search."""

DEFAULT_GAMES, DEFAULT_DEPTH, DEFAULT_OPENING_PLIES, DEFAULT_TRACE_DECAY = 1_000, 2, 10, 0.8
