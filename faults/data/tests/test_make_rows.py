"""`loaderlab data make` for rows of text, judged by each format's own reader."""

import json
import os
import resource
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from base.tests.places import LOADERLAB, peer_python

READERS = Path(__file__).with_name("readers.py")


def make(name, *words):
    command = [LOADERLAB, "data", "make", name, "--json=-", *words]
    return json.loads(subprocess.check_output(command))


def refusal(status, *words, **options):
    command = [LOADERLAB, "data", "make", "refused", *words]
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert not Path("refused").exists()
    return result.stderr


def shards(folder):
    return sorted(Path(folder).iterdir())


def read_shards(folder, python=sys.executable):
    results = json.loads(subprocess.check_output([python, READERS, *shards(folder)]))
    return [result["rows"] for result in results.values()]


@pytest.fixture(autouse=True)
def rows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make("rows", "--format=jsonl")
    return read_shards("rows")


def test_rows_are_numbered_and_depend_on_the_seed_alone(rows):
    flat = [row for shard in rows for row in shard]
    assert [len(shard) for shard in rows] == [64] * 4
    assert [(row["id"], row["label"]) for row in flat] == [(i, i % 8) for i in range(256)]
    assert len({row["text"] for row in flat}) == 256
    made = make("few", "--format=jsonl", "--count=7", "--shards=3")
    assert read_shards("few") == [flat[:2], flat[2:4], flat[4:7]]
    assert made["text_bytes"] == sum(len(row["text"]) for row in flat[:7])
    make("other", "--format=jsonl", "--count=1", "--seed=1")
    ((other,),) = read_shards("other")
    assert other["text"] != flat[0]["text"]


@pytest.mark.parametrize(
    ("name", "suffix", "peer"),
    [
        ("jsonl-gz", "jsonl.gz", None),
        ("parquet", "parquet", "trainers"),
        ("arrow", "arrow", "trainers"),
        ("arrow-file", "arrow", "trainers"),
        ("tfrecord", "tfrecord", "tensorflow-cpu"),
    ],
)
def test_each_format_has_the_same_rows_and_repeats_its_bytes(rows, name, suffix, peer):
    python = peer_python(peer) if peer else sys.executable
    for folder in ("once", "s3:twice"):
        make(folder, "--format", name)
    assert [path.name for path in shards("once")] == [f"shard-00000{i}.{suffix}" for i in range(4)]
    assert read_shards("once", python) == rows
    assert [*map(Path.read_bytes, shards("once"))] == [*map(Path.read_bytes, shards("s3:twice"))]


def test_datasets_reads_the_shards_and_they_have_several_parts(rows):
    python = peer_python("trainers")
    make("parquet", "--format=parquet")
    make("arrow", "--format=arrow")
    script = """
import datasets, json, os, pyarrow as pa, pyarrow.parquet as pq
print(json.dumps([
    datasets.Dataset.from_file("arrow/shard-000001.arrow").to_list(),
    datasets.Dataset.from_parquet("parquet/shard-000001.parquet", cache_dir="cache").to_list(),
    len(list(pa.ipc.open_stream("arrow/shard-000001.arrow"))),
    pq.read_metadata("parquet/shard-000001.parquet").num_row_groups,
]), flush=True)
os._exit(0)  # Arrow's threads abort Python if they still hold its file as it shuts down."""
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": "cache"}
    output = subprocess.check_output([python, "-c", script], env=offline)
    assert json.loads(output) == [rows[1], rows[1], 4, 4]


def test_photos_take_a_number_of_shards_too():
    make("tars", "--format=webdataset", "--count=5", "--size=16", "--shards=2")
    counts = []
    for path in shards("tars"):
        with tarfile.open(path) as tar:
            counts.append(len(tar.getnames()))
    assert counts == [4, 6]


def test_options_that_would_do_nothing_are_refused():
    assert "are for photos" in refusal(2, "--format=jsonl", "--size=64")
    assert "has no shards" in refusal(2, "--shards=2")
    assert "cannot fill 3 shards" in refusal(2, "--format=jsonl", "--count=2", "--shards=3")


def test_a_missing_pyarrow_is_named_and_nothing_is_left():
    Path("pyarrow.py").write_text("raise ImportError('not here')")
    hidden = {**os.environ, "PYTHONPATH": os.getcwd()}
    message = refusal(77, "--format=parquet", "--python", sys.executable, env=hidden)
    assert "cannot import it (not here): pip install -U pyarrow" in message
    bare = {**os.environ, "PATH": "/absent", "LOADERLAB_ENVS": "/absent"}
    assert "needs a Python with pyarrow" in refusal(77, "--format=arrow", env=bare)
    assert "no program absent" in refusal(2, "--format=arrow", "--python=absent")
    assert "did not write the arrow shards" in refusal(3, "--format=arrow", "--python=true")


@pytest.mark.parametrize("name", ["jsonl", "jsonl-gz", "tfrecord"])
def test_a_failed_write_leaves_nothing(name):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    assert "File too large" in refusal(3, "--format", name, preexec_fn=limit)
