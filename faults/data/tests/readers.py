"""Each format's own reader, as strict as it can be made. `readers.py PATH...` prints, for each
path, its rows or the error that refused it. Run it with a Python that has the libraries."""

import csv
import gzip
import io
import itertools
import json
import sys
import tarfile
import zlib
from pathlib import Path


def text_of(data):
    if b"\0" in data:
        raise ValueError("text holds no zeros")
    return data.decode("utf-8-sig")


def read_jsonl(data):
    return [json.loads(line) for line in text_of(data).split("\n") if line.strip()]


def read_csv(data):
    rows = list(csv.reader(io.StringIO(text_of(data), newline=""), strict=True))
    if len({len(row) for row in rows}) > 1:
        raise ValueError("uneven rows")
    return rows


def read_parquet(data):
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
    table = file.read(use_threads=False)
    table.validate(full=True)
    if len(table) != file.metadata.num_rows:
        raise ValueError("fewer rows than the footer counts")
    return table.to_pylist()


def read_arrow(data):
    import pyarrow as pa

    table = (pa.ipc.open_file if data[:6] == b"ARROW1" else pa.ipc.open_stream)(data).read_all()
    table.validate(full=True)
    return table.to_pylist()


def read_tar(data):
    members = []
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        for member in filter(tarfile.TarInfo.isfile, tar):
            content = tar.extractfile(member).read()
            if member.name.endswith((".jpg", ".png", ".json")) and not content.strip(b"\0"):
                raise ValueError("zeros are none of these")
            members.append((member.name, content.hex()))
        if data[tar.offset : tar.offset + 512] != bytes(512):
            raise ValueError("no end blocks")

    def key(member):
        return str(Path(member[0]).parent / Path(member[0]).name.split(".")[0])

    return [dict(sample) for _, sample in itertools.groupby(members, key)]


def read_tfrecord(path):
    import tensorflow as tf

    compression = {".gz": "GZIP", ".zz": "ZLIB"}.get(path.suffix, "")
    rows = []
    for record in tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator():
        feature = tf.train.Example.FromString(record).features.feature
        numbers = {name: feature[name].int64_list.value[0] for name in ("id", "label")}
        rows.append({**numbers, "text": feature["text"].bytes_list.value[0].decode()})
    return rows


READERS = {
    ".jsonl": read_jsonl,
    ".csv": read_csv,
    ".txt": lambda data: text_of(data).splitlines(),
    ".parquet": read_parquet,
    ".arrow": read_arrow,
    ".tar": read_tar,
    ".tgz": read_tar,
}


def read(path):
    data = path.read_bytes()
    if path.suffix in (".gz", ".tgz"):
        data = gzip.decompress(data)
    if path.suffix == ".zz":
        zlib.decompress(data)  # TensorFlow does not miss a trailer
    if ".tfrecord" in path.suffixes:
        return read_tfrecord(path)
    return READERS[path.suffixes[0]](data)


def attempt(path):
    try:
        return {"rows": read(Path(path))}
    except ImportError:
        raise
    except Exception as error:
        return {"error": repr(error)}


if __name__ == "__main__":
    json.dump({path: attempt(path) for path in sys.argv[1:]}, sys.stdout)
