"""WebDataset over a folder of tar shards, in PyTorch's DataLoader."""

from __future__ import annotations

import functools
import glob
import os
from typing import Any

import torch_loader
import webdataset
import workload


def finish(size: int, sample: dict[str, Any]) -> tuple[Any, int, str]:
    return torch_loader.to_tensor(sample["jpg"], size), sample["cls"], sample["__key__"]


def main() -> None:
    parser = torch_loader.dataloader_options(__doc__)
    parser.add_argument("--fetch", action="store_true", help="by HTTP, for which it runs curl")
    args = parser.parse_args()
    shards = sorted(glob.glob(os.path.join(glob.escape(args.data), "*.tar")))
    if args.fetch:
        shards = [f"{os.environ['LOADERLAB_URL']}/{os.path.basename(shard)}" for shard in shards]
    dataset = webdataset.DataPipeline(
        webdataset.SimpleShardList(shards),
        webdataset.tarfile_to_samples(),
        # By sample, since a small dataset has fewer shards than workers.
        webdataset.split_by_worker,
        webdataset.decode("pil"),
        webdataset.map(functools.partial(finish, args.size)),
    )
    loader = torch_loader.dataloader(dataset, args)
    workload.consume(workload.watched(loader, "webdataset", lambda batch: batch[2]), args)


if __name__ == "__main__":
    main()
