"""For `loaderlab data make`: convert_shards.py FORMAT DIR replaces the JSONL shards in DIR."""

import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

UNSUPPORTED = 77
FIRST_WITH_PAGE_CHECKSUMS = 13
GROUPS_IN_A_SHARD = 4
PAGES_IN_A_GROUP = 4
MOST_ROWS_IN_A_GROUP = 10_000

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError as error:
    print(f"cannot import it ({error})".replace("\n", " "))
    sys.exit(UNSUPPORTED)

SCHEMA = pa.schema([("id", pa.int64()), ("label", pa.int64()), ("text", pa.string())])


def read_groups(shard: Path, rows: int) -> Iterator[Any]:
    with shard.open() as lines:
        while group := [json.loads(line) for line in itertools.islice(lines, rows)]:
            yield pa.RecordBatch.from_pylist(group, SCHEMA)


def open_writer(kind: str, file: Any, rows: int) -> Any:
    if kind == "arrow":
        return pa.ipc.new_stream(file, SCHEMA)
    if kind == "arrow-file":
        return pa.ipc.new_file(file, SCHEMA)
    # A page ends once a batch has filled it, so here each batch is a page.
    return pq.ParquetWriter(
        file,
        SCHEMA,
        use_dictionary=["label"],
        write_page_checksum=True,
        data_page_size=1,
        write_batch_size=max(1, rows // PAGES_IN_A_GROUP),
    )


def convert(kind: str, shard: Path) -> None:
    with shard.open() as lines:
        rows = min(MOST_ROWS_IN_A_GROUP, -(-sum(1 for _ in lines) // GROUPS_IN_A_SHARD))
    target = shard.with_suffix(".parquet" if kind == "parquet" else ".arrow")
    # Python opens it, since pyarrow would take some paths for URLs.
    with target.open("xb") as file, open_writer(kind, file, rows) as writer:
        for group in read_groups(shard, rows):
            writer.write_batch(group)
    shard.unlink()


def main(kind: str, directory: str) -> None:
    if kind == "parquet" and int(pa.__version__.split(".")[0]) < FIRST_WITH_PAGE_CHECKSUMS:
        print(f"has {pa.__version__}, which cannot write page checksums")
        sys.exit(UNSUPPORTED)
    for shard in sorted(Path(directory).glob("shard-*.jsonl")):
        convert(kind, shard)
    print("converted")


if __name__ == "__main__":
    main(*sys.argv[1:])
