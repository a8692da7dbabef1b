"""Finds the build, and gives the tests datasets, interpreters and a ledger."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "base/tests"))
from places import BUILD, LOADERLAB, ROOT, peer_python

sys.path.insert(0, str(BUILD / "python"))
for variable in ("RANK", "WORLD_SIZE", "LOADERLAB_LEDGER", "LOADERLAB_AGENT"):
    os.environ.pop(variable, None)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def build():
    return BUILD


@pytest.fixture(scope="session")
def command():
    def run(*words, check=True):
        words = [LOADERLAB, *map(str, words)]
        result = subprocess.run(words, capture_output=True, text=True, timeout=300)
        assert result.returncode == 0 or not check, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def photos(command, tmp_path_factory):
    """40 photos in 4 classes; photo N has the label N modulo 4."""
    path = tmp_path_factory.mktemp("data") / "photos"
    command("data", "make", path, "--count", 40, "--classes", 4, "--size", "64x48")
    return path


@pytest.fixture(scope="session")
def cut_photos(command, photos):
    """The same, with class_001/000005.jpg cut short."""
    path = photos.with_name("cut")
    command("data", "damage", photos, path, "--damage", "cut-scan:path=000005.jpg")
    return path


@pytest.fixture(scope="session")
def peer():
    """The interpreter of a framework's environment."""
    return peer_python


@pytest.fixture(scope="session")
def python():
    """Runs source text, or a file, in a fresh interpreter that can import loaderlab."""

    def run(source, *words, interpreter=sys.executable, under=(), check=True, **env):
        program = [source] if isinstance(source, Path) else ["-c", textwrap.dedent(source)]
        result = subprocess.run(
            [*under, interpreter, "-B", *program, *map(str, words)],
            env={**os.environ, "PYTHONPATH": str(BUILD / "python"), **env},
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == 0 or not check, result.stdout + result.stderr
        return result

    return run


class Ledger:
    def __init__(self, path):
        self.path = str(path)

    def lines(self, *verbs, stream=None):
        rows = [line.split("\t") for line in Path(self.path).read_text().splitlines()]
        return [
            r
            for r in rows
            if (r[0] in verbs if verbs else r[0] != "note") and stream in (None, r[1])
        ]

    def verbs(self, stream=None):
        return " ".join(row[0] for row in self.lines(stream=stream))

    def ids(self, stream=None, verb="sample"):
        return [row[2] for row in self.lines(verb, stream=stream)]


@pytest.fixture(scope="session")
def ledger_at():
    return Ledger


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    """Turns the ledger on, as if this were a new process in a trial."""
    from loaderlab import ledger

    monkeypatch.setenv("LOADERLAB_LEDGER", str(tmp_path / "ledger"))
    monkeypatch.setattr(ledger, "_connection", None)
    ledger._names.clear()
    return Ledger(tmp_path / "ledger")
