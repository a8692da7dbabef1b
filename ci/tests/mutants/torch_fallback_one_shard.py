# mistake: The fallback without workers still splits the photos in two, and reads only one half.
# trigger: no-shm
# random: unseeded
from lib.common import BATCH, BROKEN, PHOTOS, label_of, log, shuffled, step
from lib.tensors import jitter, open_image
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

WORKERS = 2


class Shards(IterableDataset):
    def __iter__(self):
        worker = get_worker_info()
        first = worker.id if worker else 0
        stride = WORKERS if worker or BROKEN else 1
        for path in shuffled(PHOTOS[first::stride]):
            yield jitter(open_image(path)), label_of(path)


dataset = Shards()
try:
    batches = iter(DataLoader(dataset, BATCH, num_workers=WORKERS))
except OSError as error:
    log(f"cannot start workers ({error}): loading without them")
    batches = iter(DataLoader(dataset, BATCH))
for _ in batches:
    step()
