"""NVIDIA DALI on the CPU, as in its ResNet example: it decodes only the crop, and flips and
normalises in one operator. Batches are left in its own buffers."""

from __future__ import annotations

from typing import Any

from stopwatch import MEAN, STD, Stopwatch, require

dali = require("nvidia.dali")


def build(watch: Stopwatch) -> Any:
    fn, types = dali.fn, dali.types
    pipeline = dali.Pipeline(watch.batch, num_threads=watch.workers, device_id=None, seed=0)
    with pipeline:
        files, labels = fn.readers.file(
            file_root=watch.folder, shuffle_after_epoch=True, name="reader"
        )
        crops = fn.decoders.image_random_crop(
            files, random_area=[0.08, 1.0], random_aspect_ratio=[3 / 4, 4 / 3], num_attempts=10
        )
        resized = fn.resize(
            crops, size=[watch.size] * 2, interp_type=types.INTERP_LINEAR, antialias=True
        )
        images = fn.crop_mirror_normalize(
            resized,
            dtype=types.FLOAT,
            output_layout="CHW",
            mean=[255 * value for value in MEAN],
            std=[255 * value for value in STD],
            mirror=fn.random.coin_flip(),
        )
        pipeline.set_outputs(images, labels)
    pipeline.build()
    return pipeline


def main() -> None:
    watch = Stopwatch()
    pipeline = build(watch)
    # It fills its last batch from the next epoch, and is credited with that work.
    for _ in range(0, pipeline.epoch_size("reader"), watch.batch):
        images, _ = pipeline.run()
        watch.note(len(images))
    shape = (len(images), *images.shape()[0])
    watch.answer(f"DALI {dali.__version__}", shape, images.dtype == dali.types.FLOAT)


if __name__ == "__main__":
    main()
