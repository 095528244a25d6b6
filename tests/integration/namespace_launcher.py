"""Usage: namespace_launcher.py DESCRIPTOR COMMAND...

Runs in a new network namespace. Brings loopback up, sends a TCP socket of the namespace over the Unix socket
DESCRIPTOR, and executes COMMAND. The receiver can connect that socket to COMMAND from outside the namespace.
"""

import fcntl
import os
import socket
import struct
import sys

SIOCSIFFLAGS = 0x8914
IFF_UP = 0x1


def enable_loopback(any_socket):
    fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


if __name__ == "__main__":
    with socket.socket(fileno=int(sys.argv[1])) as channel, socket.socket() as client:
        enable_loopback(client)
        socket.send_fds(channel, [b"\0"], [client.fileno()])
    os.execvp(sys.argv[2], sys.argv[2:])
