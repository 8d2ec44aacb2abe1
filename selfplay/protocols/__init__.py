"""Talking to other programs: serving a player as an engine, and seating an engine as a player."""

import pkgutil
from typing import TYPE_CHECKING

from search.errors import SelfplayError
from search.game import Game

if TYPE_CHECKING:
    from selfplay.protocols.client import Client
    from selfplay.protocols.server import Server

MAX_LINE = 100_000  # characters

# For each game: its protocol, and the two ends of that.
PROTOCOLS = {
    "checkers": ("Hub", "hub_server:HubServer", "hub_client:HubClient"),
    "chess": ("UCI", "uci_server:UciServer", "uci_client:UciClient"),
}


def protocol_of(game: Game) -> "tuple[str, type[Server], type[Client]]":
    if game.name not in PROTOCOLS:
        known = ", ".join(f"{protocol} for {name}" for name, (protocol, *_) in PROTOCOLS.items())
        raise SelfplayError(f"there is no engine protocol for {game.name}; there is {known}")
    protocol, *ends = PROTOCOLS[game.name]
    server, client = (pkgutil.resolve_name(f"{__name__}.{end}") for end in ends)
    return protocol, server, client
