"""A match between two players: each opening once with each colour."""

from dataclasses import fields, replace
from typing import Any

from search.errors import SelfplayError
from selfplay.matches.event import Conditions, hold_event
from selfplay.matches.limits import DEFAULT_MATCH_GAMES, DEFAULT_SPRT_GAMES
from selfplay.matches.result import MatchResult
from selfplay.matches.scoresheet import Scoresheet
from selfplay.matches.sprt import Sprt
from selfplay.players.registry import Entrant


def play_match(first: Entrant, second: Entrant, *, sprt: bool = False, **options: Any) -> MatchResult:
    """The options are the flags of `selfplay arena`. After Ctrl-C it returns the games so far, as `interrupted`."""
    given = {each.name: value for each in fields(Sprt) if (value := options.pop(each.name, None)) is not None}
    if given and not sprt:
        raise SelfplayError(f"--{next(iter(given))} belongs to a sequential test: add --sprt")
    test, conditions = Sprt(**given), Conditions.given(options)

    def is_decided(sheet: Scoresheet) -> bool:
        return sprt and test.judge(sheet.pairs).accepted is not None

    games = DEFAULT_SPRT_GAMES if sprt else DEFAULT_MATCH_GAMES
    with conditions.seat([first, second]) as players:
        event = hold_event(players, [player.name for player in players], [(0, 1)], conditions, games, is_decided)
    result = event.sheets[0, 1].result()
    verdict = test.judge(result.pairs) if sprt else None
    return replace(result, sprt=verdict, openings_ran_out=event.openings_ran_out, interrupted=event.interrupted)
