"""This package builds opening books, by a player's own search or from game records."""
