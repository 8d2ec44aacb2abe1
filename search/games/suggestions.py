"""Training settings that a user's game can take as its `training_defaults`."""

from types import MappingProxyType

# A game with few positions can be learned whole. That takes meeting all of them, the rare ones too, and trusting
# the search over a result that random moves had a hand in.
LEARN_WHOLE = MappingProxyType(
    {
        "model": "mlp",
        "generations": 20,
        "anneal": 20,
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
