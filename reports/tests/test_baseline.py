"""`loaderlab gate --baseline`, on made-up records."""

import itertools
import json
import subprocess

import pytest
from made_up import record, save
from markdown_it import MarkdownIt
from places import LOADERLAB

UNFIRED = [{"spec": "read:short", "fired": False}]
STANDINGS = {
    "ok": {},
    "skipped": {"outcome": "skipped"},
    "error": {"outcome": "error"},
    "ids": {"checked": "ids"},
    "unchecked": {"checked": "nothing"},
    "faultless": {"faults": []},
    "avoided": {"verdict": "avoided", "faults": UNFIRED},
    "not-fired": {"verdict": "inconclusive", "outcome": "not-fired", "faults": UNFIRED},
    "unread": {"verdict": "inconclusive", "outcome": "not-fired"},
    "no-control": {"verdict": "inconclusive", "faults": UNFIRED},
    "blocked": {"verdict": "blocked", "faults": UNFIRED},
    "unexplained": {"verdict": "fail", "outcome": "error"},
    "hang": {"verdict": "fail"},
    "corrupt": {"verdict": "fail", "outcome": "corrupt"},
    "skip": {"verdict": "skip", "faults": UNFIRED},
}


@pytest.fixture
def baseline(tmp_path):
    return tmp_path / "baselines" / "ours.txt"


