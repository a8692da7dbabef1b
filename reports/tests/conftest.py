import subprocess
import sys
from pathlib import Path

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


@pytest.fixture(scope="session")
def hostile():
    return (
        "</script><script>document.title='ran'</script><!--<img src=x onerror=alert(1)>"
        "]]> | `a` **b** [c](d) &amp; \" ' \x1b[2J\x07\r\uffff\u2028\n# e\n```\n"
    )
