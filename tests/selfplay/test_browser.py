"""The board in real Chromium, served by the real command."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

import selfplay

# Chromium would otherwise call its makers, and look up names.
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
AMBIGUOUS = "B:W6,7,14,15,32:B2,21"  # 2 reaches 18 by way of 9 or of 11
LONG_RUN = "tictactoe-population-with-a-very-long-name-that-no-phone-has-room-for"
RECORD = '[Event "Club"]\n[Black "Ann"]\n[White "Bob"]\n1. 11-15 22-18 2. 15x22 25x18 3. 9-14 18x9 4. 5x14 0-1\n'

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)
ANNOTATED = {
    "a.pgn": "{start} 1. e4! e5 $2 ({or} 1... c5 {sharper} 2. Nf3 (2. c3 $14) 1-0) 2. Nf3 "
    "Nf6 3. Ng1 Ng8 4. Nf3 Nf6 5. Ng1 Ng8 0-1",
    "a.sgf": "(;SZ[9]KM[6.5]RU[Japanese]RE[W+3.5]BR[2d];B[ee]BL[9]TE[1](;W[cc];B[gc])(;W[gg]C[other])(;AB[aa]))",
    "a.mat": " 5 point match\n Game 2\n Ann : 1   Bob : 0\n 1) 31: 8/5 6/5   Doubles => 2\n 2) Drops   Wins 1 point",
}


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("needs Chromium: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@contextmanager
def serving(folder, *arguments):
    command = [sys.executable, "-m", "selfplay", "play", "--no-browser", "--seed", "0", *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory, root):
    folder = tmp_path_factory.mktemp("play")
    (folder / "checkpoints" / LONG_RUN).mkdir(parents=True)
    shutil.copy(
        root / "tests/fixtures/run-v1/best.safetensors", folder / "checkpoints" / LONG_RUN / "gen-0120.safetensors"
    )
    with serving(folder, "heuristic", "--port", "0") as address:
        yield address


@contextmanager
def opened(browser, address, **options):
    with browser.new_context(reduced_motion="reduce", **options) as context:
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


@pytest.fixture
def page(browser, address):
    with opened(browser, address) as page:
        yield page


@pytest.fixture
def phone(browser, address):
    with opened(browser, address, viewport={"width": 390, "height": 664}, has_touch=True, is_mobile=True) as page:
        yield page


def settle(page):
    expect(page.locator("body")).to_have_attribute("data-ready", "true")


def new_game(page, start="", **choices):
    page.click("#new")
    expect(page.locator("#setup")).to_be_visible()
    for name, value in choices.items():
        if name == "game" and page.input_value("[name=game]") != value:
            with page.expect_response("**/api/game"):
                page.select_option("[name=game]", value)
        else:
            page.select_option(f"[name={name}]", value)
        expect(page.locator("#setup .primary")).to_be_enabled()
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
    return [text.rstrip("?!") for text in page.locator("#moves .turn button").all_text_contents()]


def open_text(page, folder, text, name="a.pdn"):
    (folder / name).write_text(text)
    page.set_input_files("#file", folder / name)


def saved(page):
    with page.expect_download() as download:
        page.click("#save")
    return download.value.path()


def swipe(page, origin, target, rests=False):
    """Move a finger from one cell to another, perhaps after resting until it has picked up the piece."""
    (start, end), finger = (
        (cell(page, name).bounding_box() for name in (origin, target)),
        page.context.new_cdp_session(page),
    )
    path = [{axis: start[axis] + 20 + (end[axis] - start[axis]) * step / 3 for axis in "xy"} for step in range(4)]
    # The page's timers stand still, or a slow machine would turn every swipe into a rest.
    page.evaluate("rests => { window.timer = setTimeout; if (!rests) window.setTimeout = () => {}; }", rests)
    finger.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": path[:1]})
    if rests:
        expect(page.locator(".cell.chosen")).to_be_attached()
    for point in path[1:]:
        finger.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [point]})
    page.evaluate("() => { window.setTimeout = window.timer; }")
    finger.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_timeout(1_000)


def position_of(page):
    settle(page)
    return page.input_value("#position")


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
    expect(page.locator("#status")).to_have_text(re.compile("win|A draw"))
    (record,) = selfplay.read_records(saved(page))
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
    assert position_of(page) == str(selfplay.load_game("checkers").start())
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
    expect(page.locator("#typed input")).to_be_focused()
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
    expect(page.locator("#status")).to_have_text("Your move: there is none, so pass.")
    expect(page.locator("#bottom-player span")).to_have_text("Black · 1 disc")
    expect(page.locator("#ranking button")).to_contain_text("White wins by 16")
    expect(page.locator("#bar")).to_have_attribute("aria-valuenow", "0")
    undo = page.locator("#undo").bounding_box()
    page.dblclick("#extra-moves button", delay=150)
    expect(page.locator("#status")).to_have_text("You lose. White wins: 3 discs to 0.")
    assert (moves(page), page.locator("#undo").bounding_box()) == (["pass", "c1"], undo)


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


def test_studying_a_game_marks_it_and_side_lines_leave_it_whole(page, tmp_path):
    open_text(page, tmp_path, RECORD)
    expect(page.locator("#record")).to_have_text("0-1, White won · Club")
    recorded = moves(page)
    expect(page.locator("#graph polyline")).to_have_attribute("points", re.compile(r"(\S+ ){6}"))
    page.click("#forward")
    expect(page.locator("#ranking .played")).to_contain_text("22-18")
    expect(page.locator("#analysis-about")).to_contain_text("+ is good for Black")
    page.locator("#ranking button:not(.played)").first.click()
    expect(page.locator("#status")).to_contain_text("in a side line")
    side_line = page.text_content(".side-line button")
    (record,) = selfplay.read_records(file := saved(page))
    assert (moves(page), record.moves, record.result, record.tags["Black"]) == (recorded, recorded, -1, "Ann")
    assert f"( 1... {side_line} )" in file.read_text()
    page.click("#main-line")
    expect(page.locator("#moves [aria-current]")).to_have_text("11-15")
    page.click("#play-on")
    page.click("#setup .primary")
    expect(page.locator("#bottom-player b")).to_have_text("You")
    click(page, 24, 20)
    assert (moves(page)[:2], len(moves(page))) == (["11-15", "24-20"], 3)


def test_a_review_gives_the_marks_of_analyze(page, tmp_path):
    open_text(page, tmp_path, '[Variant "tictactoe"]\n1. 0 1 2. 4 8 *')
    expect(page.locator("#moves .blunder")).to_have_text(["1??"])
    expect(page.locator("#graph circle")).to_have_count(1)
    page.click("#moves .blunder")
    expect(page.locator("#comment")).to_contain_text("Better was 4")


def test_the_list_reaches_every_game_of_a_large_file(page, data):
    page.set_input_files("#file", data("pdn/OCA_2.0.pdn"))
    expect(page.locator("#count")).to_have_text("22,621 of 22,621 games", timeout=180_000)
    page.locator("#found button").last.scroll_into_view_if_needed()
    expect(page.locator("#found button").nth(150)).to_be_attached()
    page.fill("#search", "tinsley lafferty 1/2")
    assert all("Tinsley" in row and "1/2-1/2" in row for row in page.locator("#found button").all_text_contents())
    assert 0 < page.locator("#found button").count() < 100
    page.fill("#search", "22621")
    page.locator("#found button").first.click()
    expect(page.locator("#record")).to_be_visible()


def test_undo_redo_and_opening_a_file_lose_nothing(page, tmp_path):
    for _ in range(3):
        settle(page)
        page.fill("#typed input", selfplay.load_game("checkers").parse(position_of(page)).moves()[0])
        page.keyboard.press("Enter")
    played, end = moves(page), position_of(page)
    page.locator("#moves button").nth(3).click()
    settle(page)
    page.click("#undo")
    assert (moves(page), position_of(page) == end) == (played, False)
    for _ in range(2):
        page.click("#redo")
        settle(page)
    assert position_of(page) == end
    open_text(page, tmp_path, RECORD)
    expect(page.locator("#replacing")).to_be_visible()
    assert moves(page) == played
    page.click("#found button")
    expect(page.locator("#bottom-player b")).to_have_text("Ann")
    page.click("#games")
    page.locator("#found button", has_text="You").click()
    assert (moves(page), position_of(page)) == (played, end)


def test_the_game_outlives_its_server(browser, tmp_path):
    with ExitStack() as pages:
        with serving(tmp_path, "material@depth=2", "--port", "0") as address:
            page = pages.enter_context(opened(browser, address))
            click(page, 11, 15)
            played = moves(page)
        page.click("#undo")
        expect(page.locator("#error")).to_contain_text("the game is kept")
        with serving(tmp_path, "random", "--game", "tictactoe", "--port", address.split(":")[-1].strip("/")):
            page.reload()
            assert (moves(page), len(played)) == (played, 2)
            expect(page.locator("#notice")).to_contain_text("lacks material@depth=2, so pretrained plays on")
            page.click("#start-launched")
            expect(page.locator("#game-name")).to_have_text("tictactoe")


@pytest.mark.parametrize("name", ["a.pgn", "a.sgf", "a.mat"])
def test_an_opened_file_is_saved_whole(page, tmp_path, name):
    open_text(page, tmp_path, ANNOTATED[name], name)
    expect(page.locator("#record")).to_be_visible()
    settle(page)
    (original,) = selfplay.read_records(tmp_path / name)
    (copy,) = selfplay.read_records(saved(page), original.start.game)
    assert copy.tags.items() >= original.tags.items()
    assert copy.marks.items() >= original.marks.items()  # the review may have added some
    assert replace(copy, tags={}, marks={}) == replace(original, tags={}, marks={})
    assert "undefined" not in page.text_content("#moves")
    assert page.locator(".side-line").count() == sum(map(len, original.variations.values()))


def test_chess_has_san_a_chooser_for_promotion_capture_rings_and_check(page):
    new_game(page, "r3k3/1P6/8/8/8/8/8/R3K3 w - - 0 30", game="chess", strength="Beginner")
    click(page, "b7")
    assert page.locator(".dot.capture").count() == 1
    click(page, "a8")
    assert [text[2:] for text in page.locator("#choices button").all_text_contents()] == [
        "Queen",
        "Rook",
        "Bishop",
        "Knight",
    ]
    page.click("#choices button:has-text('Rook')")
    assert (moves(page)[0], page.locator("#moves span").first.text_content()) == ("bxa8=R+", "30.")
    page.click("#back")
    expect(page.locator("#status")).to_contain_text(": check.")
    assert marked(page, "marked") == ["e8"]


def test_the_opponents_forced_pass_is_announced(page):
    new_game(page, "XO------------OX X", game="othello-4x4")
    click(page, "c1")
    expect(page.locator("#status")).to_have_text("White could not move, and had to pass. Your move.")


def test_backgammon_is_played_one_man_at_a_time(page):
    new_game(page, "4HPwATDgc/ABMA 31", game="backgammon", strength="Beginner")
    click(page, 8, 5)
    expect(page.locator(".die")).to_have_count(1)
    page.click("#undo")
    expect(page.locator(".die")).to_have_count(2)
    click(page, 6, 5)
    settle(page)
    cell(page, 8).drag_to(cell(page, 5), force=True)
    played = moves(page)
    assert (played[0], len(played), page.locator("#moves .roll").count()) == ("8/5 6/5", 4, 2)
    assert next(selfplay.read_records(saved(page))).moves == played
    page.click("#undo")
    expect(page.locator(".die")).to_have_count(1)
    page.click("#undo")
    click(page, 24, 21)
    expect(page.locator(".die")).to_have_count(1)
    page.click("#hint")
    expect(page.locator("#status")).to_contain_text(re.compile("Try .*24/2[01]"))
    assert len(marked(page, "hinted")) == 2


def test_the_setup_keeps_a_typed_position_and_waits_for_the_right_players(page):
    page.click("#new")
    page.fill("[name=start]", "4453")
    held = []
    page.route("**/api/game", lambda route: held.append(route), times=1)
    page.select_option("[name=game]", "connect4")
    expect(page.locator("#setup .primary")).to_be_disabled()
    page.wait_for_timeout(200)
    held[0].continue_()
    page.select_option("[name=size]", label="6x5")
    page.click("#setup .primary")
    expect(page.locator("#game-name")).to_have_text("connect4-6x5")
    assert position_of(page) == "4453"


def test_watching_has_one_opinion_goes_on_in_place_and_keeps_errors(page):
    advisers = set()
    page.on("request", lambda sent: sent.url.endswith("analysis") and advisers.add(sent.post_data_json.get("player")))
    page.route("**/api/analysis", lambda route: route.fulfill(status=400, json={"error": "it broke"}), times=1)
    new_game(page, you="watch", player="heuristic", rival="material", strength="Beginner")
    expect(page.locator("#moves button").nth(4)).to_be_visible()
    expect(page.locator("#error")).to_have_text("it broke")
    page.click("#first")
    played = moves(page)
    page.click("#pause")
    expect(page.locator("#moves button").first).to_have_attribute("aria-current", "step")
    page.click("#pause")
    assert (moves(page), advisers) == (played, {"heuristic"})


def test_a_finger_that_scrolls_plays_no_move_and_a_tap_does(phone):
    new_game(phone, game="tictactoe", player=f"{LONG_RUN}/gen-0120")
    settle(phone)
    swipe(phone, 7, 1)
    assert (moves(phone), phone.evaluate("scrollY > 0")) == ([], True)
    cell(phone, 4).tap(force=True)
    assert moves(phone)[0] == "4"
    name, room = (phone.locator(f"#top-player {part}").bounding_box() for part in ("bdi", "b"))
    assert name["x"] < room["x"] < name["x"] + name["width"] <= room["x"] + room["width"] + 1  # only its start is cut


def test_a_phone_held_sideways_gives_the_board_its_height(phone):
    phone.set_viewport_size({"width": 740, "height": 360})
    assert cell(phone, 11).bounding_box()["width"] > 40
    assert phone.evaluate("document.documentElement.scrollWidth <= innerWidth")
    for name in (11, 15):
        cell(phone, name).tap(force=True)
    assert moves(phone)[0] == "11-15"


def test_two_tabs_on_one_game_do_not_overwrite_each_other(page, address):
    click(page, 11, 15)
    settle(page)
    (other := page.context.new_page()).goto(address)
    settle(other)
    other.click("#games")
    other.click("#found button")
    other.fill("#typed input", selfplay.load_game("checkers").parse(position_of(other)).moves()[0])
    other.keyboard.press("Enter")
    assert len(moves(other)) == 4
    page.reload()
    settle(page)
    page.click("#games")
    expect(page.locator("#found button")).to_contain_text(["4 plies"])


def test_moves_added_to_a_problem_are_not_saved_as_its_players(page, tmp_path):
    open_text(page, tmp_path, '[Black "Ann"]\n[White "Bob"]\n[FEN "W:W27,32:B1,2"]\n0-1')
    expect(page.locator("#play-on")).to_be_visible()
    click(page, 27, 23)
    settle(page)
    (record,) = selfplay.read_records(saved(page))
    assert (record.moves, record.result, "Black" in record.tags) == (["27-23"], None, False)


def test_a_game_of_ones_own_is_kept_by_a_server_that_lacks_it(browser, tmp_path, root):
    with ExitStack() as pages:
        with serving(tmp_path, "random", "--game", root / "examples/plain_breakthrough.py", "--port", "0") as address:
            page = pages.enter_context(opened(browser, address))
            page.locator("#ranking button:enabled").first.click()
            assert len(moves(page)) == 2
        with serving(tmp_path, "--port", address.split(":")[-1].strip("/")):
            page.reload()
            expect(page.locator("#notice")).to_contain_text("This server lacks")
            expect(page.locator("#error")).to_be_hidden()
            page.click("#games")
            expect(page.locator("#found button")).to_contain_text("2 plies")


def test_comments_clocks_and_the_open_file_are_kept(page, tmp_path):
    open_text(page, tmp_path, '[White "Ann"]\n1. e4 {[%clk 0:02:59]} 1-0', "a.pgn")
    expect(page.locator("#record")).to_be_visible()
    page.click("#forward")
    expect(page.locator("#comment")).to_contain_text("Time left 02:59.")
    click(page, "e7", "e5")
    settle(page)
    page.click("#write")
    page.fill("#note textarea", "Solid, <b>née</b> dull")
    page.click("#note .primary")
    page.reload()
    expect(page.locator("#comment")).to_have_text("Solid, <b>née</b> dull")
    (record,) = selfplay.read_records(saved(page))
    assert (record.comments, record.variations[1][0].comments) == ({1: "[%clk 0:02:59]"}, {2: "Solid, <b>née</b> dull"})
    page.click("#games")
    expect(page.locator("#found button")).to_contain_text(re.compile("Ann.*1-0"))


def test_games_shows_the_result_of_ones_own_game(page):
    new_game(page, "XX.OO....", game="tictactoe")
    click(page, 2)
    expect(page.locator("#status")).to_contain_text("You win")
    new_game(page)
    page.click("#games")
    expect(page.locator("#found button")).to_contain_text("1-0")


def test_a_finger_drags_a_piece_only_after_resting_on_it(phone):
    swipe(phone, 11, 15)
    assert moves(phone) == []
    phone.evaluate("scrollTo(0, 0)")
    swipe(phone, 11, 15, rests=True)
    assert moves(phone)[0] == "11-15"


def test_small_screens_show_the_controls(phone):
    new_game(phone, "OX-------------- X", game="othello-4x4")
    expect(phone.locator("#extra-moves button")).to_be_visible()
    for width, height in [(667, 375), (640, 360), (375, 553)]:
        phone.set_viewport_size({"width": width, "height": height})
        for name in ("#board", "#open", "#new", "#status", "#extra-moves button", "#undo", "#typed"):
            expect(phone.locator(name)).to_be_in_viewport(ratio=0.99, timeout=5_000)


def test_a_low_window_keeps_room_for_the_moves(page, tmp_path):
    page.set_viewport_size({"width": 1366, "height": 650})
    open_text(page, tmp_path, RECORD.replace("1. 11-15", "{" + "A long comment. " * 20 + "} 1. 11-15"))
    expect(page.locator("#ranking button").first).to_be_visible()
    assert page.locator("#moves").bounding_box()["height"] > 100
