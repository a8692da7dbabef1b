"""Writes datasets without the library's help, and shows what it finds in them."""

import io
import struct
import subprocess
import tarfile
import zlib
from typing import NamedTuple

from places import BUILD, limit_memory

MAGIC = struct.pack("<I", 0xCED7230A)


class Sample(NamedTuple):
    id: str
    labels: str
    class_name: str
    content: str  # crc() of the bytes, or "!" and a message


def crc(content):
    return str(zlib.crc32(content))


def image(name):
    """The sources never decode, so a signature and something unique will do."""
    return b"\xff\xd8\xff" + str(name).encode()


def put(path, content=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(image(path.name) if content is None else content)
    return path


def run(path, *words, under=()):
    """Always within 1 GiB."""
    return subprocess.run(
        [*under, BUILD / "tests/list_samples", path, *words],
        capture_output=True,
        text=True,
        errors="surrogateescape",
        timeout=60,
        preexec_fn=limit_memory,
    )


def samples(path, *words):
    result = run(path, *words)
    assert result.returncode == 0, result.stderr
    return [Sample(*line.split("\t")) for line in result.stdout.splitlines()[1:]]


def labelled(path, *words):
    found = samples(path, *words)
    assert not [sample for sample in found if sample.content[0] == "!"]
    return [(sample.id, sample.labels) for sample in found]


def refusal(path, *words):
    result = run(path, *words)
    assert result.returncode == 1, result.stdout
    return result.stderr


def record(label, content, key=0):
    if isinstance(label, list):
        header = struct.pack(f"<IfQQ{len(label)}f", len(label), 0, key, 0, *label)
    else:
        header = struct.pack("<IfQQ", 0, label, key, 0)
    payload = header + content
    return MAGIC + struct.pack("<I", len(payload)) + payload + bytes(-len(payload) % 4)


def write_records(path, records, idx=True):
    """Takes (key, record) pairs, and returns their offsets."""
    offsets = [0]
    with path.open("wb") as file:
        for _, content in records:
            offsets.append(offsets[-1] + file.write(content))
    if idx:
        lines = (f"{key}\t{offsets[i]}\n" for i, (key, _) in enumerate(records))
        path.with_suffix(".idx").write_text("".join(lines))
    return offsets[:-1]


def tar(members, format=tarfile.PAX_FORMAT):
    """Takes (name, bytes) pairs."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=format) as archive:
        for name, content in members:
            info = tarfile.TarInfo(name)
            info.size, info.mtime = len(content), 0.5
            archive.addfile(info, io.BytesIO(content))
    return out.getvalue()


def fields(keys):
    """The members of samples whose label is their position."""
    for label, key in enumerate(keys):
        yield f"{key}.cls", str(label).encode()
        yield f"{key}.jpg", image(key)
