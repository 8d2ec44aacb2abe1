"""This module reads and writes backgammon's match files (.mat), in the Jellyfish format that other programs import.

    ; [Event "Club night"]
     0 point match

     Game 1
     Ann : 0                        Bob : 0
      1) 31: 8/5 6/5                 42: 8/4 6/4

Each player has a column. A record calls whoever moves first White. Tags have their place before a match. The
format has none for comments, so they are written as tags, such as Ply12.
"""

import itertools
import re
from collections.abc import Iterator, Mapping

from search.errors import NotationError, quoted
from search.game import Game
from search.games.registry import family_of
from selfplay.records.record import RESULT_TEXTS, Record, result_in
from selfplay.records.tokens import escaped, one_line
from selfplay.records.written import WrittenGame

SUFFIX = ".mat"
MAX_CHARACTERS = 20_000_000
START = re.compile(r"^\s*\d+ point match\s+(;.*\s+)*Game \d+\s*$", re.MULTILINE | re.IGNORECASE)

_SIDES = ("White", "Black")
_COLUMN, _NAME_WIDTH = 28, 24
_ENDING = "Termination"  # this tag belongs to one game, as comments do
_UNPLAYED = "???"  # a roll whose play is missing
_TAG = re.compile(r'[;#]\s*\[(\w[\w ]{0,99})"(.*)"\s*\]')
_COMMENT = re.compile(r"Ply(\d{1,5})")
_PLAYERS = ("Player1", "Player2")
_MAX_TAG = 400  # GNU Backgammon would take the rest of a longer line for a new one
_NO_MOVES = str.maketrans(":()", ";[]")  # after the header, it looks for moves behind these signs
_NAMES = re.compile(r"(.*?) *: *\d+\s+(.*?) *: *\d+")
_ROW = re.compile(r"\d+\)")
_ENTRY = re.compile(
    r"(?<![\d/])(?P<roll>\d\d):|(?P<cube>Doubles|Takes|Drops|Passes|Beavers|Raccoons)|(?P<end>Wins|Los[es]|Resigns)"
)
_HYPERGAMMON = re.compile(r"HyperGammon \((\d)\)", re.IGNORECASE)


def is_mat_game(game: Game) -> bool:
    """Say whether a game's records are match files."""
    return family_of(game) in ("backgammon", "hypergammon")


def written_games(text: str, wanted: Game | None) -> Iterator[WrittenGame]:
    """Yield each game of a match file. A tag before the first line of a match holds for all its games."""
    if len(text) > MAX_CHARACTERS:
        raise NotationError(f"a match file may have at most {MAX_CHARACTERS:,} characters")
    shared, tags, game = dict[str, str](), dict[str, str](), None
    for number, line in enumerate(text.expandtabs().splitlines(), start=1):
        if tag := _TAG.fullmatch(line.strip()):
            tags[tag[1].replace(" ", "")] = re.sub(r'\\(["\\])', r"\1", tag[2])
        elif re.fullmatch(r"\s*\d+ point match\s*", line, re.IGNORECASE):
            shared = {name: tags.pop(name) for name in list(tags) if not _COMMENT.fullmatch(name) and name != _ENDING}
        elif re.fullmatch(r"\s*Game \d+\s*", line, re.IGNORECASE):
            yield from [game.finished(wanted)] if game else []
            game, tags = _GameReader(number, shared | tags), {}
        elif game and line.strip() and not line.lstrip().startswith((";", "#")):
            game.add(number, line)
    yield from [game.finished(wanted)] if game else []