@pytest.fixture
def gate(tmp_path, baseline):
    """Runs the gate on these records, and checks its status."""
    numbers = itertools.count()

    def run(records, *options, status=0, report=False):
        directory = save(tmp_path / f"run{next(numbers)}", records)
        command = [LOADERLAB, "gate", "--baseline", baseline, directory, *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status >= 2 and not report else done.stdout

    return run


@pytest.mark.parametrize(
    ("was", "now", "change", "words"),
    [
        ("ok", "ok", "same", "pass (ok)"),
        ("skip", "skip", "same", "skip"),
        ("hang", "hang", "known", "fail (hang)"),
        ("blocked", "blocked", "known", "blocked"),
        ("ok", "hang", "worse", "it now fails: pass (ok) -> fail (hang)"),
        ("error", "unexplained", "worse", "it now fails"),
        ("blocked", "hang", "worse", "it now fails"),
        ("ok", "error", "worse", "its outcome is worse"),
        ("ok", "skipped", "worse", "its outcome is worse"),
        ("hang", "corrupt", "worse", "its outcome is worse"),
        ("ok", "skip", "worse", "it no longer runs"),
        ("hang", "skip", "worse", "it no longer runs"),
        ("ok", "not-fired", "worse", "a fault no longer fires"),
        ("ok", "avoided", "worse", "a fault no longer fires"),
        ("hang", "blocked", "worse", "a fault no longer fires"),
        ("avoided", "not-fired", "worse", "it no longer passes"),
        ("hang", "no-control", "worse", "it no longer comes to an outcome"),
        ("corrupt", "unread", "worse", "it no longer comes to a verdict"),
        ("ok", "ids", "worse", "its samples are checked less"),
        ("corrupt", "unchecked", "worse", "its samples are checked less"),
        ("hang", "faultless", "worse", "a fault no longer fires"),
        ("corrupt", "ids", "better", "-> pass (ok)"),
        ("skip", "hang", "worse", "it now runs, and does not pass"),
        ("hang", "error", "better", "fail (hang) -> pass (error)"),
        ("corrupt", "avoided", "better", "-> avoided"),
        ("corrupt", "hang", "better", "fail (corrupt) -> fail (hang)"),
        ("error", "ok", "better", "pass (error) -> pass (ok)"),
        ("skip", "ok", "better", "skip -> pass (ok)"),
    ],
)
def test_each_change_is_judged(gate, was, now, change, words):
    gate([record("a", **STANDINGS[was]), record("b")], "--update")
    records = [record("a", **STANDINGS[now]), record("b")]
    trial, _ = json.loads(gate(records, "--json", "-", status=int(change == "worse")))["trials"]
    assert trial["change"] == change
    assert words in trial["summary"]


@pytest.mark.parametrize(("standing", "status"), [("skip", 77), ("no-control", 3), ("blocked", 3)])
def test_a_run_that_tested_nothing_does_not_pass(gate, baseline, standing, status):
    records = [record("a", **STANDINGS[standing])]
    gate([*records, record("b")], "--update")
    kept = baseline.read_text()
    assert "nothing was tested" in gate(records, "--partial", status=status)
    assert "nothing was tested" in gate(records, "--update", status=status)
    assert baseline.read_text() == kept


def test_trials_that_come_and_go(gate):
    gate([record("a"), record("b")], "--update")
    assert "vanished shm/b [ours 64m]" in gate([record("a")], status=1)
    assert "1 same, 1 new, 0 worse" in gate([record("a"), record("c")], "--partial")
    assert "it is new, and does not pass" in gate([record("c", "fail")], "--partial", status=1)
    assert "nothing was compared" in gate([record("c")], "--partial", status=2)


def test_a_trial_that_is_less_true_than_it_was_is_worse(gate):
    gate([record("a", fidelity="injected")], "--update")
    assert "it is now only simulated" in gate([record("a", fidelity="simulated")], status=1)
    assert "0 worse" in gate([record("a", fidelity="real")])


def test_a_smaller_epoch_is_worse_only_where_both_sizes_are_known(gate, baseline):
    def sized(size):
        return [record("a", samples=record("a")["samples"] | {"per_epoch": size})]

    gate(sized(64), "--update")
    assert "fewer samples, even with no fault: 64 -> 63 samples" in gate(sized(63), status=1)
    assert "1 same" in gate(sized(64))
    assert "1 better" in gate(sized(65))
    assert "1 same" in gate([record("a")])
    baseline.write_text("loaderlab baseline 2\npass ok 1/1 digests real shm/a [ours 64m]\n")
    assert "1 same" in gate(sized(63))


def test_an_update_does_not_accept_a_fault_that_never_fired(gate, baseline):
    idle = {"verdict": "inconclusive", "outcome": "not-fired"}
    gate([record("a"), record("b")], "--update")
    records = [record("a"), record("b", **idle), record("c", **idle)]
    assert gate(records, "--update", status=3, report=True).count("its fault never fired") == 2
    assert "not-fired" not in baseline.read_text() and "shm/b" in baseline.read_text()
    assert "2 worse" in gate(records, status=1)


def test_a_missing_shard_is_neither_judged_nor_accepted(gate, baseline):
    shard = [record("a", suite={"plan": "p", "trial": 1, "trials": 2, "shards": 2})]
    assert "shard 2/2 is missing" in gate(shard, "--update", status=2)
    assert not baseline.exists()


def test_an_update_changes_only_the_lines_that_changed_and_keeps_comments(gate, baseline):
    gate([record("b", "fail"), record("c"), record("a")], "--update")
    edited = baseline.read_text().replace("\nfail ", "\n# reported\n# upstream\nfail ")
    edited = edited.replace("baseline 3\n", "baseline 3\n# Ours.\n")
    baseline.write_text(edited)
    assert "fail (hang); reported upstream" in gate([record("b", "fail")], "--partial")

    gate([record("c", outcome="error"), record("b", "fail")], "--update", "--partial")
    pairs = zip(edited.splitlines(), baseline.read_text().splitlines(), strict=True)
    assert [new.split() for old, new in pairs if old != new] == [
        ["pass", "error", "1/1", "digests", "real", "-", "shm/c", "[ours", "64m]"]
    ]
    gate([record("a")], "--update")
    assert "shm/b" not in baseline.read_text()


def test_of_repeats_the_worst_is_kept_and_each_is_judged(gate):
    repeats = [record("a"), record("a", "fail"), record("a", outcome="error")]
    gate(repeats[:1], "--update")
    gate(repeats, status=1)
    gate(repeats, "--update")
    assert "2 same, 1 known" in gate(repeats)


def test_a_file_from_another_editor_is_read(gate, baseline):
    gate([record("a"), record("b")], "--update")
    lines = baseline.read_text().replace("pass    ", "pass\t").splitlines()
    baseline.write_bytes(("\ufeff" + " \r\n".join(lines)).encode())
    assert "2 same" in gate([record("a"), record("b")])


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [
        ("", "is not a baseline"),
        ("{}", "is not a baseline"),
        ("loaderlab baseline 4\n", "has version 4"),
        ("loaderlab baseline 3\npass ok 0/0 ids real a\n", "'a' is not a count of samples"),
        ("loaderlab baseline 2\npass ok 0/0 ids a\n", "'a' is not a fidelity"),
        ("loaderlab baseline 1\n<<<<<<< HEAD\n", "line 2: '<<<<<<<' is not a verdict"),
        ("loaderlab baseline 1\npass ok 1/1 ids\n", "line 2: the trial's name is missing"),
        ("loaderlab baseline 1\npass ok ids a\n", "is not a count of faults"),
        ("loaderlab baseline 1\n" + "pass ok 0/0 ids a\n" * 2, "line 3: 'a' is there twice"),
        ("loaderlab baseline 1\n\0pass ok 0/0 ids a\n", "zero byte"),
    ],
)
def test_a_damaged_file_is_refused_and_not_overwritten(gate, baseline, contents, complaint):
    assert "--update makes it" in gate([record("a")], status=2)
    baseline.parent.mkdir()
    baseline.write_text(contents)
    assert complaint in gate([record("a")], "--update", status=2)
    assert baseline.read_text() == contents


