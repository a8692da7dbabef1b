"""A trial that only waits, so that a test can be its client; and a real S3 server."""

import contextlib
import http.client
import json
import os
import socket
import subprocess
import sys
import time
import urllib.parse
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "base/tests"))
from places import ENVS, LOADERLAB, missing

STORE_CREDENTIALS = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "tester-password"}


class Client:
    def __init__(self, url):
        self.url = url
        self.port, self.base = urllib.parse.urlsplit(url).port, urllib.parse.urlsplit(url).path
        self.record = None

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def ask(self, path, headers=None, method="GET"):
        """A path that has no leading slash lies below the URL."""
        with contextlib.closing(self.connect()) as connection:
            whole = path if path.startswith("/") else f"{self.base}/{path}"
            connection.request(method, whole, headers=headers or {})
            reply = connection.getresponse()
            try:
                reply.body, reply.is_cut = reply.read(), False
            except http.client.IncompleteRead as cut:
                reply.body, reply.is_cut = cut.partial, True
            return reply

    def send(self, request):
        """All that comes back, until the server closes."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=120) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()


@pytest.fixture
def served(tmp_path_factory):
    """After the `with`, the client has the trial's record."""

    @contextlib.contextmanager
    def serve(source, *options, env=None):
        work = tmp_path_factory.mktemp("trial")
        os.mkfifo(work / "end")
        waiter = ["sh", "-c", f'echo "$LOADERLAB_URL"; exec cat {work}/end']
        words = ["run", "--backend=none", "--stall=10m", "--json=record.json", "--serve", source]
        with subprocess.Popen(
            [LOADERLAB, *words, *options, "--", *waiter],
            cwd=work,
            env={**os.environ, **(env or {})},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        ) as trial:
            line = trial.stderr.readline()
            assert line.startswith("http://127.0.0.1:"), line
            client = Client(line.strip())
            with open(work / "end", "w"):
                yield client
            said = trial.stderr.read()
        assert (work / "record.json").exists(), said
        client.record = json.loads((work / "record.json").read_text())

    return serve


@pytest.fixture
def lines(tmp_path):
    """A folder with a.jsonl, which has 1,000 lines."""
    (tmp_path / "a.jsonl").write_text("".join(f'{{"id": {i}}}\n' for i in range(1000)))
    return tmp_path


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = []
        # Below those that the kernel hands out meanwhile, and those of --serve.
        for port in range(10000 + os.getpid() % 9000, 20000):
            with contextlib.suppress(OSError):
                sockets.append(stack.enter_context(socket.create_server(("127.0.0.1", port))))
            if len(sockets) == count:
                break
        return [each.getsockname()[1] for each in sockets]


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    """The URL of a SeaweedFS that wants STORE_CREDENTIALS, but lets anyone read the bucket open."""
    weed = ENVS / "seaweedfs/bin/weed"
    if not weed.exists():
        missing("needs seaweedfs: run ci/peers seaweedfs")
    work = tmp_path_factory.mktemp("store")
    key, secret = STORE_CREDENTIALS.values()
    identities = [
        {
            "name": "tester",
            "credentials": [{"accessKey": key, "secretKey": secret}],
            "actions": ["Admin", "Read", "List", "Write"],
        },
        {"name": "anonymous", "actions": ["Read:open", "List:open"]},
    ]
    (work / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [
        f"{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = free_ports(len(names))
    words = ["server", "-s3", "-dir=.", "-ip=127.0.0.1", "-s3.config=s3.json", "-s3.port.iceberg=0"]
    words += ["-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=64"]
    words += ["-volume.minFreeSpace=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    words += [f"-{name}={port}" for name, port in zip(names, ports)]
    with (
        open(work / "log", "w") as log,
        subprocess.Popen([weed, *words], cwd=work, stdout=log, stderr=log) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while not is_listening(ports[0]):
                assert server.poll() is None, (work / "log").read_text()
                assert time.monotonic() < deadline, (work / "log").read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{ports[0]}"
        finally:
            server.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
