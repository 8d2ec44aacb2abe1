import io
import sys

from search.support import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def count_to_three(shown=True):
    with progress.persistent_bar("step {n_fmt}", shown, 3) as bar:
        for _ in range(3):
            bar.update()


def test_a_file_gets_the_first_line_and_the_last(capsys):
    count_to_three()
    assert capsys.readouterr() == ("", "step 0\nstep 3\n")


def test_a_file_gets_a_line_each_time_that_the_interval_has_passed(capsys, monkeypatch):
    monkeypatch.setattr(progress, "LINE_SECONDS", 0)
    count_to_three()
    assert capsys.readouterr().err == "step 0\nstep 1\nstep 2\nstep 3\n"


def test_a_terminal_gets_one_line_that_is_drawn_again(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    count_to_three()
    assert terminal.getvalue().startswith("\rstep 0")
    assert terminal.getvalue().endswith("\rstep 3\n")
    assert terminal.getvalue().count("\n") == 1


def test_short_work_and_hidden_bars_write_nothing(capsys):
    assert list(progress.progress_bar("Counting", "sheep", True, range(3))) == [0, 1, 2]
    count_to_three(shown=False)
    assert capsys.readouterr() == ("", "")
