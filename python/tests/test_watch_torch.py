"""What `run --watch torch` and `--simulate-pin` inject, here without the sandbox around it."""

from pathlib import Path

import pytest

ALL = [str(index) for index in range(10)]


@pytest.fixture(scope="module", params=["torch", "torch-1.13"])
def watched(request, python, peer, root, ledger_at, tmp_path_factory):
    ledger = ledger_at(tmp_path_factory.mktemp("watched") / "ledger")
    ledger.output = python(
        Path(__file__).with_name("watched_script.py"),
        interpreter=peer(request.param),
        PYTHONPATH=str(root / "python/inject"),
        LOADERLAB_LEDGER=ledger.path,
        LOADERLAB_WATCH="torch",
        LOADERLAB_SIMULATE_PIN="1",
    ).stdout
    ledger.has_in_order = request.param == "torch"
    return ledger


def digests(ledger, stream):
    return {row[2]: row[3] for row in ledger.lines("sample", stream=stream)}


def test_each_index_is_matched_with_its_own_sample(watched):
    plain = digests(watched, "Plain.0@0")
    assert list(plain) == ALL and len(set(plain.values())) == 10
    for stream in ["Shuffled.0@0", "Persistent.0@0", "Unbatched.0@0"]:
        assert digests(watched, stream) == plain
    if watched.has_in_order:
        assert watched.ids("Unordered.0@0")[0] == "4"
        assert digests(watched, "Unordered.0@0") == plain


def test_epochs_end_as_they_did(watched):
    ends = {"Plain.0@0": "epoch", "Persistent.0@0": "stop epoch", "Counted.0@0": "epoch"}
    for stream, expected in {**ends, "Pinned.0@0": "stop"}.items():
        assert [row[0] for row in watched.lines("epoch", "stop", stream=stream)] == expected.split()


def test_the_end_of_an_epoch_is_no_wait_for_a_batch(watched):
    assert watched.verbs("Plain.0@0").endswith("sample batch epoch")


def test_samples_without_a_meaningful_index_have_no_id(watched):
    assert watched.ids("Iterable.0@0") == ["-"] * 10
    iterated = [row[3] for row in watched.lines("sample", stream="Iterable.0@0")]
    assert iterated == list(digests(watched, "Plain.0@0").values())


def test_each_draw_with_replacement_has_an_id_of_its_own(watched):
    plain, drawn = digests(watched, "Plain.0@0"), digests(watched, "Redrawn.0@0")
    assert len(drawn) == 10
    assert all(plain[name.split()[0]] == digest for name, digest in drawn.items())


def test_a_distributed_samplers_repeats_are_pads(watched):
    assert (watched.ids("Padded.0@0"), watched.ids("Padded.0@0", "pad")) == (["1", "4", "7"], ["0"])


def test_loaders_and_samplers_that_are_not_pytorchs_own(watched):
    assert watched.ids("Borrowed.0@0") == ["-"] * 10
    assert watched.ids("OwnSampler.0@0") == watched.ids("Table.0@0") == ALL


def test_a_loader_that_repeats_its_sampler_has_epochs_of_its_own_length(watched):
    epoch = "wait sample sample batch wait sample pad batch epoch"
    assert watched.verbs("Endless.0@0") == f"begin {epoch} {epoch}"


def test_tensors_without_dense_memory_are_digested(watched):
    assert len(set(digests(watched, "OddTensors.0@0").values())) == 10


def test_samples_that_collation_drops_are_not_reported_as_delivered(watched):
    assert watched.ids("Dropping.0@0") == ["-"] * 7


def test_a_batch_whose_error_is_caught_is_skipped(watched):
    assert watched.ids("Caught.0@0", "skip") == ["4", "5", "6", "7"]
    assert watched.ids("Caught.0@0") == ["0", "1", "2", "3", "8", "9"]


def test_the_pin_thread_runs_though_the_script_sees_no_device(watched):
    assert watched.output == "pin thread: True shared: False\ndevice: False loaderlab: False\n"


def test_another_sitecustomize_still_runs(python, root, tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('theirs ran')\nmark = 1\n")
    inject = str(root / "python/inject")
    source = f"import sys, sitecustomize; print(sitecustomize.mark, {inject!r} in sys.path)"
    result = python(source, PYTHONPATH=f"{inject}:{tmp_path}")
    assert (result.stdout, result.stderr) == ("theirs ran\n1 False\n", "")
    assert python("pass", PYTHONPATH=inject).stderr == ""
