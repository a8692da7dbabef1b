"""What the first release wrote opens whole, for good. Add to formats/; change nothing."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from places import LOADERLAB

FIRST = Path(__file__).parent / "formats" / "1"


def by_name(records):
    return {record["name"]: record for record in records}


def kept_records():
    return by_name(json.loads(path.read_text()) for path in (FIRST / "records").iterdir())


def loaderlab(*words):
    return subprocess.run([LOADERLAB, *words], capture_output=True, text=True, check=False)


def test_records_open_with_every_member(report, tmp_path):
    done = report(FIRST, "--json", "-", "--out", tmp_path, status=1)
    assert by_name(json.loads(done.stdout)["records"]) == kept_records()
    assert "2 passed, 2 failed, 1 skipped" in (tmp_path / "summary.md").read_text()


def test_a_baseline_holds_those_records_and_keeps_its_comments(tmp_path):
    baseline = shutil.copy(FIRST / "baseline.txt", tmp_path)
    done = loaderlab("gate", "--baseline", baseline, FIRST)
    assert done.returncode == 0, done.stderr
    assert "3 same, 2 known, 0 worse" in done.stdout
    assert "It waits for a batch that never comes." in done.stdout
    assert loaderlab("gate", "--baseline", baseline, FIRST, "--update").returncode == 0
    # The update adds the columns of later versions, and changes nothing else.
    updated = re.sub(r"(fidelity|real|injected) +(epoch|-) +", "", Path(baseline).read_text())
    assert updated.replace("baseline 3", "baseline 1") == (FIRST / "baseline.txt").read_text()


def members(value, path=""):
    yield path, "number" if type(value) in (int, float) else type(value).__name__
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from members(inner, f"{path}.{key}")
    elif isinstance(value, list) and value:
        yield from members(value[0], f"{path}[0]")


def test_the_same_trial_still_gives_every_member():
    kept = kept_records()["recovers"]
    options = ["--backend=none", "--check", "--nofile=64", "--fault", kept["faults"][0]["spec"]]
    done = loaderlab("run", *options, "--json=-", "--", *kept["command"])
    assert set(members(kept)) - set(members(json.loads(done.stdout))) == set()


def test_its_reports_are_known_as_ours_and_replaced(tmp_path):
    out = shutil.copytree(FIRST / "reports", tmp_path / "out")
    before = {path: path.stat().st_ino for path in out.iterdir()}
    done = loaderlab("gate", "--baseline", FIRST / "baseline.txt", FIRST, "--out", out)
    assert done.returncode == 0, done.stderr
    assert [path.stat().st_ino != inode for path, inode in before.items()] == [True] * 4
