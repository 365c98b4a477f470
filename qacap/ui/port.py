"""Making sure of the port before anything is done that would harm a server which already has it."""

import os
import socket

from qacap.errors import QacapError


def reserve_port(host: str, port: int) -> socket.socket:
    """Bind the port without listening, so that nobody takes this server for ready. Close to use."""
    reserved = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    try:
        # On Unix the option lets us follow a server that has just stopped. Left on, it would let a
        # second starting server bind too. On Windows it would take the port from a running one.
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        reserved.bind((host.strip("[]"), port))
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, False)
    except OSError:
        reserved.close()
        raise cannot_listen(host, port) from None
    return reserved


def cannot_listen(host: str, port: int) -> QacapError:
    return QacapError(f"Cannot listen on {host}:{port}. Try another --port or --host.")
