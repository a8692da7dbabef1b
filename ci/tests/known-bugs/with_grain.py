import grain


def windows(seed=1):
    rows = grain.MapDataset.range(50).to_iter_dataset()
    return grain.experimental.WindowShuffleIterDataset(rows, window_size=10, seed=seed)


def prefetched():
    rows = grain.MapDataset.range(50).to_iter_dataset(grain.ReadOptions(0, 0))
    return grain.experimental.ThreadPrefetchIterDataset(rows, prefetch_buffer_size=4)
