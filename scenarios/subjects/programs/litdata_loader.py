"""LitData's StreamingDataset and StreamingDataLoader, over local chunks or those in S3."""

from __future__ import annotations

import functools
import os
import tempfile
from typing import Any

import resumable
import workload

os.environ["LITDATA_DISABLE_VERSION_CHECK"] = "1"

with workload.lasting_imports():
    import litdata
    import photos
    import torch_loader


class Job(resumable.StateDictJob):
    def restore(self, state: Any, batches: int) -> None:
        super().restore(state, batches)
        # From a state saved after an epoch's last batch, it goes straight on to the next epoch.
        self.epoch = batches // len(self.loader)


def main() -> None:
    parser = torch_loader.dataloader_options(__doc__)
    parser.add_argument("--fetch", action="store_true", help="from S3, into an empty cache")
    args = resumable.parse(parser)
    source, cache = ("s3://data", tempfile.mkdtemp()) if args.fetch else (args.data, None)
    decode = functools.partial(photos.decode, args.size)
    dataset = litdata.StreamingDataset(source, cache, shuffle=True, seed=0, transform=decode)
    loader = torch_loader.dataloader(dataset, args, litdata.StreamingDataLoader)
    resumable.train(Job(loader), "litdata", args)


if __name__ == "__main__":
    main()
