"""What to fix: which trials make one entry, the order, and how each format shows it."""

import json
import subprocess
from xml.etree import ElementTree

import pytest
from made_up import diagnosis, fix, record, save, skip
from places import LOADERLAB

SIZES = ["1m", "64m", "1g"]


@pytest.fixture
def problems(report, tmp_path):
    def find(records, status=1):
        done = report(save(tmp_path, records), "--json", "-", status=status)
        return json.loads(done.stdout)["problems"]

    return find


def scenarios(problems):
    return [problem["scenarios"] for problem in problems]


def test_nothing_is_listed_if_nothing_failed(render):
    records = [record("a"), record("b", "blocked"), record("c", "skip"), skip("d", "inapplicable")]
    shown = render(records, status=3)
    assert shown.terminal.startswith("shm ")
    assert "What to fix" not in shown.terminal + shown.markdown


def test_a_scenario_is_one_problem_at_all_sizes_for_each_subject(problems):
    records = [
        record("a", "fail", subject, shm, summary=f"at size {'x' * len(shm)}")
        for subject in ("ours", "theirs")
        for shm in SIZES
    ]
    assert scenarios(problems(records)) == [
        ["shm/a [ours 1m, 64m, 1g]"],
        ["shm/a [theirs 1m, 64m, 1g]"],
    ]


@pytest.mark.parametrize(
    ("first", "second", "entries"),
    [
        ({"diagnosis": diagnosis("x")}, {"diagnosis": diagnosis("x", "medium")}, 1),
        ({"diagnosis": diagnosis("x")}, {"diagnosis": diagnosis("y")}, 2),
        ({"diagnosis": diagnosis("x")}, {"diagnosis": diagnosis("x"), "family": "pin"}, 2),
        ({"diagnosis": diagnosis("x")}, {"diagnosis": diagnosis("x"), "outcome": "leak"}, 2),
        ({"diagnosis": diagnosis("x", "low")}, {"diagnosis": diagnosis("x", "low")}, 2),
        ({"diagnosis": diagnosis("none")}, {"diagnosis": diagnosis("none")}, 2),
        ({"findings": [fix("seed it")]}, {"findings": [fix("seed it")]}, 1),
        ({"findings": [fix("seed it")]}, {"findings": [fix("shard it")]}, 2),
        ({"summary": "3 were lost"}, {"summary": "12 were lost"}, 1),
        ({}, {}, 2),
    ],
)
def test_two_scenarios_are_one_problem_only_if_they_fail_alike(problems, first, second, entries):
    records = [
        record(name, "fail", **{"summary": name} | members)
        for name, members in (("a", first), ("b", second))
    ]
    assert len(problems(records)) == entries


def test_one_size_does_not_hide_another_outcome_at_the_next(problems):
    found = problems([record("a", "fail", shm="1m"), record("a", "fail", outcome="corrupt")])
    assert scenarios(found) == [["shm/a [ours 64m]"], ["shm/a [ours 1m]"]]


def test_the_order_is_unprovoked_then_wrong_data_then_the_rest_then_advice(problems):
    bare = {"faults": [], "limits": {}}
    damage = [{"path": "a.jpg", "kind": "empty"}]
    ordered = [
        record("a", "fail", family="ranks", outcome="corrupt"),
        record("a", "fail", family="workers", **bare),
        record("a", "fail", family="memory", outcome="leak"),
        record("a", "fail", family="truncated", outcome="corrupt", damage=damage, **bare),
        record("a", "fail", family="shm", faults=[]),
        record("a", "fail", family="pin", outcome="crash", limits={}),
        record("a", "fail", family="consumer", outcome="error"),
        skip("a", "advice", family="a"),
    ]
    assert scenarios(problems(ordered)) == [[each["name"]] for each in ordered]


def test_advice_is_given_once_for_each_variation_and_fails_nothing(problems):
    records = [
        skip("a", "advice", summary="with spawn: cannot pickle", family="healthy"),
        skip("b", "advice", summary="with spawn: it exits: 1"),
        skip("c", "advice", summary="with no workers: it hangs"),
    ]
    assert [(p["headline"], len(p["scenarios"])) for p in problems(records, status=77)] == [
        ("advice: with spawn: cannot pickle", 2),
        ("advice: with no workers: it hangs", 1),
    ]


