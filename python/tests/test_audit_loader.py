"""The reference loader is held to `loaderlab audit`, like any other pipeline."""

import loaderlab
import pytest

PIPELINE = """
from loaderlab import Loader

class Forgetful(Loader):
    def load_state_dict(self, state):
        pass

def make(rank, world_size, workers, seed):
    ranks = dict(rank=rank, world_size=world_size)
    return {kind}({path!r}, {batch}, size=8, workers=workers, seed=seed, on_bad="skip", **ranks)
"""


@pytest.fixture
def audit(build, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(build / "bin"), prepend=":")
    monkeypatch.setenv("PYTHONPATH", str(build / "python"))

    def run(path, kind="Loader", batch=6, **options):
        source = PIPELINE.format(kind=kind, path=str(path), batch=batch)
        (tmp_path / "pipeline.py").write_text(source)
        return loaderlab.audit("pipeline.py:make", **options)

    return run


def test_every_check_applies_and_passes(audit, photos):
    result = audit(photos, samples=40, budget="20s")
    assert {check.verdict for check in result.checks.values()} == {"pass"}, result


def test_a_loader_that_forgets_its_state_fails(audit, photos):
    result = audit(photos, "Forgetful", only="resume-mid-epoch")
    assert "repeated" in result.checks["resume-mid-epoch"].summary and not result


@pytest.mark.parametrize("batch", [1, 3])
def test_the_pads_in_place_of_bad_samples_are_not_repeats(audit, command, photos, tmp_path, batch):
    command("data", "damage", photos, tmp_path / "cut", "--damage", "cut-scan:count=15")
    result = audit(
        tmp_path / "cut", batch=batch, samples=25, only=["samples", "ranks", "ranks-even"]
    )
    assert result, result
