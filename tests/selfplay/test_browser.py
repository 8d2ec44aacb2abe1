"""The board in real Chromium, served by the real command."""

import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

import selfplay

# Chromium would otherwise call its makers, and look up names.
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
AMBIGUOUS = "B:W6,7,14,15,32:B2,21"  # 2 reaches 18 by way of 9 or of 11

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    command = [sys.executable, "-m", "selfplay", "play", "heuristic", "--port", "0", "--no-browser", "--seed", "0"]
    with subprocess.Popen(command, cwd=tmp_path_factory.mktemp("play"), stdout=subprocess.PIPE, text=True) as server:
        yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        server.terminate()


@pytest.fixture
def page(browser, address):
    with browser.new_context(reduced_motion="reduce") as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on(
            "request",
            lambda request: request.url.removeprefix("blob:").startswith(address) or faults.append(request.url),
        )
        page.goto(address)
        settle(page)
        yield page
        assert faults == []


def settle(page):
    expect(page.locator("body")).to_have_attribute("data-ready", "true")


def new_game(page, start="", **choices):
    page.click("#new")
    expect(page.locator("#setup")).to_be_visible()
    for name, value in choices.items():
        if name == "game" and page.input_value("[name=game]") != value:
            with page.expect_response("**/api/game"):
                page.select_option("[name=game]", value)
            expect(page.locator("[name=start]")).to_have_attribute(
                "placeholder", selfplay.load_game(value).start_text or "the moves so far"
            )
        page.select_option(f"[name={name}]", value)
    page.fill("[name=start]", start)
    page.click("#setup .primary")
    expect(page.locator("#setup")).to_be_hidden()


def cell(page, name):
    return page.locator(f'.cell[data-cell="{name}"]')


def click(page, *names):
    settle(page)
    for name in names:
        cell(page, name).click(force=True)


def moves(page):
    settle(page)
    return page.locator("#moves button").all_text_contents()


def marked(page, kind):
    return sorted(each.get_attribute("data-cell") for each in page.locator(f".cell.{kind}").all())


def test_a_game_to_its_end_with_a_multi_jump_and_a_crowning(page, checkers):
    new_game(page, AMBIGUOUS, strength="Beginner")
    expect(page.locator("#status")).to_contain_text("a capture is forced")
    assert marked(page, "forced") == ["2"]
    click(page, 2)
    assert marked(page, "target") == ["11", "9"]
    click(page, 11)
    assert (marked(page, "target"), page.locator(".piece.taken").get_attribute("data-cell")) == (["18"], "7")
    click(page, 18)
    assert moves(page)[0] == "2x11x18"
    assert marked(page, "last") == sorted(re.split("[-x]", moves(page)[1]))
    player, was_crowned = selfplay.load_player("heuristic@depth=8"), False
    while (position := selfplay.Record(checkers.parse(AMBIGUOUS), moves(page)).positions()[-1]).outcome is None:
        click(page, *re.split("[-x]", player.think(position).move))
        settle(page)
        was_crowned |= page.locator(".piece.side0 .crown").count() > 0
    assert was_crowned
    expect(page.locator("#status")).to_have_text(re.compile("wins|A draw"))
    with page.expect_download() as download:
        page.click("#save")
    (record,) = selfplay.read_records(download.value.path())
    assert (record.moves, record.result) == (moves(page), position.outcome * (-1) ** position.side)


def test_a_flying_king_may_be_clicked_along_any_of_its_paths(page):
    new_game(page, "W:WKa1,g1:Bb2,f6,b8,d8,h6", game="draughts-russian", strength="Beginner")
    click(page, "a1")
    assert marked(page, "target") == ["c3", "d4", "e5"]
    click(page, "e5")
    assert page.locator(".piece.taken").get_attribute("data-cell") == "b2"
    click(page, "h8")
    assert moves(page)[0] == "a1xc3xh8"


def test_drag_keyboard_typing_hint_undo_and_stepping(page):
    cell(page, 11).drag_to(cell(page, 15), force=True)
    assert moves(page)[0] == "11-15"
    page.click("#undo")
    assert moves(page) == []
    cell(page, 9).focus()
    for key in ("ArrowLeft", "Enter", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    assert moves(page)[0] in ("10-14", "10-15")
    page.click("#hint")
    expect(page.locator(".cell.hinted").first).to_be_visible()
    hinted = page.text_content("#status").removeprefix("Try ").rstrip(".")
    page.fill("#typed input", "1-2")
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("the legal moves are")
    page.fill("#typed input", hinted)
    page.keyboard.press("Enter")
    assert moves(page)[2] == hinted
    page.click("#first")
    expect(page.locator("#position")).to_have_value(str(selfplay.load_game("checkers").start()))
    expect(page.locator("#ranking button")).to_have_count(7)
    assert len(moves(page)) == 4


def test_a_reload_keeps_the_game_and_another_tab_has_its_own(page, address):
    click(page, 11, 15)
    played, other = moves(page), page.context.new_page()
    other.goto(address)
    assert moves(other) == []
    click(other, 9, 13)
    page.reload()
    assert (moves(page), len(played), moves(other)[0]) == (played, 2, "9-13")


@pytest.mark.parametrize(
    ("name", "touched", "move"),
    [("connect4", "4.6", "4"), ("othello-6x6", "c2", "c2"), ("tictactoe", "4", "4"), ("grundy-7", "1.2", "5+2")],
)
def test_other_games_are_played_by_touch(page, name, touched, move):
    new_game(page, game=name)
    click(page, touched)
    assert (moves(page)[0], len(moves(page))) == (move, 2)


def test_a_pass_has_a_button_and_a_solved_position_says_so(page):
    new_game(page, "OX-------------- X", game="othello-4x4")
    expect(page.locator("#exact")).to_contain_text("a loss by 16")
    page.click("#extra-moves button")
    assert moves(page) == ["pass", "c1"]


def test_watching_two_players(page):
    new_game(page, "X...O...X", game="tictactoe", you="watch", player="perfect", rival="perfect")
    expect(page.locator("#status")).to_have_text("A draw.")


def test_an_uploaded_games_names_and_comments_stay_text(page, tmp_path):
    markup = "<img src=x onerror=alert(1)>"
    (tmp_path / "a.pdn").write_text(f'[Black "{markup}"]\n11-15 {{{markup}}} *\n[Event "b"]\n{markup} *')
    page.set_input_files("#file", tmp_path / "a.pdn")
    expect(page.locator("#pick .error")).to_contain_text("game 2, line 4")
    page.click("#found button")
    settle(page)
    page.click("#forward")
    expect(page.locator("#comment")).to_have_text(markup)
    expect(page.locator("#bottom-player b")).to_have_text(markup)
    assert page.locator("img").count() == 1  # the logo
