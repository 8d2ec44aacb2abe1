"""Lets a player take part in OpenSpiel's own matches."""

from typing import Any

from search.errors import SelfplayError
from search.games.registry import OPENSPIEL
from selfplay.players.player import Player


def openspiel_bot(player: Player) -> Any:
    """Wrap a player of one of OpenSpiel's games as a `pyspiel.Bot`, which can play either side.

    Args:
        player: A `Player` of a game such as `"openspiel:pentago"`.

    Returns:
        The bot. Its `step(state)` returns the player's action.

    Raises:
        SelfplayError: The player's game is not one of OpenSpiel's.

    Example:
        >>> import pyspiel, selfplay
        >>> bot = selfplay.openspiel_bot(selfplay.load_player("material@depth=1", "openspiel:tic_tac_toe"))
        >>> state = pyspiel.load_game("tic_tac_toe").new_initial_state()
        >>> for action in (0, 3, 1, 4):
        ...     state.apply_action(action)
        >>> bot.step(state)
        2
    """
    if not player.game.name.startswith(OPENSPIEL):
        raise SelfplayError(f"a bot needs a player of an {OPENSPIEL} game, and {player.name} plays {player.game.name}")
    import pyspiel

    class Bot(pyspiel.Bot):
        def step(self, state: Any) -> int:
            return int(player.think(player.game.parse(" ".join(map(str, state.history())))).move)

        def restart_at(self, state: Any) -> None:
            """Each step reads the whole history, so there is nothing to reset."""

    return Bot()
