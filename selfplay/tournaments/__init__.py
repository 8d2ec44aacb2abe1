"""This package plays tournaments among many players, rates the players, and reports the results."""
