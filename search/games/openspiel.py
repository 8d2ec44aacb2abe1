"""OpenSpiel's games, as in `openspiel:y(board_size=7)`. A move is the number of its action."""

import functools
import marshal
from typing import Any

from search.errors import SelfplayError, quoted, unknown
from search.games.python_game.adapter import Adapter
from search.games.python_game.definition import PythonGame
from search.games.registry import OPENSPIEL
from search.rules import MAX_MOVES

_USUAL_PLIES = 1_000  # some games allow tens of thousands


class OpenSpielGame(PythonGame):
    """A state is OpenSpiel's. Only its history is sure to say all about it, so no transposition is recognised."""

    def __init__(self, game: Any) -> None:
        self.game, self.name = game, OPENSPIEL + str(game).removesuffix("()")
        self.shape = tuple(game.observation_tensor_shape())
        self.max_plies = min(game.max_history_length(), _USUAL_PLIES)
        self.max_moves = min(max(game.num_distinct_actions(), game.max_chance_outcomes()), MAX_MOVES)
        self.first = self.mover(self.start())

    def start(self) -> Any:
        return self.game.new_initial_state()

    def moves(self, state: Any) -> list[int]:
        return state.legal_actions()

    def play(self, state: Any, move: int) -> Any:
        return state.child(move)

    def mover(self, state: Any) -> int:
        """Chance moves for the side that is to choose next."""
        while (player := state.current_player()) < 0 and not state.is_terminal():
            state = state.child(state.legal_actions()[0])
        return max(player, 0)

    def result(self, state: Any) -> float | None:
        return state.player_return(self.first) if state.is_terminal() else None

    def features(self, state: Any) -> list[float]:
        return state.observation_tensor(self.first)

    def text(self, state: Any) -> str:
        actions = ", ".join(f"{action} = {state.action_to_string(action)}" for action in state.legal_actions())
        return f"{str(state).rstrip()}\n{actions}"

    def identity(self, state: Any) -> bytes:
        return marshal.dumps(state.history(), 2)


class OpenSpielGameOfChance(OpenSpielGame):
    def chances(self, state: Any) -> dict[int, float] | None:
        return {move: chance for move, chance in state.chance_outcomes() if chance} if state.is_chance_node() else None


def openspiel_game(name: str) -> Adapter:
    """Return the game that OpenSpiel knows by this name, with any parameters, or refuse it by its cause."""
    try:
        import pyspiel
    except ImportError:
        raise SelfplayError(f"{OPENSPIEL}{name} needs OpenSpiel: pip install open_spiel") from None
    if (plain := name.partition("(")[0]) not in pyspiel.registered_names():
        raise unknown("game of OpenSpiel", plain, pyspiel.registered_names())
    if "filename" in name.lower():  # a name may come from a checkpoint or a record
        raise SelfplayError(f"{OPENSPIEL}{plain} would read a file, which selfplay does not allow")
    try:
        game = pyspiel.load_game(name.replace(" ", ""))
    except (pyspiel.SpielError, ValueError, IndexError) as error:
        raise SelfplayError(f"OpenSpiel cannot load {quoted(name)}: {str(error).strip().splitlines()[0]}") from None
    about, kinds = game.get_type(), pyspiel.GameType
    causes = {
        f"is for {game.num_players()}, not two players": game.num_players() != 2,
        "is not played in turns": about.dynamics != kinds.Dynamics.SEQUENTIAL,
        "has hidden information": about.information != kinds.Information.PERFECT_INFORMATION,
        "is not zero-sum": about.utility != kinds.Utility.ZERO_SUM,
        "does not list its chance outcomes": about.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC,
        "has no observation tensor for a network": not about.provides_observation_tensor,
    }
    if cause := next((cause for cause, applies in causes.items() if applies), None):
        raise SelfplayError(f"{OPENSPIEL}{name} {cause}, so selfplay cannot play it")
    return _adapter(str(game))


@functools.cache
def _adapter(name: str) -> Adapter:
    import pyspiel

    game = pyspiel.load_game(name)
    has_chance = game.get_type().chance_mode != pyspiel.GameType.ChanceMode.DETERMINISTIC
    adapter = Adapter((OpenSpielGameOfChance if has_chance else OpenSpielGame)(game))
    adapter.defining_file = adapter.reload = None  # its name is enough to load it again
    return adapter
