"""This package builds endgame tables for draughts, like Chinook's but with the distance to the win.

The tables ignore draws by repetition and by the limit on reversible plies.
"""
