"""This module defines the board's HTTP routes.

Each request carries its whole game, so browser tabs cannot disturb each other and a reload loses nothing.
"""

import io
import mimetypes
import re
import threading
from dataclasses import replace
from typing import Any

from flask import Flask, Response, request

from search.engine.limits import Limits
from search.errors import SelfplayError, check_range, quoted, unknown
from search.games import game_named
from search.position import Position
from search.support.text_files import as_text
from search.support.threads import available_cores
from selfplay.players.player import Player
from selfplay.players.roster import Roster
from selfplay.records.audit import Audit
from selfplay.records.reader import FILE_KIND, check_games
from selfplay.records.record import Record, result_in
from selfplay.records.tokens import TAG_NAME
from selfplay.records.writer import record_text
from selfplay.web import views
from selfplay.web.validation import add_request_checks, field, json_body

MAX_PLIES = 2_000
MAX_THINKING_MS = 5_000
STRENGTHS = {
    "Beginner": Limits(depth=1, ms=MAX_THINKING_MS),
    "Casual": Limits(depth=2, ms=MAX_THINKING_MS),
    "Club": Limits(depth=4, ms=MAX_THINKING_MS),
    "Expert": Limits(depth=8, ms=2_000),
    "Full": Limits(ms=1_000),
}
DEFAULT_STRENGTH = "Club"

# Python looks these types up in the Windows registry, which often lists .js as text/plain. A browser will not run such
# a script.
_FILE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def make_app(roster: Roster, opponent: Player, start: Position, side: int) -> Flask:
    """Create the Flask application, which offers the games and players in `roster`.

    In a new tab, the person plays `side` against `opponent` from the position `start`.
    """
    for suffix, kind in _FILE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__)
    add_request_checks(app)
    search_slots = threading.Semaphore(max(available_cores(), 2))

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        roster.rescan()
        strengths = [
            {"name": name, "about": str(replace(limits, ms=None) if limits.depth else limits)}
            for name, limits in STRENGTHS.items()
        ]
        players = [None if each == side else opponent.name for each in range(2)]
        first = {"game": start.game.name, "start": str(start), "players": players, "strength": DEFAULT_STRENGTH}
        return {
            "games": roster.games(),
            "strengths": strengths,
            "first": first,
            "keepsOwnLimit": roster.keeps_own_limit,
        }

    @app.post("/api/game")
    def describe_game() -> dict[str, Any]:
        game = _record(json_body(), roster).start.game
        return {"sides": game.sides, "start": game.start_text, "players": roster.names(game.name)}

    @app.post("/api/position")
    def show_position() -> dict[str, Any]:
        body = json_body()
        check_range("bottom", bottom := field(body, "bottom", int, 0), 0, 1)
        return views.position_view(_record(body, roster), bottom)

    @app.post("/api/move")
    def choose_move() -> dict[str, Any]:
        body = json_body()
        position, name = _record(body, roster).positions()[-1], field(body, "player", str)
        if (strength := field(body, "strength", str, DEFAULT_STRENGTH)) not in STRENGTHS:
            raise unknown("strength", strength, STRENGTHS)
        player = roster.player(position.game.name, name)
        if (position.game.name, name) != roster.keeps_own_limit:
            player = player.within(STRENGTHS[strength])
        with search_slots:
            return {"move": player.at_most(MAX_THINKING_MS).think(position).move}

    @app.post("/api/analysis")
    def analyse() -> dict[str, Any]:
        body = json_body()
        position = _record(body, roster).positions()[-1]
        name = field(body, "player", str, roster.default_opponent(position.game.name).name)
        with search_slots:
            return views.analysis_view(roster.adviser(roster.player(position.game.name, name)), position)

    @app.post("/api/exact")
    def solve() -> dict[str, Any]:
        return views.exact_view(_record(json_body(), roster).positions()[-1])

    @app.post("/api/download")
    def download() -> dict[str, Any]:
        body = json_body()
        record, tags, comments = _record(body, roster), field(body, "tags", dict, {}), field(body, "comments", dict, {})
        if not all(re.fullmatch(TAG_NAME, key) and isinstance(value, str) for key, value in (tags | comments).items()):
            raise SelfplayError("tags and comments must be text, under names of letters and digits")
        if (given := body.get("result")) not in (None, -1, 0, 1):
            raise SelfplayError(f"result must be 1, 0, -1 or null, not {quoted(given)}")
        result = result_in(record.positions()[-1])
        by_ply = {int(ply): text for ply, text in comments.items() if ply.isdecimal()}
        return {
            "text": record_text(replace(record, result=given if result is None else result, tags=tags, comments=by_ply))
        }

    @app.post("/api/upload")
    def upload() -> dict[str, Any]:
        name = request.args.get("name", "that file")
        text = as_text(io.BytesIO(request.get_data()), name, FILE_KIND)
        found = Audit()
        view = views.upload_view(check_games(text, name=name, note=found.note), roster.games())
        view["problems"] += map(str, found.notes[: views.MAX_LISTED_GAMES])
        return view

    return app


def _record(body: dict[str, Any], roster: Roster) -> Record:
    """Return the game that a request describes, with its moves checked and in full notation."""
    if (name := field(body, "game", str)) not in roster.games():
        raise unknown("game", name, roster.games())
    game, written, moves = game_named(name), field(body, "moves", list, []), []
    if len(written) > MAX_PLIES or not all(isinstance(move, str) for move in written):
        raise SelfplayError(f"moves must be a list of at most {MAX_PLIES:,} moves, each as text")
    start = position = game.parse(field(body, "start", str, "").strip() or game.start_text)
    for move in written:
        position = position.played_on()  # An uploaded game may continue past a draw.
        moves.append(game.spell(position.move_code(move), position.side))
        position = position.play(moves[-1])
    return Record(start, moves)
