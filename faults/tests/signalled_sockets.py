"""Binds and connects sockets of its own while signals keep coming, and uses each connection."""

import os
import select
import signal
import socket

signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
for number in range(1500):
    family = socket.AF_UNIX if number % 2 else socket.AF_INET
    with socket.socket(family) as server, socket.socket(family) as client:
        server.bind(f"\0own-{os.getpid()}-{number}" if number % 2 else ("127.0.0.1", 0))
        server.listen()
        client.setblocking(number % 3 > 0)
        try:
            client.connect(server.getsockname())
        except BlockingIOError:
            select.select([], [client], [])
        client.send(b"x")
signal.setitimer(signal.ITIMER_REAL, 0)
