"""Usage: namespace_relay.py DESCRIPTOR COMMAND...

Runs in a new network namespace. Starts the server COMMAND with a loopback address as its last argument, and relays to
it each connection of the listening socket DESCRIPTOR, which belongs to the parent namespace.
"""

import contextlib
import select
import socket
import subprocess
import sys
import threading
import time

from namespace_launcher import enable_loopback


def find_free_address():
    with socket.socket() as probe:
        # On a system without namespaces, loopback is up already and cannot be configured.
        with contextlib.suppress(OSError):
            enable_loopback(probe)
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()


def wait_until_listening(server, address):
    while server.poll() is None:
        with contextlib.suppress(ConnectionRefusedError), socket.create_connection(address):
            return
        time.sleep(0.02)
    sys.exit(f"{server.args} exited with status {server.returncode}")


def relay_connection(client, address):
    with client, socket.create_connection(address) as server, contextlib.suppress(ConnectionError):
        peers = {client: server, server: client}
        while data := (source := select.select(peers, [], [])[0][0]).recv(1 << 16):
            peers[source].sendall(data)


if __name__ == "__main__":
    listener = socket.socket(fileno=int(sys.argv[1]))
    address = find_free_address()
    command = [*sys.argv[2:], f"{address[0]}:{address[1]}"]
    wait_until_listening(subprocess.Popen(command, stderr=subprocess.DEVNULL), address)
    while True:
        threading.Thread(target=relay_connection, args=(listener.accept()[0], address), daemon=True).start()