def test_any_name_survives_the_file_and_stays_text(gate, hostile, tmp_path):
    names = [hostile, " edges ", " ", "", "# no comment", "a\tb"]
    gate([record("a", name=name) for name in names], "--update")
    failing = [record("a", "fail", name=name, summary=hostile) for name in names]
    said = gate(failing, "--out", tmp_path / "out", status=1)
    assert said.split("\n")[len(names)] == f"0 same, {len(names)} worse"
    assert "\x1b" not in said
    blocks = MarkdownIt().parse((tmp_path / "out" / "gate.md").read_text())
    assert [block.type for block in blocks][3:] == ["code_block"]


def test_reports_mark_known_failures_and_only_those(gate, tmp_path):
    gate([record("old", "fail"), record("fresh")], "--update")
    gate([record("old", "fail"), record("fresh", "fail")], "--out", tmp_path, status=1)
    summary, junit = ((tmp_path / name).read_text() for name in ["summary.md", "junit.xml"])
    assert "| old | **known FAIL (hang)** |" in summary
    assert "| fresh | **FAIL (hang)** |" in summary
    assert 'failures="1" errors="0" skipped="1"' in junit
    assert '<skipped message="known failure: ' in junit


def test_reports_show_all_that_fails_the_gate(gate, tmp_path):
    gate([record(name) for name in ["unchecked", "skipped", "gone", "same"]], "--update")
    now = [record("unchecked", checked="nothing"), record("skipped", "skip"), record("same")]
    gate(now, "--out", tmp_path, status=1)
    junit = (tmp_path / "junit.xml").read_text()
    assert 'tests="4" failures="2" errors="1"' in junit
    assert 'message="against the baseline, it has no record' in junit
    assert ': verdict" value="pass"/>' in junit.split('"shm/unchecked')[1]
    summary = (tmp_path / "summary.md").read_text()
    assert "**2 passed, 0 failed, 2 skipped; the gate fails on 3 of those" in summary
    assert "| unchecked | **worse: pass (ok) 812/s** |" in summary
    assert "### vanished: shm/gone" in summary


def test_a_race_is_kept_with_its_outcomes_and_does_not_flap(gate, baseline):
    def tried(outcome, **tries):
        verdict = "pass" if outcome in ("ok", "error") else "fail"
        return [record("a", verdict, outcome=outcome, tries=tries)]

    gate(tried("leak", leak=2, error=6), "--update")
    assert "fail         leak,error   1/1" in baseline.read_text()
    for outcome in ("error", "leak", "hang", "crash"):
        assert "0 worse" in gate(tried(outcome, **{outcome: 8}))
    assert "its outcome is worse" in gate(tried("corrupt", corrupt=1, error=3), status=1)
    gate(tried("error", error=8), "--update")
    assert "fail         leak,error   1/1" in baseline.read_text()

    baseline.unlink()
    gate(tried("error", error=1, ok=7), "--update")
    assert "1 same" in gate(tried("ok", ok=8))
    assert "it now fails" in gate(tried("leak", leak=1, ok=7), status=1)
