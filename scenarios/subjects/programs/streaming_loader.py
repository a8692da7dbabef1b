"""MosaicML's StreamingDataset and StreamingDataLoader, over MDS shards: local, or in S3."""

from __future__ import annotations

import argparse
import tempfile
from typing import Any

import resumable
import workload

with workload.lasting_imports():
    import photos
    import streaming
    import torch_loader


class Photos(streaming.StreamingDataset):  # type: ignore[misc]
    def __init__(self, args: argparse.Namespace) -> None:
        remote, local = ("s3://data", tempfile.mkdtemp()) if args.fetch else (None, args.data)
        super().__init__(
            remote=remote, local=local, batch_size=args.batch, shuffle=True, shuffle_seed=0
        )
        self.side = args.size

    def __getitem__(self, index: int) -> dict[str, Any]:
        return photos.decode(self.side, super().__getitem__(index))


def main() -> None:
    parser = torch_loader.dataloader_options(__doc__)
    parser.add_argument("--fetch", action="store_true", help="from S3, into an empty cache")
    args = resumable.parse(parser)
    loader = torch_loader.dataloader(Photos(args), args, streaming.StreamingDataLoader)
    resumable.train(resumable.StateDictJob(loader), "streaming", args)


if __name__ == "__main__":
    main()
