"""This package holds the clients that ask an outside engine for moves over Hub or UCI, and Hub's message format."""
