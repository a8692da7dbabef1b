"""Runs audits through the Python function, and so through the command."""

import sys
import textwrap
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "base/tests"))
from places import BUILD

sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture(autouse=True)
def in_own_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}", prepend=":")
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")


@pytest.fixture
def audit_of():
    """Audits `make` in that source."""
    import loaderlab

    def audit(source, **options):
        Path("pipeline.py").write_text(textwrap.dedent(source))
        return loaderlab.audit("pipeline.py:make", **options)

    return audit
