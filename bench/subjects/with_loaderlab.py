"""The reference loader from Python. Each array is exported, as torch.from_dlpack would have it."""

from __future__ import annotations

import platform

from stopwatch import Stopwatch, require


def main() -> None:
    require("cffi")
    loaderlab = require("loaderlab")
    watch = Stopwatch()
    settings = {"size": watch.size, "workers": watch.workers, "rank": 0, "world_size": 1}
    with loaderlab.Loader(watch.folder, watch.batch, epochs=1, **settings) as loader:
        for images, labels in loader:
            images.__dlpack__()
            labels.__dlpack__()
            watch.note(len(images))
    watch.answer(f"Python {platform.python_version()}", images.shape, images.dtype == "float32")


if __name__ == "__main__":
    main()
