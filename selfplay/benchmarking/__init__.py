"""This package holds the fixed workloads that `selfplay bench` times."""