class _GameReader:
    """This collects the lines of one game."""

    def __init__(self, line: int, tags: dict[str, str]) -> None:
        comments = {int(ply[1]): tags.pop(name) for name in list(tags) if (ply := _COMMENT.fullmatch(name))}
        self._written = WrittenGame(line, tags, comments=comments)
        self._names = list[str]()
        self._middle = _COLUMN  # what begins further right than this is in the second column
        self._rows: list[list[tuple[int, str, str]]] = []  # each turn's line, roll and play
        self._first_column = 0
        self._winner: int | None = None  # a column

    def add(self, number: int, line: str) -> None:
        """Read a line that is not blank."""
        if (
            not (self._names or self._rows)
            and (names := _NAMES.fullmatch(line.rstrip()))
            and not _ROW.match(line.strip())
        ):
            self._names, self._middle = list(map(str.strip, names.groups())), max(names.start(2) // 2, len("  1) 31"))
        elif (entries := list(_ENTRY.finditer(line))) and (_ROW.match(line.strip()) or not entries[0]["roll"]):
            self._add_entries(number, line, entries)
        elif not _ROW.fullmatch(line.strip()):
            self._written.fail(number, f"{quoted(line.strip())} is not a line of moves, such as 1) 31: 8/5 6/5")

    def _add_entries(self, number: int, line: str, entries: list[re.Match[str]]) -> None:
        turns = []
        if len(entries) > 1:  # a full row shows best where the columns are
            self._middle = (entries[0].start() + entries[1].start()) // 2
        for entry, following in itertools.zip_longest(entries, entries[1:]):
            column = int(entry.start() > self._middle)
            if entry["roll"]:
                turns.append((number, entry["roll"], line[entry.end() : following and following.start()].strip()))
                self._first_column = column if not self._rows and len(turns) == 1 else self._first_column
            elif entry["cube"]:
                self._written.tags["Cube"] = "used, but left out here"
            elif entry["end"] == "Wins":
                self._winner = column
            elif self._winner is None:
                self._winner = 1 - column
        self._rows += [turns] if turns else []

    def finished(self, wanted: Game | None) -> WrittenGame:
        """Return the game, with its moves in this project's notation."""
        written, tags = self._written, self._written.tags
        first = int(self._first_column or (len(self._rows) > 1 and len(self._rows[0]) == 1))
        for number, roll, play in itertools.chain.from_iterable(self._rows):
            written.moves += [roll, "pass" if play.lower() in ("", "cannot move", "can't move") else play]
            written.move_lines += [number, number]
        if written.moves and (written.moves[-1] == "pass" or not written.moves[-1].strip("?")):
            del written.moves[-1], written.move_lines[-1]  # a player may resign after the roll
        if len(tags.get("Position", "").split()) > 1:  # the first roll is part of the position
            del written.moves[:1], written.move_lines[:1]
        whole_names = [tags.pop(tag) for tag in _PLAYERS if tag in tags]
        by_short = {_short(name): name for name in whole_names}
        names = (
            whole_names
            if list(map(_short, whole_names)) == self._names
            else [by_short.get(name, name) for name in self._names]
        )
        tags |= zip(_SIDES, names[::-1] if first else names, strict=False)
        tags["Result"] = RESULT_TEXTS[None if self._winner is None else 1 if self._winner == first else -1]
        variation = tags.pop("Variation", "")
        if men := _HYPERGAMMON.fullmatch(variation):
            tags["Variant"] = f"hypergammon-{men[1]}"
        elif variation.lower() not in ("", "backgammon"):
            written.fail(written.line, f"{quoted(variation)} is not played here, only backgammon and Hypergammon")
        else:
            tags["Variant"] = wanted.name if wanted and is_mat_game(wanted) and not variation else "backgammon"
        return written


class MatchWriter:
    """This formats the games of one file in turn. While the players stay the same, they keep their columns."""

    def __init__(self) -> None:
        self._match: tuple[tuple[str, str], list[str]] | None = (
            None  # the game and its start; the players from the left
        )
        self._games, self._scores = 0, [0, 0]

    def text(self, record: Record) -> str:
        """Return the next game's lines, after those that begin a match if it is the first of one."""
        positions, game, lines = record.positions(), record.start.game, list[str]()
        sides = (record.start.side, 1 - record.start.side)
        names = [record.tags.get(game.sides[side], game.sides[side]) for side in sides]
        start, own_tags = (game.name, str(record.start)), _own_tags(record)
        if self._match in ((start, names), (start, names[::-1])):
            lines += _tag_lines({name: " ".join(text.translate(_NO_MOVES).split()) for name, text in own_tags.items()})
        else:
            self._match, self._games, self._scores = (start, names), 0, [0, 0]
            lines += [*_tag_lines(_match_tags(record, names) | own_tags), "", " 0 point match", ""]
        assert self._match is not None
        first, self._games = int(self._match[1] != names), self._games + 1
        left, right = (f"{_short(name)} : {score}" for name, score in zip(self._match[1], self._scores, strict=True))
        lines += [f" Game {self._games}", f" {left:<{_COLUMN + 3}} {right}"]
        turns = [""] * first + list(_turns(record))
        for row, at in enumerate(range(0, len(turns), 2), start=1):
            lines.append(f"{row:3}) {' '.join(turn.ljust(_COLUMN - 1) for turn in turns[at : at + 2])}".rstrip())
        if record.result:
            is_over, winner = result_in(positions[-1]) == record.result, first ^ sides[record.result < 0]
            points = abs(positions[-1].payoff or 1) if is_over else 1
            self._scores[winner] += points
            lines.append(f"{'':{6 + _COLUMN * winner}}Wins {points} point{'s' * (points > 1)}")
        return "\n".join([*lines, "", ""])


def _tag_lines(tags: Mapping[str, str]) -> list[str]:
    return [f'; [{name} "{escaped(text[:_MAX_TAG])}"]' for name, text in tags.items()]


def _short(name: str) -> str:
    """Return a name that fits a column. The whole name is in a tag."""
    return re.sub(r"[^\w@=.,+/ -]", " ", name)[-_NAME_WIDTH:].strip() or "player"


def _turns(record: Record) -> Iterator[str]:
    """Yield each roll with its play, one die at a time, with 25 for the bar and 0 for off."""
    from search.games.backgammon.moves import steps_in  # loads the game, which other records do not need

    for position, move in itertools.zip_longest(record.positions(), record.moves):
        if dice := str(position).partition(" ")[2]:
            steps = [] if move is None else steps_in(position.move_code(move))
            play = " ".join(f"{origin}/{target}{'*' * hits}" for origin, target, hits in steps)
            yield f"{dice}: {_UNPLAYED if move is None else play}"


def _match_tags(record: Record, names: list[str]) -> dict[str, str]:
    """Return the tags that hold for a whole match."""
    game, left_out = record.start.game, ("Result", "Round", "Variant", "Variation", "Position", _ENDING, *_SIDES)
    tags = {name: text for name, text in record.tags.items() if name not in left_out}
    tags |= {"Player 1": names[0], "Player 2": names[1]}
    tags |= {"Variation": f"HyperGammon ({game.men})"} if family_of(game) == "hypergammon" else {}
    return tags | ({"Position": str(record.start)} if record.start.state != game.start().state else {})


def _own_tags(record: Record) -> dict[str, str]:
    """Return one game's marks, comments and side lines as tags, and why it ended, if that needs saying."""
    tags = {name: text for name, text in record.tags.items() if name == _ENDING}
    for ply in range(len(record.moves) + 1):
        others = [f"(or {', '.join(line.moves)})" for line in record.variations.get(ply, ())]
        if parts := list(filter(None, [record.marks.get(ply), record.comments.get(ply), *others])):
            tags[f"Ply{ply}"] = one_line(" ".join(parts))
    return tags
