# mistake: An iterable dataset returns at an error, which loses the rest of that worker's shard.
# trigger: read-error
# random: none
from lib.common import BATCH, BROKEN, PHOTOS, label_of, step
from lib.tensors import open_image
from torch.utils.data import DataLoader, IterableDataset, get_worker_info


class Shards(IterableDataset):
    def __iter__(self):
        worker = get_worker_info()
        later = []
        for path in PHOTOS[worker.id :: worker.num_workers]:
            try:
                yield open_image(path), label_of(path)
            except OSError:
                if BROKEN:
                    return
                later.append(path)
        for path in later:
            yield open_image(path), label_of(path)


for _ in DataLoader(Shards(), BATCH, num_workers=2):
    step()
