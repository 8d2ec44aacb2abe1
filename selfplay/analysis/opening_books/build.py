"""`build_book` makes an opening book and saves it."""

from search.engine.limits import Limits
from search.errors import SelfplayError, check_range
from search.evaluator import WIN
from search.game import Game
from search.game_parts.rules import EXTRA_TURNS, PAYOFFS
from search.support.files import check_writable, user_path
from search.support.progress import progress_bar
from search.support.threads import open_workers
from selfplay.analysis.opening_books import DEFAULT_MARGIN, DEFAULT_MIN_GAMES, DEFAULT_PLIES, DEFAULT_POSITIONS
from selfplay.analysis.opening_books.by_search import search_book
from selfplay.analysis.opening_books.from_records import tally_book
from selfplay.matches import MAX_GAMES
from selfplay.players.book_file import MAX_POSITIONS, write_book
from selfplay.players.player import SearchPlayer, check_tables_fit, table_megabytes
from selfplay.players.registry import Entrant, game_of, opened_player
from selfplay.players.specs import Spec
from selfplay.records.reader import game_in, read_records
from selfplay.records.written import MAX_PLIES

_SEARCH_LIMITS = Limits(nodes=1_000_000)
_MIN_MARGIN = 1e-6


def build_book(
    out: Spec,
    *,
    player: Entrant | None = None,
    records: Spec | None = None,
    game: Game | Spec | None = None,
    positions: int = DEFAULT_POSITIONS,
    margin: float = DEFAULT_MARGIN,
    plies: int = DEFAULT_PLIES,
    min_games: int = DEFAULT_MIN_GAMES,
    overwrite: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> int:
    """Build an opening book by a player's search or from game records, as `selfplay book` does.

    Args:
        out: The file to write. A player uses it with the option `book`, as in "pretrained@book=book.json".
        player: The player whose search builds the book. Without a limit of its own, it has a million nodes a position.
        records: A file of games to build the book from, in place of a player. Invalid games are skipped with a warning.
        game: A `Game`, its name, or the path of its Python file. The default is the player's or the records' game.
        positions: With `player`, the number of positions to search.
        margin: With `player`, how far a move's score may trail the best for the move to be in the book.
        plies: With `records`, how many plies to take from each game.
        min_games: With `records`, the number of games that must have played a move.
        overwrite: Whether to replace an existing file.
        workers: The number of threads. The default is one per core.
        progress: Whether to show a progress bar.

    Returns:
        The number of positions in the book.

    Raises:
        SelfplayError: An option is out of range, the book would be empty or too large, or a file cannot be used.

    Example:
        >>> import selfplay
        >>> selfplay.build_book("book.json", player="heuristic@depth=6", positions=10)
        10
        >>> player = selfplay.load_player("material@book=book.json")
        >>> player.think(player.game.start()).depth  # no search was needed
        0
    """
    if (player is None) == (records is None):
        raise SelfplayError("a book is built by a search or from games: give either --player or --records")
    check_range("positions", positions, 1, MAX_POSITIONS)
    check_range("margin", margin, _MIN_MARGIN, WIN, whole=False)
    check_range("plies", plies, 1, MAX_PLIES)
    check_range("min_games", min_games, 1, MAX_GAMES)
    check_writable(path := user_path(out), overwrite)
    game = game_of([] if player is None else [player], game or (None if records is None else game_in(records)))
    game.check_supported_by("an opening book", EXTRA_TURNS, PAYOFFS)
    if records is not None:
        with progress_bar("Reading", "games", progress, read_records(records, game, skip_bad=True)) as games:
            moves = tally_book(games, plies, min_games)
        if not moves:
            raise SelfplayError(f"no move in {records} scored, and was played in {min_games} games: lower --min-games")
        if len(moves) > MAX_POSITIONS:
            raise SelfplayError(f"the book would have over {MAX_POSITIONS:,} positions: raise --min-games")
    else:
        assert player is not None
        with opened_player(player, game, _SEARCH_LIMITS) as builder, open_workers(workers) as pool:
            if not isinstance(builder, SearchPlayer) or not builder.searcher.evaluates:
                raise SelfplayError(f"{builder.name} cannot score every move: name a player with an evaluator")
            check_tables_fit(table_megabytes(builder), pool.count)
            with progress_bar("Searching", "positions", progress, total=positions) as bar:
                moves = search_book(game, builder.searcher, positions, margin, pool, bar.update)
    write_book(path, game, moves)
    return len(moves)
