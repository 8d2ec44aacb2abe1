"""The measurements of one run of a study, stored beside that run, so that the study can resume."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from search.errors import CheckpointError, FormatVersionError, SelfplayError, quoted
from search.support.files import write_atomically
from search.support.text_files import read_text

KIND, VERSION = "study measurements", 1
FILE = "measurements.json"
WRITTEN = "written"  # in a fingerprint, the settings that the study's file gave; only their values must match
MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Point:
    """How far a run had got, and how its champion then scored against each opponent."""

    generations: int
    games: int
    seconds: float
    scores: dict[str, float]


class Measurements:
    """A run's points so far, with the fingerprint of the settings and terms under which they were made."""

    def __init__(self, folder: Path, fingerprint: dict[str, Any]) -> None:
        """Read the points that the folder holds. Refuse them if they were made with another fingerprint."""
        self._path, self._fingerprint = folder / FILE, fingerprint
        self.untrained: dict[str, float] = {}  # generation 0's score against each opponent, if that was measured
        self.points = self._read() if self._path.exists() else []

    def save(self) -> None:
        """Write the file."""
        content = {"fingerprint": self._fingerprint, "points": [asdict(point) for point in self.points]}
        content["untrained"] = self.untrained
        write_atomically(self._path, json.dumps({"kind": KIND, "format_version": VERSION, **content}).encode())

    def _read(self) -> list[Point]:
        text, opponents = read_text(self._path, MAX_CHARACTERS), self._fingerprint["opponents"]
        try:
            saved = json.loads(text)
            self._check_terms(saved["format_version"], saved["fingerprint"])
            self.untrained = {name: float(score) for name, score in saved.get("untrained", {}).items()}
            return [_point(each, opponents) for each in saved["points"]]
        except SelfplayError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError):
            raise CheckpointError(f"{self._path} is damaged: delete its folder to make that run again") from None

    def _check_terms(self, version: object, saved: dict[str, Any]) -> None:
        if version != VERSION:
            raise FormatVersionError(f"{self._path} has format version {quoted(version)}; upgrade selfplay")
        # A setting that only one side has was added by a later release, or else the method or the model differs too.
        for name, value in self._fingerprint.items():
            if name != WRITTEN and (before := saved.get(name, value)) != value:
                raise SelfplayError(
                    f"the run in {self._path.parent} was made with the {name} {quoted(before)}, not {quoted(value)}: "
                    "change that back, delete the run's folder, or choose another --out"
                )


def saved_fingerprint(folder: Path) -> dict[str, Any]:
    """Return the fingerprint of the run in this folder. It is empty if there is none, or `Measurements` refuses it."""
    try:
        return dict(json.loads(read_text(folder / FILE, MAX_CHARACTERS))["fingerprint"])
    except (SelfplayError, ValueError, KeyError, TypeError, RecursionError):
        return {}


def _point(saved: dict[str, Any], opponents: list[str]) -> Point:
    scores = {name: float(saved["scores"][name]) for name in opponents}
    return Point(int(saved["generations"]), int(saved["games"]), float(saved["seconds"]), scores)
