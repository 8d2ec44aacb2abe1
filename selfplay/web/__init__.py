"""The board in the browser. The page holds the game, and the server only answers questions about it."""

DEFAULT_PORT = 8024
