"""This package runs a player as an engine that another program controls, through the Hub or UCI protocol."""
