import contextlib
import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from base.tests.places import LOADERLAB

PATIENCE = 120  # only keeps a broken test from hanging


@pytest.fixture(autouse=True)
def heeded_signals():
    """A run in the background, or under nohup, ignores these, and so would each job."""
    numbers = (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP)
    ignored = [each for each in numbers if signal.getsignal(each) == signal.SIG_IGN]
    for number in ignored:
        signal.signal(number, lambda *_: None)  # which exec turns into the default
    yield
    for number in ignored:
        signal.signal(number, signal.SIG_IGN)


def eventually(question):
    deadline = time.monotonic() + PATIENCE
    while not (answer := question()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return answer


class Monitored:
    """A monitor in a session of its own, with pipes for its three streams."""

    def __init__(self, folder, arguments, **how):
        self.out = folder
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen(
            [LOADERLAB, "monitor", "--out", folder, *map(str, arguments)],
            start_new_session=True,
            text=True,
            errors="replace",
            **{**pipes, **how},
        )

    def file(self, suffix):
        return next(self.out.glob(f"*.{suffix}"), None)

    def report(self):
        return json.loads(self.file("json").read_text()) if self.file("json") else {}

    def report_with(self, **members):
        """Waits for one that has these."""

        def matching():
            report = self.report()
            return all(report.get(name) == value for name, value in members.items()) and report

        return eventually(matching)

    def child(self, name):
        pid = self.process.pid

        def find():
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            names = {Path(f"/proc/{each}/comm").read_text().strip(): each for each in children}
            return int(names.get(name, 0))

        return eventually(find)

    def finish(self, given=""):
        self.stdout, self.stderr = self.process.communicate(given, timeout=PATIENCE)
        self.status = self.process.returncode
        return self

    def evidence(self):
        return "\n".join(each["text"] for each in self.report()["evidence"])


@pytest.fixture
def monitor(tmp_path):
    started = []

    def start(*arguments, **how):
        started.append(Monitored(tmp_path / f"out{len(started)}", arguments, **how))
        return started[-1]

    yield start
    for each in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(each.process.pid, signal.SIGKILL)
        each.process.wait()
