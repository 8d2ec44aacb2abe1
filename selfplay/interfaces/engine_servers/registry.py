"""Maps each engine protocol's name to its server class."""

from selfplay.interfaces.engine_servers.gtp_boards import BoardGtpServer
from selfplay.interfaces.engine_servers.gtp_server import GtpServer
from selfplay.interfaces.engine_servers.hub_server import HubServer
from selfplay.interfaces.engine_servers.server import Server
from selfplay.interfaces.engine_servers.uci_server import UciServer

SERVERS: dict[str, type[Server | GtpServer]] = {"Hub": HubServer, "UCI": UciServer, "GTP": BoardGtpServer}


def server_for(protocol: str) -> type[Server | GtpServer]:
    """Return a protocol's server. A game that has none of its own is served by plain GTP."""
    return SERVERS.get(protocol, GtpServer)
