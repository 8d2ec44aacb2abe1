"""This package plays games between players: batches of games, openings, matches and their statistics."""
