"""Each check finds a planted mistake, and passes its sound twin."""

import json
import os
import subprocess
import sys
from pathlib import Path

import loaderlab
import pytest

PLANTED = f"{Path(__file__).with_name('pipelines.py')}:planted"

# The mistake, the check that finds it, its outcome, the shrunk case, and words of its summary.
MISTAKES = [
    ("short_later", "second-epoch", "corrupt", "", "1 sample lost"),
    ("unstarted", "resume-start", "error", "cut=0", "state_dict() raised IndexError"),
    ("buffer", "resume-mid-epoch", "corrupt", "cut=7", "saved after 7 items: 1 sample lost"),
    ("disturbs", "resume-mid-epoch", "corrupt", "cut=1", "saving disturbs the run that goes on"),
    ("unpicklable", "resume-mid-epoch", "error", "cut=1", "pickling the state raised TypeError"),
    ("crash", "resume-mid-epoch", "crash", "cut=1", "load_state_dict() died of Aborted"),
    ("last_item", "resume-last-item", "corrupt", "cut=last", "24 samples repeated"),
    ("end", "resume-end", "error", "cut=end", "load_state_dict() raised ValueError"),
    ("later", "resume-later-epoch", "corrupt", "cut=1/1", "1 sample repeated"),
    ("twice", "resume-twice", "corrupt", "cut=1:cut=2", "1 sample repeated"),
    ("next_short", "resume-next-epoch", "corrupt", "cut=1", "in the next epoch 1 sample lost"),
    ("saved_again", "resume-saved-again", "corrupt", "cut=1:cut=1", "1 sample repeated"),
    ("across", "resume-across-epochs", "corrupt", "cut=1:cut=1/1", "1 sample lost"),
    ("set_epoch_rewinds", "resume-set-epoch", "corrupt", "cut=1/1", "with set_epoch before"),
    ("order", "resume-order", "corrupt", "cut=1", "its order differs"),
    ("next_order", "resume-next-order", "corrupt", "cut=1", "next epoch its order differs"),
    ("dry", "resume-worker-dry", "corrupt", "cut=23:workers=2", "1 sample repeated"),
    ("rank_with_workers", "resume-mid-epoch-ranks", "corrupt", "cut=1:workers=2:ranks=2", "rank 1"),
    ("seed_by_rank", "ranks", "corrupt", "ranks=2", "samples repeated"),
    ("lopsided", "ranks-even", "corrupt", "ranks=2", "the ranks take 23, 1 steps"),
    ("later_seed_by_rank", "ranks-later-epoch", "corrupt", "ranks=2", "in epoch 1"),
    ("unsharded_workers", "workers", "corrupt", "workers=2", "24 samples repeated"),
    ("one_seed", "seed-order", "corrupt", "", "three seeds give the same order"),
    ("hash_seed", "seed-order", "corrupt", "", "two runs have different orders"),
    ("hash_seed", "resume-mid-epoch", "corrupt", "cut=1", "1 sample lost"),
    ("one_seed_on_ranks", "seed-order-ranks", "corrupt", "ranks=2", "the same order"),
    ("deaf", "epoch-order", "corrupt", "", "in spite of set_epoch"),
    ("deaf_ranks", "epoch-order-ranks", "corrupt", "ranks=2", "in spite of set_epoch"),
    ("thread", "abandoned-iterators", "leak", "", "left 10 threads"),
    ("process", "abandoned-iterators", "leak", "", "left 10 processes"),
    ("descriptor", "abandoned-pipelines", "leak", "", "left 40 descriptors"),
    ("shm", "abandoned-iterators", "leak", "", "left 10 shared-memory objects"),
]
# These show with workers and on ranks too.
OF_EVERY_SETTING = {
    "start": "unstarted",
    "mid-epoch": "buffer",
    "last-item": "last_item",
    "end": "end",
    "later-epoch": "later",
    "twice": "twice",
    "next-epoch": "next_short",
}


def audit(mistake, **options):
    return loaderlab.audit(PLANTED, env={"MISTAKE": mistake}, **options)


