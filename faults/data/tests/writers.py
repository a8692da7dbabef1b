"""Files as users' own tools write them. `writers.py GROUP` writes a group of them, here."""

import csv
import gzip
import io
import json
import random
import sys
import tarfile
from pathlib import Path

draw = random.Random(0)
WORDS = ["alpha", "béta", "gamma,", '"delta"', "ε", "zeta\n", "eta", "theta"]
ROWS = [
    {"id": i + 1, "label": i % 5, "text": " ".join(draw.choices(WORDS, k=draw.randint(5, 60)))}
    for i in range(300)
]
LINES = [json.dumps(row, ensure_ascii=False).encode() + b"\n" for row in ROWS]


def tar_of(layout, folder):
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=layout) as tar:
        directory = tarfile.TarInfo(folder)
        directory.type = tarfile.DIRTYPE
        tar.addfile(directory)
        for row in ROWS[:60]:
            picture = b"\xff\xd8\xff" + draw.randbytes(draw.randint(100, 2000))
            for suffix, content in (("bin", draw.randbytes(900)), ("left.jpg", picture)):
                member = tarfile.TarInfo(f"{folder}/{row['id']}.{suffix}")
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
    return file.getvalue()


def write_standard():
    jsonl = b"".join(LINES)
    table = io.StringIO()
    csv.writer(table).writerows([ROWS[0], *(row.values() for row in ROWS)])
    files = {
        "plain.jsonl": jsonl,
        "crlf.jsonl": jsonl.replace(b"\n", b"\r\n"),
        "unended.jsonl": jsonl[:-1],
        "marked.jsonl": b"\xef\xbb\xbf" + jsonl.replace(b"\n", b"\n\n"),
        "quoted.csv": table.getvalue().encode(),
        "prose.txt": "".join(f"line number {i} of a text\n" for i in range(900)).encode(),
        "one.jsonl.gz": gzip.compress(jsonl),
        "stored.jsonl.gz": gzip.compress(jsonl, 0),
        "padded.jsonl.gz": gzip.compress(jsonl) + bytes(700),
        "members.jsonl.gz": b"".join(
            gzip.compress(b"".join(LINES[i : i + 50])) for i in range(0, 300, 50)
        ),
        # As bgzip does it: with no regard for lines, and with an empty member at the end.
        "blocks.jsonl.gz": b"".join(
            gzip.compress(jsonl[i : i + 9001]) for i in range(0, len(jsonl) + 9001, 9001)
        ),
        "quoted.csv.gz": gzip.compress(table.getvalue().encode()),
        "ustar.tar": tar_of(tarfile.USTAR_FORMAT, "v1.0/" + "d" * 120),
        "gnu.tar": tar_of(tarfile.GNU_FORMAT, "d" * 200),
        "pax.tar": tar_of(tarfile.PAX_FORMAT, "é" * 200),
        "short.tgz": gzip.compress(tar_of(tarfile.PAX_FORMAT, "a")),
    }
    for name, content in files.items():
        Path(name).write_bytes(content)


def write_pyarrow():
    import datasets
    import pyarrow as pa
    import pyarrow.parquet as pq

    table = pa.Table.from_pylist(ROWS)
    required = table.cast(pa.schema([field.with_nullable(False) for field in table.schema]))
    text = required.schema.field("text")
    inner = pa.StructArray.from_arrays([table["text"].combine_chunks()], fields=[text])
    tokens = pa.array([[row["id"]] * 20 for row in ROWS])
    nested = pa.table(
        [tokens, inner, inner],
        pa.schema([("a", tokens.type), ("b", inner.type), pa.field("c", inner.type, False)]),
    )
    bare = {"compression": "none", "use_dictionary": False}
    parquets = {
        "default": (table, {}),
        "optional": (table, bare),
        "required": (required, bare),
        "nested": (nested, bare),
        "dictionary": (required, {"compression": "none"}),
        "checksums": (required, {**bare, "write_page_checksum": True}),
        "v2": (table, {**bare, "data_page_version": "2.0"}),
        "v2-required": (required, {**bare, "data_page_version": "2.0"}),
        "delta": (required, {**bare, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}),
        "indexed": (required, {"write_page_index": True, "use_dictionary": False}),
        **{
            codec: (required, {**bare, "compression": codec})
            for codec in ("zstd", "gzip", "lz4", "brotli")
        },
    }
    for name, (content, options) in parquets.items():
        pages = {"row_group_size": 100, "data_page_size": 1, "write_batch_size": 30}
        pq.write_table(content, f"{name}.parquet", **pages, **options)

    coded = table.append_column("word", pa.array(draw.choices(WORDS, k=300)).dictionary_encode())
    arrows = {
        "stream": (pa.ipc.new_stream, table, {}),
        "legacy": (pa.ipc.new_stream, table, {"use_legacy_format": True}),
        "coded": (pa.ipc.new_stream, coded, {}),
        "nested": (pa.ipc.new_stream, nested, {}),
        "zstd": (pa.ipc.new_stream, table, {"compression": "zstd"}),
        "file": (pa.ipc.new_file, coded, {}),
    }
    for name, (new, content, options) in arrows.items():
        with new(f"{name}.arrow", content.schema, options=pa.ipc.IpcWriteOptions(**options)) as out:
            out.write_table(content, 50)

    # As Polars writes it: the first schema lacks the frame of a message.
    framed = Path("file.arrow").read_bytes()
    Path("unframed-file.arrow").write_bytes(framed[:8] + b"\4\0\0\0" * 2 + framed[16:])

    frame = table.to_pandas()
    frame.to_parquet("pandas.parquet", row_group_size=100)
    frame.to_feather("feather.arrow", chunksize=50)
    frame.to_json("pandas.jsonl.gz", orient="records", lines=True)
    frame.to_csv("pandas.csv")
    dataset = datasets.Dataset.from_list(ROWS)
    dataset.to_parquet("datasets.parquet", batch_size=100)
    dataset.to_json("datasets.jsonl")
    dataset.map(dict, cache_file_name="./datasets.arrow", writer_batch_size=50)


def write_tensorflow():
    import tensorflow as tf

    for suffix, compression in (("", ""), (".gz", "GZIP"), (".zz", "ZLIB")):
        with tf.io.TFRecordWriter(f"examples.tfrecord{suffix}", compression) as writer:
            for row in ROWS:
                example = tf.train.Example()
                for name in ("id", "label"):
                    example.features.feature[name].int64_list.value.append(row[name])
                example.features.feature["text"].bytes_list.value.append(row["text"].encode())
                writer.write(example.SerializeToString())


if __name__ == "__main__":
    {"standard": write_standard, "pyarrow": write_pyarrow, "tensorflow": write_tensorflow}[
        sys.argv[1]
    ]()
