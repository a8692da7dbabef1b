"""Runs a plain Python as the rescued program, and looks into its keeper."""

import json
import os
import select
import socket
import subprocess
import sys
import textwrap
from pathlib import Path

from base.tests.places import BUILD

LOADERLAB = BUILD / "bin/loaderlab"
LISTENING = "00010000"
PRELUDE = """
import os, signal, subprocess, sys
from pathlib import Path
from _posixshmem import shm_open, shm_unlink

def create(name, size=0, mode=0o600):
    fd = shm_open(name, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)
    if size:
        os.posix_fallocate(fd, 0, size)
    return fd

def problem(call, *arguments):
    try:
        call(*arguments)
    except OSError as error:
        return type(error).__name__

def pause():
    print("ready", flush=True)
    input()
"""


def program(source):
    return [sys.executable, "-c", PRELUDE + textwrap.dedent(source)]


def run(*words, status=0, **settings):
    result = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=120, **settings
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def rescue(source, *options, **settings):
    return run(LOADERLAB, "rescue", *options, "--", *program(source), **settings).stdout.split()


def in_shm(size, *words, **settings):
    return run(LOADERLAB, "run", "--shm", size, "--grace", "5s", "--", *words, **settings)


def descriptors(pid):
    """What it holds, or nothing if it has just gone."""
    links = []
    for path in Path(f"/proc/{pid}/fd").glob("*"):
        try:
            links.append(os.readlink(path))
        except OSError:
            continue
    return links


class Running:
    """A rescued program that stops at each pause(), and its keeper."""

    def __init__(self, source, tmp_path, *options):
        settings = tmp_path / "settings.json"
        words = [LOADERLAB, "rescue", "--json", settings, *options, "--", *program(source)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=pipe, text=True)
        assert self.process.stdout.readline() == "ready\n", self.process.stderr.read()
        self.socket = json.loads(settings.read_text())["socket"]
        sockets = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
        inode = next(s[6] for s in sockets if s[-1] == f"@{self.socket}" and s[3] == LISTENING)
        self.keeper = next(
            int(path.parent.name)
            for path in Path("/proc").glob("[0-9]*/comm")
            if self.is_keeper(path) and f"socket:[{inode}]" in descriptors(path.parent.name)
        )
        self.pidfd = os.pidfd_open(self.keeper)

    @staticmethod
    def is_keeper(comm):
        try:
            return comm.read_text() == "rescue-keeper\n" and os.access(comm.parent / "fd", os.R_OK)
        except OSError:
            return False

    def connect(self):
        link = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        link.connect("\0" + self.socket)
        return link

    def held(self):
        links = descriptors(self.keeper)
        return [link for link in links if link.endswith("(deleted)")]

    def resume(self):
        self.process.stdin.write("\n")
        self.process.stdin.flush()
        return self.process.stdout.readline().strip()

    def keeper_ends(self, patience=30):
        return bool(select.select([self.pidfd], [], [], patience)[0])
