"""MXNet's DataLoader, with batches of 37 MiB. It needs python/ on PYTHONPATH for its ledger."""

from __future__ import annotations

from typing import Any

import mxnet
from loaderlab import watch


class Images:
    def __len__(self) -> int:
        return 5 * 64

    def __getitem__(self, index: int) -> tuple[Any, int]:
        return mxnet.nd.full((3, 224, 224), index), index


loader = mxnet.gluon.data.DataLoader(Images(), batch_size=64, num_workers=2, timeout=30)
for _batch in watch(loader, "mxnet", ids=lambda batch: batch[1].asnumpy()):
    pass
