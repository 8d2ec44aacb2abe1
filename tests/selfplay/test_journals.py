"""A match goes on from its journal, whichever release wrote it."""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import selfplay
from models.registry import new_model
from selfplay.matches import journal_v1, runner

JOURNALS = Path(__file__).parents[1] / "fixtures/journals"
QUICK = ("checkers", "listed", "tictactoe")


def lines_of(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def openings_in(path):
    return [tuple(line["pair"]["opening"]) for line in lines_of(path)[1:]]


@pytest.mark.parametrize(
    "stored",
    [
        pytest.param(path, id=f"{path.parent.name}-{path.stem}", marks=[] if path.stem in QUICK else [pytest.mark.slow])
        for path in sorted(JOURNALS.glob("*/*.jsonl"))
    ],
)
def test_a_journal_of_version_1_is_migrated_and_its_match_goes_on(stored, tmp_path):
    journal, (header, *old) = shutil.copy(stored, tmp_path), lines_of(stored)
    game = selfplay.load_game(header["game"][0])
    terms = {"game": game, "games": header["games"], "depth": header["depth"], "journal": journal}
    terms["openings"] = JOURNALS / "openings.pdn" if stored.stem == "listed" else None
    match = selfplay.play_match("heuristic", "material", **terms)
    assert match.games == header["games"]
    assert len(set(openings_in(journal))) == (1 if game.has_chance else match.games // 2)

    first, *new = lines_of(journal)
    assert first["format_version"] == 2
    for before, after in zip(old, new, strict=False):
        before, after = before["pair"], after["pair"]
        assert [each["payoff"] for each in after["games"]] == before["outcomes"]
        assert [score for each in after["games"] for score in each["scores"]] == before["scores"]
        assert [len(each["moves"]) for each in after["games"]] == before["lengths"]
    assert selfplay.play_match("heuristic", "material", **terms) == match


def test_a_journal_of_version_1_is_left_as_it_is_if_a_player_has_changed(tmp_path):
    stored = (JOURNALS / "1c2069a/checkers.jsonl").read_text().replace('of checksum":[', 'of checksum":[1', 1)
    (journal := tmp_path / "journal").write_text(stored)
    with pytest.raises(selfplay.SelfplayError, match="begun with players of checksum"):
        selfplay.play_match("heuristic", "material", games=20, journal=journal)
    assert journal.read_text() == stored


def test_version_1_still_knows_the_players_whose_weights_depend_on_the_mover(checkers):
    """The checksums are those that version 1 wrote for these players."""
    models = [new_model(name, checkers) for name in ("fogel1999", "ntuple")]
    evaluations = [lambda position: 0, *(each.load_vector(np.arange(len(each.vector())) % 7) for each in models)]
    players = [selfplay.load_player(each, checkers) for each in evaluations]
    header = journal_v1.header({"openings of checksum": None}, players)
    assert header["players of checksum"] == [2249897841, 1206193379, 3212032706]


def test_a_journal_of_version_2_opens(root, tmp_path):
    journal = shutil.copy(stored := root / "tests/fixtures/journal-v2.jsonl", tmp_path)
    match = selfplay.play_match("heuristic", "random", game="tictactoe", games=4, journal=journal)
    assert (match.games, match.losses) == (4, 0)
    assert Path(journal).read_bytes() == stored.read_bytes()


def test_a_match_goes_on_if_other_openings_are_generated_now(tmp_path, monkeypatch):
    journal, generate = tmp_path / "journal", runner.generate_openings
    selfplay.play_match("heuristic", "material", games=12, depth=1, journal=journal)
    openings = openings_in(journal)
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:3]))
    monkeypatch.setattr(runner, "generate_openings", lambda *given: list(generate(*given))[::-1])
    selfplay.play_match("heuristic", "material", games=12, depth=1, journal=journal)
    assert openings_in(journal) == [*openings[:2], *openings[:1:-1]]


def test_changed_weights_are_noticed(tmp_path):
    model, path = selfplay.load_model("pretrained", "tictactoe"), tmp_path / "net.safetensors"
    terms = {"games": 2, "depth": 1, "journal": tmp_path / "journal"}
    selfplay.play_match(selfplay.save_model(model, path), "random", **terms)
    model.bias.data += 0.5
    with pytest.raises(selfplay.SelfplayError, match="begun with players of checksum"):
        selfplay.play_match(selfplay.save_model(model, path, overwrite=True), "random", **terms)


FIRST_MOVE = """
import selfplay

class First(selfplay.Player):
    def choose(self, position, seed):
        return selfplay.Thought(position.moves()[NUMBER])
"""


@pytest.mark.parametrize("code", [FIRST_MOVE, "def evaluate(position):\n    return NUMBER"], ids=["player", "evaluate"])
@pytest.mark.parametrize("edited", ["own.py", "journal_helper.py"])
def test_an_edit_of_a_players_code_is_noticed(tmp_path, code, edited):
    (tmp_path / "journal_helper.py").write_text("NUMBER = 0")
    (path := tmp_path / "own.py").write_text(f"from journal_helper import NUMBER\n{code}")
    terms = {"game": "tictactoe", "games": 2, "depth": 1, "journal": tmp_path / "journal"}
    assert selfplay.play_match(path, "random", **terms).score == selfplay.play_match(path, "random", **terms).score
    (tmp_path / edited).write_text((tmp_path / edited).read_text() + "\nNUMBER = -1")
    with pytest.raises(selfplay.SelfplayError, match="begun with players of checksum"):
        selfplay.play_match(path, "random", **terms)


@pytest.fixture(params=["checkers", pytest.param("backgammon", marks=pytest.mark.slow)])
def stopped_match(request, tmp_path):
    """A function that resumes a half-finished match, its file of records, and that file's text in the end."""
    journal, record = tmp_path / "journal", tmp_path / "games"
    terms = {"game": request.param, "games": 8, "depth": 1, "journal": journal, "record": record}
    resume = functools.partial(selfplay.play_match, "heuristic", "material", **terms)
    resume()
    journal.write_text("".join(journal.read_text().splitlines(keepends=True)[:3]))
    return resume, record, record.read_bytes()


@pytest.mark.parametrize("share", [0, 0.3, 0.8, 1])
def test_a_resumed_match_completes_its_records_wherever_they_end(stopped_match, share):
    resume, record, whole = stopped_match
    record.write_bytes(whole[: int(share * len(whole))])
    resume()
    assert record.read_bytes() == whole


@pytest.mark.parametrize("kept", [0, 0.4])
def test_a_resumed_match_replaces_other_text_only_with_overwrite(stopped_match, kept):
    resume, record, whole = stopped_match
    record.write_bytes(mine := whole[: int(kept * len(whole))] + b"{a week of work}")
    with pytest.raises(selfplay.SelfplayError, match="differs from the journal's games"):
        resume()
    assert record.read_bytes() == mine
    resume(overwrite=True)
    assert record.read_bytes() == whole
