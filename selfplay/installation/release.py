"""Which release this is."""

from importlib.metadata import PackageNotFoundError, version


def release() -> str:
    try:
        return version("selfplay")
    except PackageNotFoundError:
        return "unknown"
