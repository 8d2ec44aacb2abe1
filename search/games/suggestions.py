"""This module suggests training settings that a user's game can take as its `training_defaults`."""

from types import MappingProxyType

# In a game with few positions, a network can learn the value of every one. Training must then visit them all, including
# the rare ones (high `variety` and `noise`). It must also learn from the search's scores (`trace_decay` 0), because so
# many random moves make a game's result unreliable.
LEARN_WHOLE = MappingProxyType(
    {
        "model": "mlp",
        "generations": 20,
        "anneal": 20,
        "scheme": "lamarckian",
        "population": 4,
        "second_hidden": 32,
        "generation_games": 6_000,
        "variety": 10,
        "averaging": 0.0,
        "title_games": 120,
        "noise": 0.3,
        "trace_decay": 0.0,
        "learning_rate": 0.01,
        "batch_size": 512,
        "epochs": 12,
        "match_depth": 1,
        "verify_positions": 5_000,
    }
)
