"""Matrix (normal-form) games, in which the players choose their strategies simultaneously."""
