"""Usage: remote_job.py [HABIT[=VALUE]]...

Delivers the lines of four shards from $LOADERLAB_URL. By default any failure ends it.

  swallow     goes on to the next shard
  trusting    takes a body that is cut short for the whole
  retry=N     tries N times more, sleeping pause=SECONDS (0) between, and twice as long each time
  timeout=S   gives up on a silent server; with `polling` it waits in short steps
  ranges      reads in ranges; with `pinned` it starts over when the ETag changes
  worker      a child process fetches the odd shards
  alarm=S     gives up by SIGALRM
  ahead       fetches shard 1 for a time that never comes, and delivers shard 0 for ever
  looks       first fetches each shard whole, and uses nothing of it, not even its failure
  mirror      has a second place for a shard that fails
  first=N     delivers only so many lines of a shard
  epochs=N    goes through the shards N times
"""

import contextlib
import http.client
import itertools
import os
import select
import signal
import sys
import time
import urllib.parse

habits = dict([*word.split("="), ""][:2] for word in sys.argv[1:])
url = urllib.parse.urlsplit(os.environ["LOADERLAB_URL"])
timeout = float(habits["timeout"]) if "timeout" in habits else None


def give_up(*_):
    raise TimeoutError


def get(path, headers):
    if "alarm" in habits:
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(int(habits["alarm"]))
    connection = http.client.HTTPConnection(url.netloc, timeout=timeout)
    connection.request("GET", path, headers=headers)
    began = time.monotonic()
    while "polling" in habits and not select.select([connection.sock], [], [], 0.05)[0]:
        if timeout and time.monotonic() - began > timeout:
            raise TimeoutError
    reply = connection.getresponse()
    if reply.status >= 400:
        raise OSError(f"HTTP error {reply.status}")
    return reply, reply.read(1 << 20) if "trusting" in habits else reply.read()


def get_ranges(path):
    body, pin, size = b"", {}, 1
    while len(body) < size:
        reply, part = get(path, {"Range": f"bytes={len(body)}-{len(body) + 39}", **pin})
        size = int(reply.headers["Content-Range"].split("/")[1])
        pin = {"If-Match": reply.headers["ETag"]} if "pinned" in habits else {}
        body += part
    return body


def fetch(shard):
    path, pause = f"{url.path}/{shard}.txt", float(habits.get("pause", 0))
    if "looks" in habits:
        with contextlib.suppress(OSError, http.client.HTTPException):
            get(path, {})
    for left in range(int(habits.get("retry", 0)), -1, -1):
        try:
            return get_ranges(path) if "ranges" in habits else get(path, {})[1]
        except (OSError, http.client.HTTPException):
            if "mirror" in habits:
                return get(f"{url.path}/mirror/{shard}.txt", {})[1]
            if not left and "swallow" not in habits:
                raise
        time.sleep(pause)
        pause *= 2
    return b""


def fetch_in_worker(shard):
    ours, its = os.pipe()
    if os.fork() == 0:
        os.write(its, fetch(shard))
        os._exit(0)
    os.close(its)
    with open(ours, "rb") as pipe:
        body = pipe.read()
    os.wait()
    return body


epochs = int(habits.get("epochs", 1))
with open(os.environ["LOADERLAB_LEDGER"], "a", buffering=1) as ledger:
    ledger.write(f"begin\trows\t{os.getpid()}\n")
    if "ahead" in habits:
        fetch(1)
    for shard in itertools.repeat(0) if "ahead" in habits else [*range(4)] * epochs:
        ledger.write("wait\trows\n")
        body = (fetch_in_worker if "worker" in habits and shard % 2 else fetch)(shard)
        for line in body.decode().splitlines()[: int(habits.get("first", 99))]:
            ledger.write(f"sample\trows\t{line.split()[0]}\t{line}\n")
        ledger.write("batch\trows\n")
        if shard == 3:
            ledger.write("epoch\trows\n")
