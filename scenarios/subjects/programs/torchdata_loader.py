"""torchdata's StatefulDataLoader over class folders."""

from __future__ import annotations

import resumable
import workload

with workload.lasting_imports():
    import photos
    import torch
    import torch_loader
    from torchdata.stateful_dataloader import StatefulDataLoader


def main() -> None:
    args = resumable.parse(torch_loader.dataloader_options(__doc__))
    torch.manual_seed(0)
    dataset = photos.Samples(args.data, args.size)
    loader = torch_loader.dataloader(dataset, args, StatefulDataLoader, shuffle=True)
    resumable.train(resumable.StateDictJob(loader), "torchdata", args)


if __name__ == "__main__":
    main()
