"""The four parts of `search.game.Game`: its rules, its network inputs, its notation and its view."""
