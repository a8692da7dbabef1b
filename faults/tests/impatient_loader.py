"""A loader with a planted race: it takes a worker that is slow to answer for the end of the data.

With the argument `sound` it waits instead.
"""

import os
import select
import socket
import sys

BATCHES = 12
POLL_S = 0.005
PATIENCE = 6  # polls


def serve(requests, answers):
    while request := os.read(requests, 1):
        os.write(answers, request)
    os._exit(0)


def wants_cpu(pid):
    with open(f"/proc/{pid}/stat") as stat:
        return stat.read().rpartition(")")[2].split()[0] in "RD"


def has_answer(answers, worker):
    """A wait for a CPU does not count, so that a busy machine cannot bring the race on."""
    idle = 0
    while not select.select([answers], [], [], POLL_S)[0]:
        idle = 0 if wants_cpu(worker) else idle + 1
        if idle == PATIENCE:
            return bool(select.select([answers], [], [], 0)[0])
    return True


def main():
    ledger = os.open(os.environ["LOADERLAB_LEDGER"], os.O_WRONLY | os.O_APPEND)
    agent = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    agent.connect("\0" + os.environ["LOADERLAB_AGENT"])
    os.write(ledger, f"begin\ts\t{os.getpid()}\n".encode())
    requests, ask = os.pipe()
    answers, answer = os.pipe()
    if (worker := os.fork()) == 0:
        os.close(ask)
        serve(requests, answer)
    os.close(answer)
    for index in range(BATCHES):
        os.write(ask, bytes([index]))
        if "sound" not in sys.argv and not has_answer(answers, worker):
            break
        sample = os.read(answers, 1)[0]
        os.write(ledger, f"sample\ts\t{index}\t{sample}\nbatch\ts\n".encode())
        agent.send(b"sync")
        agent.recv(16)
    os.write(ledger, b"epoch\ts\n")
    os.close(ask)
    os.waitpid(worker, 0)


main()
