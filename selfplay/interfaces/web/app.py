"""The board's HTTP routes.

Each request carries its whole game, so browser tabs cannot disturb each other and a reload loses nothing.
"""

import io
import mimetypes
import random
import threading
from typing import Any

from flask import Flask, Response, request

from search.engine.searches import search_for
from search.errors import check_range, unknown
from search.game import Game
from search.position import Position
from search.support.threads import available_cores
from selfplay.interfaces.web import advice, views
from selfplay.interfaces.web.levels import DEFAULT_LEVEL, LEVELS, MAX_THINKING_MS
from selfplay.interfaces.web.requested_game import annotated_record_in, record_in, steps_in
from selfplay.interfaces.web.validation import add_request_checks, field, json_body
from selfplay.players.player import SEED_BITS, Player
from selfplay.players.roster import Roster
from selfplay.records.audit import Audit
from selfplay.records.reader import check_games, decoded
from selfplay.records.writer import record_text

MAX_REVIEW_MS = 1_000  # for each move

# Python looks these types up in the Windows registry, which often lists .js as text/plain. A browser will not run such
# a script.
_FILE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


def make_app(roster: Roster, opponent: Player, start: Position, side: int, seed: int = 0) -> Flask:
    """Create the Flask application, which offers the games and players in `roster`.

    In a new tab, the person plays `side` against `opponent` from the position `start`. `seed` decides any dice.
    """
    for suffix, kind in _FILE_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask(__name__)
    add_request_checks(app)
    search_slots, dice, ties = threading.Semaphore(max(available_cores(), 2)), random.Random(seed), random.Random(~seed)

    def adviser_in(body: dict[str, Any], game: Game) -> Player:
        name = field(body, "player", str, roster.default_opponent(game.name).name)
        return roster.adviser(roster.player(game.name, name))

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/api/setup")
    def setup() -> dict[str, Any]:
        roster.rescan()
        players = [None if each == side else opponent.name for each in range(2)]
        first = {"game": start.game.name, "start": str(start), "players": players, "strength": DEFAULT_LEVEL}
        return {"games": roster.games(), "first": first, "keepsOwnLimit": roster.keeps_own_limit}

    @app.post("/api/game")
    def describe_game() -> dict[str, Any]:
        game = record_in(json_body(), roster).start.game
        strengths = [{"name": name, "about": level.about(game)} for name, level in LEVELS.items()]
        return views.game_view(game) | {"players": roster.names(game.name), "strengths": strengths}

    @app.post("/api/position")
    def show_position() -> dict[str, Any]:
        body = json_body()
        check_range("bottom", bottom := field(body, "bottom", int, 0), 0, 1)
        return views.position_view(record_in(body, roster), bottom, steps_in(body))

    @app.post("/api/move")
    def choose_move() -> dict[str, Any]:
        body = json_body()
        position, name = record_in(body, roster).positions()[-1], field(body, "player", str)
        if (strength := field(body, "strength", str, DEFAULT_LEVEL)) not in LEVELS:
            raise unknown("strength", strength, LEVELS)
        player = roster.player(position.game.name, name)
        with search_slots:
            if (position.game.name, name) != roster.keeps_own_limit:
                player = LEVELS[strength].applied_to(player)
            return {"move": player.at_most(MAX_THINKING_MS).think(position, ties.getrandbits(SEED_BITS)).move}

    @app.post("/api/roll")
    def roll() -> dict[str, Any]:
        return {"move": record_in(json_body(), roster).positions()[-1].roll(dice.getrandbits(SEED_BITS))}

    @app.post("/api/analysis")
    def analyse() -> dict[str, Any]:
        body = json_body()
        position = record_in(body, roster).positions()[-1]
        with search_slots:
            return advice.analysis_view(adviser_in(body, position.game), position)

    @app.post("/api/review")
    def review_last_move() -> dict[str, Any]:
        body = json_body()
        record = record_in(body, roster)
        adviser = adviser_in(body, record.start.game).within(search_for(record.start.game).review_limits)
        with search_slots:
            return advice.review_view(adviser.at_most(MAX_REVIEW_MS), record)

    @app.post("/api/exact")
    def solve() -> dict[str, Any]:
        body = json_body()
        return advice.exact_view(record_in(body, roster).positions()[-1], ranks=body.get("ranks") is True)

    @app.post("/api/download")
    def download() -> dict[str, Any]:
        return {"text": record_text(annotated_record_in(json_body(), roster))}

    @app.post("/api/upload")
    def upload() -> dict[str, Any]:
        name = request.args.get("name", "that file")
        text = decoded(io.BytesIO(request.get_data()), name)
        found = Audit()
        view = views.upload_view(check_games(text, name=name, note=found.note), roster.offers)
        view["problems"] += map(str, found.notes[: views.MAX_LISTED_PROBLEMS])
        return view

    return app
