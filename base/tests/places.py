"""For Python tests, what common.bash is for bats: paths, and skips that say why."""

import os
import resource
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LOADERLAB_BUILD", ROOT / "build"))
LOADERLAB = BUILD / "bin/loaderlab"
SHARED = Path(os.environ.get("LOADERLAB_SHARED", ROOT.parent / "shared"))
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ENVS = Path(os.environ.get("LOADERLAB_ENVS", CACHE / "loaderlab/envs"))


def missing(reason):
    (pytest.fail if os.environ.get("LOADERLAB_NO_SKIPS") else pytest.skip)(reason)


def corpus(name):
    if not (SHARED / "corpus" / name).is_dir():
        missing("needs the shared corpus at ../shared")
    return SHARED / "corpus" / name


def peer_python(name):
    if not (ENVS / name / "bin/python").exists():
        missing(f"needs {name}: run ci/peers {name}")
    return ENVS / name / "bin/python"


def limit_memory():
    """For a child process: 1 GiB, unless ASan needs its terabytes of address space."""
    if "ASAN_OPTIONS" not in os.environ:
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
