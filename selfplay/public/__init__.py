"""The public names that `search` defines, grouped so that using one loads no more than it needs."""
