"""This module looks up the installed version of selfplay."""

from importlib.metadata import PackageNotFoundError, version


def release() -> str:
    """Return the version number, or "unknown" if the package is not installed."""
    try:
        return version("selfplay")
    except PackageNotFoundError:
        return "unknown"
