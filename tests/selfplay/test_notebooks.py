"""Reading a run back, and showing results in a notebook."""

import math

import pytest
from runs import logged_curves, train

import selfplay

pytestmark = pytest.mark.usefixtures("quick_pictures")

MARKUP = "<img src=x onerror=alert(1)>"


def test_the_curves_are_tensorboards_in_columns_even_after_going_back_a_generation(tmp_path):
    train(tmp_path, generations=3, measure_every=2)
    (tmp_path / "state.safetensors").unlink()
    assert selfplay.load_run(tmp_path).curves["generation"] == [0, 1, 2]
    result = selfplay.run_training(out=tmp_path, resume=True, generations=4)
    curves, logged = selfplay.load_run(tmp_path).curves, logged_curves(tmp_path)
    assert {len(column) for column in curves.values()} == {5}
    assert curves["run/games"][1:] == [24, 48, 72, 96]
    assert [math.isnan(each) for each in curves["score/random"]] == [False, True, False, True, False]
    assert list(enumerate(curves["learning/loss"]))[1:] == logged["learning/loss"]
    assert "<img" in result._repr_html_()


def test_a_folder_without_a_run_is_refused(tmp_path):
    with pytest.raises(selfplay.SelfplayError, match="there is no run"):
        selfplay.load_run(tmp_path)


def test_a_users_text_stays_text(checkers):
    record = selfplay.Record(checkers.start(), ["11-15"], tags={"Event": MARKUP})
    player = selfplay.load_player("material@depth=1")
    player.name = MARKUP
    for shown in (record._repr_html_(), selfplay.play_match(player, "random", games=2)._repr_html_()):
        assert "<img" not in shown
        assert "&lt;img" in shown
    assert "<svg" in record._repr_html_()


@pytest.mark.slow
def test_the_example_notebook_runs_and_shows_its_results(root, tmp_path):
    import nbclient
    import nbformat

    notebook = nbformat.read(root / "examples/notebook.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [each.outputs[-1].data for each in notebook.cells if each.cell_type == "code"]
    kinds = ["image/svg+xml", "text/html", "image/png", "text/html", "text/html"]
    assert all(kind in data for kind, data in zip(kinds, shown, strict=True))
