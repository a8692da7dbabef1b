"""`loaderlab report`: merging, and the formats that need no browser."""

import json
import os
import pty
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import made_up
import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]


def shard(directory, index, plan="p"):
    suite = {"plan": plan, "trials": 7, "shards": 3, "position": 1, "version": "", "data": ""}
    trials = range(index, 8, 3)
    records = [made_up.record(f"s{n}", suite=suite | {"trial": n}) for n in trials]
    return made_up.save(directory / str(index), records)


def test_shards_merge_whether_named_or_found_below(report, tmp_path):
    shards = [shard(tmp_path, index) for index in (1, 2, 3)]
    assert "7 passed" in report(*shards, status=0).stdout
    assert "7 passed" in report(tmp_path, shards[0], status=0).stdout


def test_a_missing_shard_is_an_error(report, tmp_path):
    shards = [shard(tmp_path, index) for index in (1, 3)]
    assert "shard 2/3 is missing" in report(*shards, status=2).stderr
    assert "5 passed" in report(*shards, "--partial", status=0).stdout


def test_a_shard_of_another_suite_does_not_fill_the_gap(report, tmp_path):
    shards = [shard(tmp_path, 1), shard(tmp_path, 2, plan="q"), shard(tmp_path, 3)]
    assert "other options" in report(*shards, status=2).stderr


@pytest.mark.parametrize(
    ("contents", "reason"),
    [
        (json.dumps(made_up.record("a")).encode()[:200], "is not a record"),
        (b'{"schema": 1, "name": "\xff"}', "is not a record"),
        (b"", "is not a record"),
        (json.dumps(made_up.record("a") | {"verdict": "fine"}).encode(), "is not a record"),
        (json.dumps(made_up.record("a", schema=2)).encode(), "has schema 2"),
        (b'{"schema": 1, "outcome": "ok", "verdict": "pass"}', "is not a record: no valid 'name'"),
        (json.dumps(made_up.record("a", faults=1)).encode(), "is not a record: no valid 'faults'"),
        (json.dumps(made_up.record("a", fidelity="")).encode(), "is not a record"),
    ],
    ids=["cut", "not UTF-8", "empty", "unknown verdict", "newer", "bare", "type", "fidelity"],
)
def test_a_bad_record_is_refused_by_name(report, tmp_path, contents, reason):
    made_up.save(tmp_path, [made_up.record("sound")])
    (tmp_path / "records" / "bad.json").write_bytes(contents)
    (line,) = report(tmp_path, "--out", tmp_path / "out", status=2).stderr.splitlines()
    assert f"bad.json {reason}" in line
    assert not (tmp_path / "out").exists()


def test_each_cell_opens_its_own_record_when_a_scenario_has_moved(report, tmp_path):
    moved = [("torch", "pass", 1), ("mxnet", "fail", 2)]
    records = [made_up.record("s", v, who, suite={"position": at}) for who, v, at in moved]
    report(made_up.save(tmp_path, records), "--partial", "--out", tmp_path, status=1)
    page = (tmp_path / "report.html").read_text()
    board, lines = (
        page.split(f'id="{part}">')[1].split("</script>")[0] for part in ["board", "records"]
    )
    cells = [
        cell for row in json.loads(board)["tables"][0]["rows"] for cell in row["cells"] if cell
    ]
    opened = [json.loads(lines.splitlines()[cell["line"]])["verdict"] for cell in cells]
    assert opened == [cell["verdict"] for cell in cells] == ["pass", "fail"]


def test_a_directory_without_records_is_an_error(report, tmp_path):
    assert "has no records/" in report(tmp_path, status=2).stderr
    assert "No such file" in report(tmp_path / "absent", status=2).stderr


def test_junit_keeps_failure_error_and_skip_apart(report, tmp_path):
    made_up.save(tmp_path, [made_up.record(verdict, verdict) for verdict in made_up.OUTCOMES])
    report(tmp_path, "--out", tmp_path, status=1)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    kinds = {
        case.get("name").split()[0]: [e.tag for e in case if e.get("message")]
        for case in root.iter("testcase")
    }
    assert kinds == {
        "shm/pass": [],
        "shm/avoided": [],
        "shm/fail": ["failure"],
        "shm/blocked": ["error"],
        "shm/inconclusive": ["error"],
        "shm/skip": ["skipped"],
    }
    for element in (root, root.find("testsuite")):
        assert [element.get(n) for n in ("tests", "failures", "errors")] == list("612")
    assert root.find("testsuite").get("skipped") == "1"
    assert "replay: loaderlab run" in root.find(".//failure").text


