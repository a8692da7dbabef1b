from datasets import Dataset


def stream(rows, shards=1):
    return Dataset.from_dict({"id": range(rows)}).to_iterable_dataset(num_shards=shards)


def filtered():
    return stream(60).filter(lambda row: row["id"] % 7 != 0)


def sharded():
    return stream(60, shards=3)


def skipped():
    return stream(2200).skip(1200).with_format("numpy")
