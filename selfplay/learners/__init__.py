"""The learning methods, and what they share. `learner.py` is the socket, and `registry.py` lists the methods."""