def test_only_a_confident_diagnosis_gives_its_remedy(problems):
    records = [
        record("a", "fail", shm="1m", diagnosis=diagnosis("x", "medium")),
        record("a", "fail", diagnosis=diagnosis("x")),
        record("b", "fail", diagnosis=diagnosis("y", "medium")),
    ]
    found = problems(records)
    assert [(p["remedies"], p["command"], p["record"]) for p in found] == [
        (["mend x"], "mend --x", 1),
        ([], "", 2),
    ]


def test_every_format_opens_with_the_entry_and_says_what_to_do(render):
    members = {"findings": [fix("call set_epoch")], "varied": ["epochs: 1 -> 2"]}
    records = [record("a", "fail", shm=shm, diagnosis=diagnosis("x"), **members) for shm in SIZES]
    shown = render([*records, record("b", "blocked"), record("c", "inconclusive")])
    lines = shown.terminal.splitlines()
    assert lines[:9] == [
        "What to fix",
        "1. FAIL (hang): the reason for fail",
        "   in:     shm/a [ours 1m, 64m, 1g]",
        "   varied: epochs: 1 -> 2",
        "   cause:  x (high confidence): about x",
        "   to fix: call set_epoch",
        "   to fix: mend x",
        "           mend --x",
        f"   replay: {records[0]['replay']}",
    ]
    assert shown.terminal.count("the reason for fail") == 1
    assert lines[-5:-1] == [
        "inconclusive shm/c [ours 64m]: the reason for inconclusive",
        "blocked shm/b [ours 64m]: the reason for blocked",
        '1 problem is listed at the top, under "What to fix"',
        "0 passed, 3 failed, 1 blocked, 1 inconclusive",
    ]
    entry = shown.markdown.split("\n## ")[1]
    assert entry.startswith("What to fix\n\n### 1. FAIL (hang): the reason for fail\n\n- shm/a ")
    for words in ("To fix: call set\\_epoch", "To fix: mend x", "mend --x", records[0]["replay"]):
        assert words in entry
    failure = ElementTree.fromstring(shown.junit).find(".//failure").text
    assert "\nvaried: epochs: 1 -> 2\nto fix: call set_epoch\nto fix: mend x\n" in failure


def test_a_long_replay_line_is_left_to_the_page_if_there_is_one(render, report, tmp_path):
    replay = "loaderlab run " + "--check " * 30
    shown = render([record("a"), record("b", "fail", replay=replay)])
    assert "replay: see report.html#trial-2\n" in shown.terminal
    assert replay in report(tmp_path, status=1).stdout


def test_long_lists_say_how_much_they_leave_out(render):
    alike = [record(f"s{n}", "fail", family="a") for n in range(23)]
    shown = render(alike + [record("a", "fail", family=f"f{n}") for n in range(52)])
    assert "and 18 more\n" in shown.terminal
    assert "- and 3 more\n" in shown.markdown
    assert "report.html lists 3 more." in shown.markdown


def test_the_gate_lists_what_got_worse_and_no_known_failure(tmp_path):
    known = record("known", "fail", family="healthy")
    old = [known, *(record(name) for name in ("broke", "blocked", "gone", "moot"))]
    new = [known, record("broke", "fail"), record("blocked", "blocked")]
    new.append(skip("moot", "inapplicable"))
    gate = [LOADERLAB, "gate", "--baseline", tmp_path / "baseline.txt"]
    subprocess.run([*gate, save(tmp_path / "old", old), "--update"], check=True)
    done = subprocess.run([*gate, save(tmp_path / "new", new), "--out", tmp_path], check=False)
    assert done.returncode == 1
    summary = (tmp_path / "summary.md").read_text()
    listed = summary.split("\n## ")[1]
    headlines = [line.split()[2] for line in listed.splitlines() if line.startswith("###")]
    assert headlines == ["FAIL", "worse:", "vanished:", "worse:"]
    assert "known" not in listed
    assert "| moot | **worse: skip** |" in summary
    assert summary.index("### blocked: ") < summary.index("### known fail: ")
