"""This package uses a player to score the moves of a position, and to find the mistakes in a recorded game."""
