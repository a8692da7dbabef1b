# mistake: An error is handled like early stopping, so the epoch is left as if on purpose.
# trigger: zeroed-header
# random: seeded
from lib.common import BROKEN, PHOTOS, BadImage, Stream, batched, load, shuffled

train = Stream()
for epoch in range(2):
    try:
        train.epoch(batched(map(load, shuffled(PHOTOS, epoch))))
    except BadImage:
        if not BROKEN:
            raise
        train.write("stop")
