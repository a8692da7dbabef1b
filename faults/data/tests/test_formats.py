"""Damage that goes by records, on the files of real writers, and judged by real readers."""

import gzip
import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
import zlib
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

import pytest

from base.tests.places import LOADERLAB, corpus, peer_python

HERE = Path(__file__).parent
POSITIONS = ["0", "17%", "38%", "50%", "66%", "83%", "99.9%"]
SPECS = [
    "cut-footer",
    *(f"{kind}:at={at}" for kind in ("cut-record", "cut-between", "zero-page") for at in POSITIONS),
]
WITH_FOOTERS = ["*.parquet", "*file.arrow", "feather.arrow", "*gz", "*.zz", "*.tar"]


class Case(NamedTuple):
    name: str
    spec: str
    undetectable: bool
    original: Path
    damaged: Path
    rows: list
    read: dict

    def __repr__(self):
        return f"{self.name} {self.spec} {self.read.get('error', 'was accepted')}"


def damage(source, destination, spec):
    command = [LOADERLAB, "data", "damage", source, destination, "--damage", spec, "--json=-"]
    return json.loads(subprocess.check_output(command))["damage"]


def refusal(source, spec):
    command = [LOADERLAB, "data", "damage", source, f"{source}-refused", "--damage", spec]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    return result.stderr


@pytest.fixture(scope="module", params=["standard", "pyarrow", "tensorflow", "corpus"])
def cases(request, tmp_path_factory):
    peer = {"pyarrow": "trainers", "tensorflow": "tensorflow-cpu"}.get(request.param)
    python = peer_python(peer) if peer else sys.executable
    top = tmp_path_factory.mktemp(request.param)
    sound = top / "sound"
    sound.mkdir()
    if request.param == "corpus":
        for name in ("tarwriter.tar", "webdataset_sample.tgz"):
            shutil.copy(corpus("records") / name, sound)
    else:
        offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(top / "cache")}
        command = [python, HERE / "writers.py", request.param]
        subprocess.run(command, cwd=sound, env=offline, check=True)
    listed = [
        (file["path"], spec, file["undetectable"], sound / file["path"], top / spec / file["path"])
        for spec in SPECS
        for file in damage(sound, top / spec, f"{spec}:fraction=100%")
    ]
    paths = [*sound.iterdir(), *(entry[-1] for entry in listed)]
    read = json.loads(subprocess.check_output([python, HERE / "readers.py", *paths]))
    return [Case(*entry, read[str(entry[-2])]["rows"], read[str(entry[-1])]) for entry in listed]


def of_kind(cases, kind):
    return [case for case in cases if case.spec.startswith(kind)]


def contents(path):
    """All that can be decompressed."""
    data, out = path.read_bytes(), b""
    if path.suffix not in (".gz", ".tgz", ".zz"):
        return data
    while data.strip(b"\0"):
        member = zlib.decompressobj(zlib.MAX_WBITS + 32)
        out += member.decompress(data)
        data = member.unused_data
    return out


def is_boundary(case):
    """By a way of its own for each format. None where only the reader can tell."""
    whole, kept = contents(case.original), contents(case.damaged)
    assert whole.startswith(kept) and whole[len(kept) :].strip()
    if ".jsonl" in case.name or ".txt" in case.name:
        return kept.endswith(b"\n")
    if ".csv" in case.name:
        return kept.endswith(b"\n") and kept.count(b'"') % 2 == 0
    if ".tfrecord" in case.name:
        at = 0
        while at < len(kept):
            at += 16 + int.from_bytes(whole[at : at + 8], "little")
        return at == len(kept)
    if case.name.endswith((".tar", ".tgz")):
        with tarfile.open(case.original) as tar:
            offsets = {member.name: member.offset for member in tar}
        return len(kept) in [offsets[next(iter(sample))] for sample in case.rows[1:]]
    return None


def test_each_file_takes_each_kind_that_its_format_allows(cases):
    names = {path.name for path in cases[0].original.parent.iterdir()}
    with_footers = {name for name in names if any(fnmatch(name, glob) for glob in WITH_FOOTERS)}
    for spec in SPECS:
        taken = {case.name for case in cases if case.spec == spec}
        assert taken == (with_footers if spec == "cut-footer" else names), spec


def test_damage_is_undetectable_exactly_where_a_strict_reader_accepts_it(cases):
    assert [case for case in cases if case.undetectable != ("rows" in case.read)] == []


