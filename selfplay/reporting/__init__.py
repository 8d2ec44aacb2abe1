"""This package makes the tables and figures in the commands' reports."""
