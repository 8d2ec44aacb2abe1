"""The report and the figure for `selfplay matrix`."""
