import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import made_up
import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "base/tests"))
from places import LOADERLAB


@pytest.fixture(scope="session")
def report():
    """Runs `loaderlab report`, and checks its status."""

    def run(*arguments, status):
        done = subprocess.run(
            [LOADERLAB, "report", *arguments], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def render(report, tmp_path):
    """Gives the text of each format but the page, for these records."""

    def run(records, status=1):
        made_up.save(tmp_path, records)
        done = report(tmp_path, "--out", tmp_path, "--json", tmp_path / "all.json", status=status)
        files = {"markdown": "summary.md", "junit": "junit.xml", "json": "all.json"}
        texts = {kind: (tmp_path / name).read_text() for kind, name in files.items()}
        return SimpleNamespace(terminal=done.stdout, **texts)

    return run


@pytest.fixture(scope="session")
def hostile():
    return (
        "</script><script>document.title='ran'</script><!--<img src=x onerror=alert(1)>"
        "]]> | `a` **b** [c](d) &amp; \" ' \x1b[2J\x07\r\uffff\u2028\n# e\n```\n"
    )
