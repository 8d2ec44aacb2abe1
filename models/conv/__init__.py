"""The model `conv`: `network.py` has its torch module, and `kernels.py` its evaluator, which needs no torch."""
