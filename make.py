"""Install selfplay into .venv, then train, test or lint. It needs only Python, on any system.

The environment variable VENV names another folder than .venv.
"""

import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent
INTERRUPTED = 130

# Each command is a program of the environment, and its arguments.
TASKS = {
    "train": ["python -m selfplay.train checkers"],
    "test": ["python -m pytest"],
    "test-slow": ["python -m pytest -m slow"],
    "lint": ["ruff check .", "ruff format --check .", "mypy", "lint-imports"],
}

# Building these from source takes compilers and a long time, so a version without a wheel must fail at once.
WHEELS_ONLY = "--only-binary=llvmlite,matplotlib,numba,numpy,pillow,safetensors,scipy"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on, as in: train --seed 3")
    flags = parser.parse_args()
    if sys.version_info < (3, 11):  # noqa: UP036  (any Python may start this file)
        sys.exit(f"selfplay needs Python 3.11 or later, and {sys.executable} is {sys.version.split()[0]}")
    venv = ROOT / (os.environ.get("VENV") or ".venv")
    install(venv, with_dev_tools=flags.task != "train")
    for command in TASKS[flags.task]:
        name, *arguments = command.split()
        if status := run(program(venv, name), *arguments, *flags.arguments):
            return status
    return 0


def install(venv: Path, with_dev_tools: bool) -> None:
    """Make the environment and install into it, unless that was done since the dependencies last changed."""
    if not Path(program(venv, "pip")).exists() and run(sys.executable, "-m", "venv", str(venv)):
        sys.exit(f"could not make the environment {venv}")
    stamps = [venv / ".installed", venv / ".installed-dev"] if with_dev_tools else [venv / ".installed"]
    changed = max((ROOT / name).stat().st_mtime for name in ("pyproject.toml", "constraints.txt"))
    if stamps[-1].exists() and stamps[-1].stat().st_mtime >= changed:
        return
    pip = [program(venv, "python"), "-m", "pip", "install", "--prefer-binary", WHEELS_ONLY]
    project = ".[dev]" if with_dev_tools else "."
    if run(*pip, "-c", "constraints.txt", "-e", project):
        print("\nThe tested versions did not install here. Trying the ranges in pyproject.toml.\n", file=sys.stderr)
        if run(*pip, "-e", project):
            sys.exit('could not install selfplay. "Limits" in README.md names the systems that its libraries support')
    for stamp in stamps:
        stamp.touch()


def program(venv: Path, name: str) -> str:
    return str(venv / "Scripts" / f"{name}.exe" if sys.platform == "win32" else venv / "bin" / name)


def run(*command: str) -> int:
    """Run a command in the clone, and return its exit status."""
    child = subprocess.Popen(command, cwd=ROOT)

    def pass_on(*_: object) -> NoReturn:
        child.terminate()
        raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, pass_on)
    try:
        return child.wait()
    except KeyboardInterrupt:
        child.wait()  # It heard the Ctrl-C too. subprocess.run would kill it before it had saved its run.
        raise


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
