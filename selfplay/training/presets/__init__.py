"""The presets are the settings files in this folder. `selfplay train --preset NAME` starts from `NAME.toml`."""

from pathlib import Path

from search.errors import unknown

PRESETS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def preset_file(name: str, game: str | None = None) -> Path:
    """Return the settings file of the preset with this name. `GAME-NAME.toml` comes first, if there is one."""
    if name not in PRESETS:
        raise unknown("preset", str(name), PRESETS)
    return PRESETS.get(f"{game}-{name}", PRESETS[name])
