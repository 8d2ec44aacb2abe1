"""The model `nnue`: `network.py` has its torch module, and `quantised.py` its evaluator, which needs no torch."""
