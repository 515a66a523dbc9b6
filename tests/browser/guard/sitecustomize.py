"""With this folder on PYTHONPATH, a process and its children can reach no other host.

An attempt is stopped before any packet leaves, and written to the file that GUARD_LOG names.
"""

import os
import socket
import sys
from pathlib import Path

LOCAL = (None, "", "localhost", "127.0.0.1", "::1")
LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
SENDS = ("socket.connect", "socket.sendto", "socket.sendmsg")


def note(line):
    with Path(os.environ["GUARD_LOG"]).open("a", encoding="utf-8") as log:
        log.write(f"{line}\n")


def refuse_other_hosts(event, arguments):
    if event in LOOKUPS:
        host = arguments[0]
    elif event in SENDS and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOCAL:
        note(f"blocked {event} {host}")
        raise PermissionError(f"The guard blocked {event}.")


def checked_first(connect):
    # Python looks a host's name up before it announces the connection.
    def checked(self, address):
        refuse_other_hosts("socket.connect", (self, address))
        return connect(self, address)

    return checked


socket.socket.connect = checked_first(socket.socket.connect)
socket.socket.connect_ex = checked_first(socket.socket.connect_ex)
sys.addaudithook(refuse_other_hosts)
note("guarding")