def test_undetectable_damage_still_costs_data(cases):
    assert [case for case in cases if case.read.get("rows") == case.rows] == []
    for case in of_kind(cases, "cut-between"):
        kept = case.read.get("rows")
        assert kept is None or (kept and kept == case.rows[: len(kept)]), case


def test_cuts_lie_inside_or_between_records(cases):
    assert [case for case in of_kind(cases, "cut-between") if is_boundary(case) is False] == []
    assert [case for case in of_kind(cases, "cut-record") if is_boundary(case)] == []


def test_a_cut_follows_its_position(cases):
    for name in {case.name for case in cases}:
        sizes = [c.damaged.stat().st_size for c in of_kind(cases, "cut-record") if c.name == name]
        assert sizes == sorted(sizes) and sizes[0] < sizes[3] < sizes[-1], name


def test_a_lost_footer_takes_nothing_else(cases):
    for case in of_kind(cases, "cut-footer"):
        whole = case.original.read_bytes()
        lost = whole[case.damaged.stat().st_size :]
        if case.name.endswith(".tar"):
            assert not lost.strip(b"\0")
        elif case.name.endswith("z"):
            assert contents(case.damaged) == contents(case.original)
        else:
            tail = 8 if case.name.endswith(".parquet") else 10
            assert len(lost) == int.from_bytes(whole[-tail:][:4], "little") + tail


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def test_what_is_not_records_is_passed_over(folder):
    lines = b'{"a": 1}\n{"a": 2}\n{"a": 3}\n'
    others = {
        "README.md": b"# Title\nSome words\nand more\n",
        "dataset_info.json": b'{\n  "rows": 3\n}\n',
        "photo.jpg": b"\xff\xd8\xff\xe0\0\x10JFIF\0" * 9,
        "empty.jsonl": b"",
        "torn.jsonl.gz": gzip.compress(lines)[:-9],
    }
    for name, content in others.items():
        (folder / name).write_bytes(content)
    assert "it needs lines of text, tar, TFRecord" in refusal(folder, "cut-record")
    (folder / "rows.jsonl").write_bytes(lines)
    for kind in ("cut-record", "cut-between", "zero-page"):
        (file,) = damage(folder, folder.with_name(kind), f"{kind}:fraction=100%")
        assert file["path"] == "rows.jsonl"
    assert "it needs Parquet, Arrow's file format, gzip or tar" in refusal(folder, "cut-footer")
    assert "can take it" in refusal(folder, "cut-record:at=1M")
    (file,) = damage(folder, folder.with_name("named"), "cut-between:path=*.md")
    assert file["path"] == "README.md"


def test_a_long_tar_is_cut_between_samples_though_the_search_jumps(folder):
    with tarfile.open(folder / "long.tar", "w") as tar:
        for number in range(3000):
            for suffix in ("a", "b", "c"):
                member = tarfile.TarInfo(f"{'d' * 120}/{number}.{suffix}")
                member.size = 1000
                tar.addfile(member, io.BytesIO(bytes(1000)))
    step = 3 * 5 * 512
    for off in range(-step // 2 + 1, step // 2, 1500):
        spec = f"cut-between:at={2900 * step + off}"
        (file,) = damage(folder, folder.with_name("cut"), spec)
        assert file["bytes_after"] == 2900 * step
        shutil.rmtree(folder.with_name("cut"))


def test_a_long_arrow_stream_is_cut_between_batches_though_the_search_jumps(folder):
    script = """
import pyarrow as pa, sys
batch = pa.record_batch({"bytes": [b"\\xff" * 3000]})
with open(sys.argv[1], "wb") as file, pa.ipc.new_stream(file, batch.schema) as writer:
    for _ in range(7000):
        start = file.tell()
        writer.write_batch(batch)
print(start)"""
    last = int(subprocess.check_output([peer_python("trainers"), "-c", script, folder / "long"]))
    (file,) = damage(folder, folder.with_name("cut"), f"cut-between:at={last - 1000}")
    assert file["bytes_after"] == last


def test_a_fraction_is_of_the_files_with_records(folder):
    for number in range(4):
        (folder / f"{number}.jsonl").write_text("{}\n{}\n")
        (folder / f"{number}.bin").write_bytes(b"\1\2\3")
    assert len(damage(folder, folder.with_name("half"), "cut-between:fraction=50%")) == 2


def test_the_other_kinds_never_count_as_undetectable(folder):
    (folder / "rows.jsonl").write_text("{}\n{}\n")
    (file,) = damage(folder, folder.with_name("cut"), "truncate")
    assert (file["bytes_after"], file["undetectable"]) == (3, False)
