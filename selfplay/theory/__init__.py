"""Reports and pictures for `selfplay matrix`."""