# What we use of Jenkins' schema: each element's required and optional attributes, and its children.
JENKINS = {
    "testsuites": ("", "name tests failures errors time", "testsuite"),
    "testsuite": ("name tests failures errors", "skipped time", "properties testcase"),
    "properties": ("", "", "property"),
    "property": ("name value", "", ""),
    "testcase": ("name", "classname time", "skipped failure error system-out"),
    "system-out": ("", "", ""),
    **dict.fromkeys(["skipped", "failure", "error"], ("", "type message", "")),
}


def test_junit_has_only_what_jenkins_accepts(report, tmp_path):
    made_up.save(tmp_path, [made_up.record(verdict, verdict) for verdict in made_up.OUTCOMES])
    report(tmp_path, "--out", tmp_path, status=1)
    root = ElementTree.parse(tmp_path / "junit.xml").getroot()
    assert {element.tag for element in root.iter()} == set(JENKINS)
    for element in root.iter():
        needed, optional, children = (set(words.split()) for words in JENKINS[element.tag])
        assert needed <= set(element.attrib) <= needed | optional
        assert {child.tag for child in element} <= children
        assert re.fullmatch(r"\d+\.\d{3}", element.get("time", "0.000"))
    properties = {item.get("name"): item.get("value") for item in root.iter("property")}
    for case in root.iter("testcase"):
        assert case.get("name").startswith("shm/" + properties[case.get("name") + ": verdict"])


@pytest.fixture
def hostile_out(report, hostile, tmp_path):
    texts = dict.fromkeys(["summary", "replay", "output_tail"], hostile)
    records = [made_up.record(hostile, v, *[hostile] * 3, **texts) for v in ("fail", "skip")]
    printed = report(made_up.save(tmp_path, records), "--out", tmp_path, status=1).stdout
    (tmp_path / "terminal").write_text(printed)
    return tmp_path


def test_hostile_text_stays_text_in_xml(hostile_out):
    root = ElementTree.parse(hostile_out / "junit.xml").getroot()
    for text in (root.find(".//system-out").text, root.find(".//testcase").get("name")):
        assert "</script><script>" in text
        assert "]]> | `a` **b** [c](d) &amp; \" ' \\x1b[2J\\x07" in text


def test_hostile_text_stays_text_in_markdown(hostile_out):
    tokens = (
        MarkdownIt("commonmark").enable("table").parse((hostile_out / "summary.md").read_text())
    )
    inline = [child for token in tokens for child in token.children or []]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert not [token for token in tokens if token.type == "html_block"]
    assert [token.tag for token in tokens if token.type == "heading_open"].count("h1") == 1
    assert any("]]> | `a` **b** [c](d) &amp;" in child.content for child in inline)
    assert len([token for token in tokens if token.type == "fence"]) == 3


def test_hostile_text_cannot_drive_the_terminal(hostile_out):
    printed = (hostile_out / "terminal").read_bytes()
    assert b"\\x1b[2J" in printed
    assert not set(printed) & set(b"\x1b\x07\r")


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_it_is_refused(report, tmp_path, no_color, coloured):
    piped = report(made_up.save(tmp_path, [made_up.record("a")]), status=0)
    ours, theirs = pty.openpty()
    subprocess.run(piped.args, stdout=theirs, env={"NO_COLOR": no_color}, check=True)
    assert (b"\x1b[32m" in os.read(ours, 4096)) == coloured
    assert "\x1b" not in piped.stdout
    os.close(ours)
    os.close(theirs)


def test_the_schema_accepts_a_record_and_refuses_a_wrong_one():
    schema = json.loads((ROOT / "docs" / "record.schema.json").read_text())
    jsonschema.validate(made_up.record("a"), schema)
    for wrong in ({"outcome": "fine"}, {"samples": {}}, {"seconds": "1"}, {"faults": [{}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(made_up.record("a") | wrong, schema)


def test_the_schema_has_the_outcomes_of_the_table_in_their_order(report, tmp_path):
    report(made_up.save(tmp_path, [made_up.record("a")]), "--out", tmp_path, status=0)
    board = (tmp_path / "report.html").read_text().split('id="board">')[1].split("</script>")[0]
    schema = json.loads((ROOT / "docs" / "record.schema.json").read_text())
    assert list(json.loads(board)["outcomes"]) == schema["$defs"]["outcome"]["enum"]


@pytest.mark.parametrize("competed", [False, True])
def test_only_a_trial_that_had_the_cpus_to_itself_shows_timings(report, tmp_path, competed):
    made_up.save(tmp_path, [made_up.record("a", competed=competed)])
    printed = report(tmp_path, "--out", tmp_path, status=0).stdout
    summary, junit = ((tmp_path / name).read_text() for name in ["summary.md", "junit.xml"])
    shown = ["812" in printed, "812" in summary, "812" in junit, "0.35" in junit]
    assert shown == [not competed] * 4
