"""MXNet decodes half a JPEG with no error."""

import contextlib
import os
import sys
import tempfile

import mxnet
from PIL import Image


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(f"{folder}/cats")
        photo = f"{folder}/cats/photo.jpg"
        Image.effect_noise((128, 128), 64).convert("RGB").save(photo)
        os.truncate(photo, os.path.getsize(photo) // 2)
        with contextlib.suppress(mxnet.MXNetError):
            image, _ = mxnet.gluon.data.vision.ImageFolderDataset(folder)[0]
            sys.exit(f"DEFECT: it gave an image whose last pixel is {image.asnumpy()[-1, -1]}")


if __name__ == "__main__":
    main()
