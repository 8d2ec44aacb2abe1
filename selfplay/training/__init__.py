"""This package runs training for any learner: the loop over generations, gating, the run's folder and its curves."""
