"""The fixed workloads that `selfplay bench` times."""
