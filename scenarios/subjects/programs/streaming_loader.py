"""MosaicML's StreamingDataset and StreamingDataLoader, over local MDS shards."""

from __future__ import annotations

import argparse
from typing import Any

import resumable
import workload

with workload.lasting_imports():
    import photos
    import streaming
    import torch_loader


class Photos(streaming.StreamingDataset):  # type: ignore[misc]
    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(local=args.data, batch_size=args.batch, shuffle=True, shuffle_seed=0)
        self.side = args.size

    def __getitem__(self, index: int) -> dict[str, Any]:
        return photos.decode(self.side, super().__getitem__(index))


def main() -> None:
    args = resumable.parse(torch_loader.dataloader_options(__doc__))
    loader = torch_loader.dataloader(Photos(args), args, streaming.StreamingDataLoader)
    resumable.train(resumable.StateDictJob(loader), "streaming", args)


if __name__ == "__main__":
    main()
