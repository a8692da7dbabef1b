"""A sound pipeline in plain Python, and mistakes to plant in it. $MISTAKE names one."""

import os
import random
import threading
import time
from multiprocessing import Process, shared_memory

COUNT = 24


class Loader:
    """Shuffles by seed and epoch, pads its ranks' shares, and reads workers' shards in turn."""

    def __init__(self, mistake="", rank=0, world_size=1, workers=0, seed=0, count=COUNT):
        self.mistake = mistake
        self.rank, self.world_size, self.workers, self.seed = rank, world_size, workers, seed
        self.count = count
        self.epoch = self.position = self.start = 0
        self.has_started = self.was_loaded = False

    def has(self, mistake):
        return self.mistake == mistake

    def set_epoch(self, epoch):
        if self.has("set_epoch_rewinds"):
            self.start = 0
        if not self.has("deaf") and not (self.has("deaf_ranks") and self.world_size > 1):
            self.epoch = epoch

    def shuffled(self):
        order = list(range(self.count))
        seed = 0 if self.has("one_seed") else self.seed
        if self.has("one_seed_on_ranks") and self.world_size > 1:
            seed = 0
        if self.has("seed_by_rank") or (self.has("later_seed_by_rank") and self.epoch):
            seed += self.rank
        if self.has("next_order") and self.was_loaded and not self.start:
            seed += self.epoch
        if self.has("hash_seed"):
            seed = hash(f"seed {seed}")
        random.Random(f"{seed} {self.epoch}").shuffle(order)
        if self.has("short_later") and self.epoch:
            order.pop()
        return order

    def share(self):
        order = self.shuffled()
        if self.has("lopsided") and self.world_size > 1:
            return (
                order[self.rank : self.rank + 1]
                if self.rank
                else [order[0], *order[self.world_size :]]
            )
        order += order[: -len(order) % self.world_size]
        share = order[self.rank :: self.world_size]
        if self.has("unsharded_workers"):
            return share * max(self.workers, 1)
        if self.workers < 2:
            return share
        # The first worker's shard is the shortest, so it runs dry early.
        short, rest = share[:2], share[2:]
        return [short[0], *rest[:1], *short[1:], *rest[1:]]

    def __iter__(self):
        share = self.share()
        self.position, self.has_started = self.start, True
        if self.has("order") and self.start:
            share[self.start :] = share[self.start :][::-1]
        if self.has("next_short") and self.was_loaded and not self.start and self.epoch:
            share.pop()
        return self.items(share)

    def items(self, share):
        self.leak()
        self.start = 0
        while self.position < len(share):
            self.position += 1
            yield {"id": share[self.position - 1], "label": share[self.position - 1] % 2}
        self.has_ended = True

    def leak(self):
        if self.has("thread"):
            threading.Thread(target=threading.Event().wait, daemon=True).start()
        if self.has("process"):
            Process(target=time.sleep, args=(600,), daemon=True).start()
        if self.has("descriptor"):
            os.open(os.devnull, os.O_RDONLY)
        if self.has("shm"):
            shared_memory.SharedMemory(create=True, size=8).close()

    def state_dict(self):
        position = self.position if self.has_started else self.start
        if self.has("disturbs") and 0 < position < COUNT:
            position = self.position = position + 1
        if self.has("unstarted") and not position:
            raise IndexError("no batch yet")
        if self.has("unpicklable"):
            return {"position": position, "lock": threading.Lock()}
        if self.has("twice") and self.was_loaded:
            position -= self.loaded
        if self.has("saved_again") and self.was_loaded and position == self.loaded:
            position = 0
        if self.has("across") and self.was_loaded and self.epoch != self.loaded_epoch:
            position += 1
        has_ended = getattr(self, "has_ended", False) and position == len(self.share())
        return {"position": position, "epoch": self.epoch, "ended": has_ended}

    def load_state_dict(self, state):
        start, length = state["position"], len(self.share())
        if self.has("buffer") and 7 <= start < length:
            start += 1
        if self.has("last_item") and start == length and not state["ended"]:
            start = 0
        if self.has("end") and state["ended"]:
            raise ValueError("the position is past the end")
        if self.has("later") and state["epoch"] and start < length:
            start = 0
        if self.has("dry") and self.workers > 1 and length - 3 < start < length:
            start -= 1
        if self.has("rank_with_workers") and self.rank and self.workers and 0 < start < length:
            start -= 1
        if self.has("hang") and start == 1:
            threading.Event().wait()
        if self.has("crash") and start == 1:
            os.abort()
        self.start = self.loaded = start
        self.was_loaded, self.loaded_epoch = True, state["epoch"]


def planted(rank=0, world_size=1, workers=0, seed=0):
    return Loader(os.environ.get("MISTAKE", ""), rank, world_size, workers, seed)