def run_script(path, **variables):
    return subprocess.run(
        [sys.executable, "-I", path],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def sound():
    return audit("", samples=24, budget="10s")


def test_the_sound_twin_passes_every_check(sound):
    assert {check.verdict for check in sound.checks.values()} == {"pass"}, sound


def test_every_check_has_a_mistake(sound):
    varied = {f"resume-{kind}-{how}" for kind in OF_EVERY_SETTING for how in ("workers", "ranks")}
    elsewhere = {"epoch", "samples"}
    assert set(sound.checks) == {row[1] for row in MISTAKES} | varied | elsewhere


@pytest.mark.parametrize(("mistake", "name", "outcome", "case", "words"), MISTAKES)
def test_it_is_found_shrunk_and_exported(mistake, name, outcome, case, words):
    check = audit(mistake, only=name, export="scripts").checks[name]
    assert (check.verdict, check.outcome) == ("fail", outcome), check
    assert words in check.summary
    assert check.replay.partition("--case ")[2] == case
    if mistake == "shm":  # outside a sandbox, it would leak into the machine's /dev/shm
        return
    shown = run_script(check.script, MISTAKE=mistake)
    assert (shown.returncode, shown.stdout) == (1, f"DEFECT: {check.summary}\n"), shown.stderr
    mended = run_script(check.script)
    assert (mended.returncode, mended.stdout) == (0, "no defect\n"), mended.stderr


@pytest.mark.parametrize(("kind", "mistake"), OF_EVERY_SETTING.items())
def test_it_is_found_with_workers_and_on_ranks(kind, mistake):
    result = audit(mistake, only=f"resume-{kind}-*")
    assert [check.verdict for check in result.checks.values()] == ["fail", "fail"], result


def test_an_order_is_told_apart_from_a_loss():
    result = audit("order", only=["resume-mid-epoch", "resume-order"])
    assert [check.name for check in result.failures] == ["resume-order"]


def test_one_order_of_set_epoch_fails_one_check():
    result = audit("set_epoch_rewinds", only=["resume-later-epoch", "resume-set-epoch"])
    assert [check.verdict for check in result.checks.values()] == ["pass", "fail"]


def test_a_hang_in_a_resume_has_its_stack():
    result = audit("hang", only="resume-mid-epoch", case="cut=1", stall="3s")
    assert "load_state_dict() did not return in 3 s" in result.failures[0].summary
    assert "in load_state_dict" in result.records[0]["output_tail"]


def test_the_replay_line_replays():
    check = audit("twice", only="resume-tw*e").failures[0]
    done = subprocess.run(f"{check.replay} --json -", shell=True, capture_output=True)
    assert done.returncode == 1
    assert [each["summary"] for each in json.loads(done.stdout)["checks"]] == [check.summary]


def test_the_terminal_opens_with_one_finding_for_each_cause(tmp_path):
    source = """class Stuck(list):
    def set_epoch(self, epoch): pass
def make(rank, world_size, seed):
    return Stuck(__import__("random").Random(seed).sample(range(60), 60)[rank::world_size])
"""
    (tmp_path / "stuck.py").write_text(source)
    command = ["loaderlab", "audit", "stuck.py:make", "--only", "epoch*"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    opening, finding, table = done.stdout.split("\n\n")
    assert opening == "Tested: stuck.py:make\nFAIL: 1 problem to fix\n1 passed, 2 failed"
    assert "to fix:    Derive each epoch's shuffle" in finding
    assert "replay:    loaderlab audit stuck.py:make --only epoch-order" in finding
    assert table.startswith("pass         epoch: ")


def test_a_script_imports_nothing_of_ours():
    script = Path(audit("buffer", only="resume-mid-epoch", export="scripts").failures[0].script)
    imports = [line for line in script.read_text().splitlines() if "import " in line]
    assert imports
    assert not [line for line in imports if "loaderlab" in line or "from ." in line]


def test_two_versions_are_gated():
    def gate(*words):
        return subprocess.run(
            ["loaderlab", "gate", "--baseline", "baseline.txt", *words],
            capture_output=True,
            text=True,
        )

    only = ["resume-twice", "ranks"]
    audit("", only=only, out="old")
    audit("twice", only=only, out="new")
    assert gate("--update", "old").returncode == 0
    assert gate("old").returncode == 0
    worse = gate("new")
    assert worse.returncode == 1
    assert "audit/resume-twice [pipelines.py:planted]" in worse.stdout
    report = subprocess.run(["loaderlab", "report", "new"], capture_output=True, text=True)
    assert (report.returncode, "1 passed, 1 failed" in report.stdout) == (1, True)
