"""Presets: the named settings that ship with the package."""

import tomllib

import pytest
from runs import weights

import selfplay
from selfplay.training.settings import PRESETS, read_settings, settings_from

SMALL = {"generation_games": 4, "hidden": 8, "title_games": 0, "yardstick_games": 0}


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_holds_valid_settings(name):
    given = read_settings(PRESETS[name])
    assert settings_from(given, given).by_name().items() >= given.items()


def test_flags_override_a_config_file_which_overrides_the_preset(tmp_path):
    (tmp_path / "mine.toml").write_text("noise = 0.5\ndepth = 3")
    run = selfplay.run_training(
        preset="champion", config=tmp_path / "mine.toml", out=tmp_path / "run", depth=1, generations=0, **SMALL
    )
    used = tomllib.loads((run.folder / "settings.toml").read_text())
    assert (used["method"], used["anneal"], used["noise"], used["depth"]) == ("td", 450, 0.5, 1)


@pytest.mark.parametrize("again", [{}, {"preset": "champion", **SMALL}], ids=["alone", "with the preset"])
def test_a_run_from_a_preset_resumes(tmp_path, again):
    selfplay.run_training(preset="champion", out=tmp_path / "whole", generations=2, **SMALL)
    selfplay.run_training(preset="champion", out=tmp_path / "parts", generations=1, **SMALL)
    selfplay.run_training(out=tmp_path / "parts", resume=True, generations=2, **again)
    assert weights(tmp_path / "parts") == weights(tmp_path / "whole")


def test_a_game_with_a_champion_of_its_own_gets_that_preset(tmp_path):
    run = selfplay.run_training("chess", preset="champion", out=tmp_path, generations=0, **SMALL)
    used = tomllib.loads((run.folder / "settings.toml").read_text())
    assert used["restarts"] == read_settings(PRESETS["chess-champion"])["restarts"] > 0


def test_an_unknown_preset_gets_a_guess(command):
    status, _, err = command("train", "--preset", "champoin")
    assert status != 0
    assert "unknown preset 'champoin'. Did you mean champion?" in err


def test_the_help_lists_the_presets(python):
    words = python("-m", "selfplay.train", "--help", COLUMNS="400").stdout
    assert f"One of: {', '.join(PRESETS)}." in words
