"""This package measures how close a player comes to perfect play."""
