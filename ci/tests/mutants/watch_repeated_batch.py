# mistake: A batch that fails is replaced by a second copy of the next one, and there are no IDs.
# trigger: read-error
# random: unseeded
import random

from lib.common import BROKEN, PHOTOS, batched, columns, load, shuffled, step
from loaderlab import watch


def batches():
    plan = list(batched(shuffled(PHOTOS)))
    owed = 1
    for paths in plan:
        try:
            batch = columns([load(path, random) for path in paths])
        except OSError:
            if BROKEN:
                owed += 1
            else:
                plan.append(paths)
            continue
        for _ in range(owed):
            yield {"pixels": batch["pixels"], "label": batch["label"]}
        owed = 1


for _ in watch(batches(), "train"):
    step()
