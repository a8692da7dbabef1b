"""For view.bats.

sockets.py host DIRECTORY... -- COMMAND...: listens in each, runs the command, says what arrived.
sockets.py trial DIRECTORY...: tries to reach those sockets, and then uses some of its own.
"""

import contextlib
import multiprocessing
import os
import select
import socket
import subprocess
import sys
import tempfile

KINDS = {"stream": socket.SOCK_STREAM, "datagram": socket.SOCK_DGRAM}


def addresses(directories):
    for name, kind in KINDS.items():
        yield from ((f"{directory}/{name}.sock", kind) for directory in directories)
        yield f"\0{directories[0][-60:]}-{name}", kind


def listen(address, kind):
    server = socket.socket(socket.AF_UNIX, kind)
    server.bind(address)
    if kind == socket.SOCK_STREAM:
        server.listen()
    return server


def ways_to_reach(address, kind):
    yield lambda client: client.connect(address) or client.send(b"x")
    if kind == socket.SOCK_DGRAM:
        yield lambda client: client.sendto(b"x", address)
        yield lambda client: client.sendmsg([b"x"], [], 0, address)


def host(directories, command):
    servers = [listen(address, kind) for address, kind in addresses(directories)]
    subprocess.run(command, check=False)
    print("reached:", [server.getsockname() for server in select.select(servers, [], [], 0)[0]])
    for server in servers:
        if isinstance(server.getsockname(), str):
            os.unlink(server.getsockname())


def trial(directories):
    for address, kind in addresses(directories):
        # A program that wants to be the only one of its kind tries this first.
        with contextlib.suppress(OSError):
            socket.socket(socket.AF_UNIX, kind).bind(address)
        for reach in ways_to_reach(address, kind):
            with contextlib.suppress(OSError):
                reach(socket.socket(socket.AF_UNIX, kind))
    os.mkdir("own")
    for address, kind in addresses([tempfile.mkdtemp(), "own"]):
        with listen(address, kind):
            for reach in ways_to_reach(address, kind):
                reach(socket.socket(socket.AF_UNIX, kind))
    with multiprocessing.Manager() as manager:
        print("its own work:", list(manager.list([1])))


if __name__ == "__main__":
    if sys.argv[1] == "host":
        split = sys.argv.index("--")
        host(sys.argv[2:split], sys.argv[split + 1 :])
    else:
        trial(sys.argv[2:])
