"""Serving one of our players to another program, as an engine."""
