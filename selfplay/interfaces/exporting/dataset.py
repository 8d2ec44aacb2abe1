"""`save_dataset` plays a player against itself, and saves the positions with their training targets."""

import numpy as np

from search.engine.limits import Limits
from search.engine.trajectories import Trajectories
from search.errors import SelfplayError, check_range
from search.game import Game
from search.support.files import check_writable, user_path
from search.support.progress import progress_bar
from selfplay.interfaces.exporting import DEFAULT_DEPTH, DEFAULT_GAMES, DEFAULT_OPENING_PLIES, DEFAULT_TRACE_DECAY
from selfplay.interfaces.exporting.archives import SUFFIX, write_archive
from selfplay.matches import MAX_GAMES
from selfplay.matches.batch import open_executor, play_batch
from selfplay.matches.schedule import Schedule, random_starts
from selfplay.players.registry import Entrant, game_of, opened_player
from selfplay.players.specs import Spec
from selfplay.training.learners.returns import lambda_returns, quiet_plies
from selfplay.training.learners.settings import RunSettings

KIND, VERSION = "data set", 1
MAX_FEATURE_BYTES = 2**31


def save_dataset(
    player: Entrant,
    out: Spec,
    *,
    game: Game | Spec | None = None,
    games: int = DEFAULT_GAMES,
    depth: int = DEFAULT_DEPTH,
    opening_plies: int = DEFAULT_OPENING_PLIES,
    trace_decay: float = DEFAULT_TRACE_DECAY,
    seed: int = 0,
    overwrite: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
    progress: bool = False,
) -> int:
    """Save the quiet positions of self-play games with their targets, as `selfplay dataset` does.

    Args:
        player: The player of both sides, in any form that `play_match` takes.
        out: The `.npz` file to write, which docs/exporting.md describes.
        game: A `Game`, its name, or the path of its Python file. The default is the player's game, or else checkers.
        games: The number of games.
        depth: The search depth, unless the player has a limit of its own.
        opening_plies: Each game starts after up to this many random plies.
        trace_decay: The λ of the targets: 1 for the game's result alone, and 0 for the search's value alone.
        seed: The random seed. The same seed gives the same data.
        overwrite: Whether to replace an existing file.
        workers: The number of threads. The default is one per core.
        cluster: The address of a Dask scheduler whose workers play the games.
        progress: Whether to show a progress bar.

    Returns:
        The number of positions that were saved.

    Raises:
        SelfplayError: An option is out of range, the features would take over 2 GiB, or the file cannot be written.

    Example:
        >>> import numpy as np, selfplay
        >>> count = selfplay.save_dataset("material", "positions.npz", games=10)
        >>> with np.load("positions.npz") as data:
        ...     print(data["features"].shape == (count, 128), data["target"].shape == (count,))
        True True
    """
    check_range("games", games, 1, MAX_GAMES)
    check_range("trace_decay", trace_decay, 0, 1, whole=False)
    settings, path = RunSettings(seed=seed, opening_plies=opening_plies), user_path(out)
    if path.suffix.lower() != SUFFIX:
        raise SelfplayError(f"cannot write {path}: a data set is a NumPy archive, so end its name with .npz")
    check_writable(path, overwrite)
    game, rng = game_of([player], game), np.random.default_rng(seed)
    schedule = Schedule.single([0, 0], random_starts(game, games, opening_plies, settings.variety, rng), rng, None)
    parts, done, count = [], 0, 0
    with (
        opened_player(player, game, Limits(depth)) as loaded,
        open_executor(workers, cluster) as pool,
        progress_bar("Playing", "games", progress, total=games) as bar,
    ):
        for played in play_batch(game, [loaded], schedule, pool):
            if played.forfeits:
                raise SelfplayError(f"{loaded.name} could not finish a game: {next(iter(played.forfeits.values()))}")
            parts.append(_columns(game, played, trace_decay, done))
            done, count = done + len(played.lengths), count + len(parts[-1]["target"])
            # The estimate waits for a hundredth of the limit, since the first few games may be unusually long.
            size = count * game.feature_count
            if size > MAX_FEATURE_BYTES / 100 and size * games / done > MAX_FEATURE_BYTES:
                raise SelfplayError(
                    f"the features would take over {MAX_FEATURE_BYTES:,} bytes: make several files with different "
                    f"seeds, of under {MAX_FEATURE_BYTES * done // size:,} games each"
                )
            bar.update(len(played.lengths))
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    columns["features"] = game.unpack_features(columns["features"])
    write_archive(path, KIND, VERSION, game, {**columns, "trace_decay": trace_decay})
    return count


def _columns(game: Game, played: Trajectories, trace_decay: float, first_game: int) -> dict[str, np.ndarray]:
    is_quiet, (numbers, plies) = quiet_plies(game, played), played.games_and_plies()
    columns = {
        "target": lambda_returns(game, played, trace_decay),
        "score": played.scores.astype(np.float32),
        "result": played.movers_payoffs().astype(np.int8),
        "game_number": (first_game + numbers).astype(np.int32),
        "ply": plies.astype(np.int32),
    }
    features = game.feature_bits(played.states[is_quiet])  # still packed, in an eighth of the memory
    return {"features": features} | {name: column[is_quiet] for name, column in columns.items()}
