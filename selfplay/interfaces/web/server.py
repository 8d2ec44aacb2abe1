"""Serves the board on the loopback address, and opens it in a browser."""

import logging
import os
import socket
import sys
import threading
import webbrowser

from flask import Flask
from werkzeug.serving import make_server

from search.errors import SelfplayError, check_range
from selfplay.interfaces.web import DEFAULT_PORT

LOOPBACK = "127.0.0.1"


def serve(app: Flask, port: int | None, open_browser: bool) -> None:
    """Serve the app until Ctrl-C. If `port` is None, use the default port, or any free one if that is taken."""
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with _listen(port) as listener:
        port = listener.getsockname()[1]
        server = make_server(LOOPBACK, port, app, threaded=True, fd=listener.fileno())
        address = f"http://{LOOPBACK}:{port}/"
        print(f"The board is at {address}  (Ctrl-C stops it)", flush=True)
        if open_browser and _has_a_screen():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        server.serve_forever()
    app.logger.disabled = True  # a search that is still under way fails as Python shuts down


def _listen(port: int | None) -> socket.socket:
    if port is not None:
        check_range("port", port, 0, 65_535)
    try:
        return socket.create_server((LOOPBACK, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise SelfplayError(f"cannot use port {port}: {error.strerror}; choose another --port") from error


def _has_a_screen() -> bool:
    """Return whether a graphical browser can open. Otherwise Python would start a text browser in this terminal."""
    return sys.platform != "linux" or any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
