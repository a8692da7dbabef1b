"""Presses Tab in a real interactive bash, and reads the line that comes of it."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from base.tests.places import BUILD, missing

LIBRARY = Path("/usr/share/bash-completion/bash_completion")
SCRIPT = BUILD / "share/bash-completion/completions/loaderlab"
SHOW_LINE, CLEAR_LINE = "\x14", "\x15"
STARTUP = f"""
source {LIBRARY}
source "$SCRIPT"
show() {{ printf '<<%s>>' "$READLINE_LINE"; }}
bind -x '"\\C-t": show'
printf '<<%s>>' ready
"""


@pytest.fixture(scope="module")
def after_tab(tmp_path_factory):
    if not LIBRARY.exists():
        missing("needs bash-completion")
    home = tmp_path_factory.mktemp("home")
    (home / ".bashrc").write_text(STARTUP)
    (home / "my photos").mkdir()
    (home / "results").mkdir()
    (home / "report.txt").touch()
    path = f"{BUILD / 'bin'}:{os.environ['PATH']}"
    ours, theirs = pty.openpty()
    shell = subprocess.Popen(
        ["bash", "-i"],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=home,
        env={"HOME": str(home), "PATH": path, "SCRIPT": str(SCRIPT), "TERM": "dumb"},
        start_new_session=True,
    )
    os.close(theirs)

    def read_line():
        seen = b""
        while not (found := re.search(rb"<<(.*)>>", seen)):
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096)
        return found[1].decode()

    def press(typed):
        os.write(ours, f"{CLEAR_LINE}{typed}\t{SHOW_LINE}".encode())
        return read_line()

    read_line()
    yield press
    shell.kill()
    shell.wait()
    os.close(ours)


@pytest.mark.parametrize(
    "line",  # what is typed | what Tab adds
    [
        "sui|te ",
        "--v|ersion ",
        "help tri|age ",
        "data d|amage ",
        "data make --form|at ",
        "data make x --format rec|ordio ",
        "load --mode=sp|awn ",
        "load --shuffle --dtype bf|loat16 ",
        "load --workers |",
        "load my|\\ photos/",
        "run --expect ok,er|ror ",
        "run --expect-cause worker-o|om ",
        "run --watch t|orch ",
        "run --out re|sults/",
        "run --json=rep|ort.txt ",
        "run --fault fal|locate:",
        "run --fault read:er|ror=",
        "run --fault read:error=EST|ALE ",
        "run --fault open:sh|",
        "run --fault=batch:signal=KI|LL ",
        "run --fault batch:signal=KILL:whe|n=",
        "run --fault batch:signal=KILL:who=w|orker ",
        "run --damage cut-s|can ",
        "run --damage empty:fr|action=",
        "run --shm=1m -- loaderlab load --mode th|read ",
        "rescue -- cat rep|ort.txt ",
        "reproduce shm-ex|hausted ",
        "reproduce shm-exhausted --with mx|net ",
        "suite --subject web|dataset ",
        "bench --subject dali,cei|ling ",
        "sweep --points open,sen|dmsg ",
        "gate --ignore thr|oughput ",
        "triage rep|ort.txt ",
        "banana --|",
    ],
)
def test_tab_finishes_the_word(after_tab, line):
    typed, added = f"loaderlab {line}".split("|")
    assert after_tab(typed) == typed + added
