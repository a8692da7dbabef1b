import json
import textwrap
import xml.etree.ElementTree as ElementTree

import pytest

THEIR_TESTS = """
    import sys

    LOAD = [sys.executable, "-c", "import loaderlab; list(loaderlab.watch([[1, 2], [3], [4]]))"]

    def test_passes(loaderlab):
        record = loaderlab.run(LOAD, shm="1m", check=True, label={"team": "a b"})
        assert (record.samples.delivered, record.labels.team) == (4, "a b")
        record = loaderlab.run(LOAD, fault=["batch:signal=KILL:who=main:when=2"], expect=["killed"])
        assert record.batches == 2

    def test_fails(loaderlab):
        loaderlab.run("sh -c 'echo out of luck; exit 3'")

    def test_judges_for_itself(loaderlab):
        assert loaderlab.run("false", strict=False).outcome == "error"

    def test_wrong_option(loaderlab):
        loaderlab.run("true", shm="plenty", strict=False)

    def test_cannot_run(loaderlab):
        loaderlab.run("true", backend="none", shm="1m")
"""


@pytest.fixture(scope="module")
def session(python, tmp_path_factory):
    folder = tmp_path_factory.mktemp("theirs")
    (folder / "test_theirs.py").write_text(textwrap.dedent(THEIR_TESTS))
    words = ["-p", "loaderlab.pytest_plugin", "--rootdir", folder, folder]
    words += [f"--loaderlab-out={folder}/out", f"--junitxml={folder}/junit.xml"]
    python("import pytest; pytest.main()", *words)
    cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    results = {case.get("name"): [(e.tag, e.get("message")) for e in case] for case in cases}
    return results, folder / "out/records"


def test_a_trial_passes_fails_or_skips_its_test(session):
    results, _ = session
    assert results["test_passes"] == results["test_judges_for_itself"] == []
    assert [tag for tag, _ in results["test_cannot_run"]] == ["skipped"]
    ((tag, message),) = results["test_fails"]
    assert tag == "failure" and "out of luck" in message and "replay: loaderlab run" in message
    ((tag, message),) = results["test_wrong_option"]
    assert tag == "failure" and "plenty" in message


def test_each_trials_record_is_kept_under_its_tests_name(session):
    _, records = session
    kept = {path.stem: json.loads(path.read_text())["outcome"] for path in records.iterdir()}
    assert kept == {
        "test_theirs.py-test_passes": "ok",
        "test_theirs.py-test_passes.2": "killed",
        "test_theirs.py-test_fails": "error",
        "test_theirs.py-test_judges_for_itself": "error",
        "test_theirs.py-test_cannot_run": "unsupported",
    }


def test_the_record_of_a_deleted_test_is_moved_away(python, tmp_path):
    def names_after(*words):
        options = ["-p", "loaderlab.pytest_plugin", "--rootdir", tmp_path]
        python("import pytest; pytest.main()", *options, f"--loaderlab-out={tmp_path}/out", *words)
        return sorted(path.stem for path in tmp_path.glob("out/records/*"))

    test = 'def test_{}(loaderlab):\n    loaderlab.run("true")\n'.format
    first, second = tmp_path / "test_1.py", tmp_path / "test_2.py"
    first.write_text(test("a") + test("b"))
    second.write_text(test("c"))
    assert len(names_after(tmp_path)) == 3
    first.write_text(test("a"))
    assert names_after(first) == ["test_1.py-test_a", "test_2.py-test_c"]
    second.unlink()
    assert names_after(first) == ["test_1.py-test_a"]
