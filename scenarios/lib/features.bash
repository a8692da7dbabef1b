# The features that the built-in scenarios know, and what to say of a subject that lacks one.
# shellcheck disable=SC2034 # the tables are read by the rest of lib/

declare -gA WITHOUT=(
  [folder]="its data is not a folder of files"
  [recordio]="it reads no RecordIO file"
  [webdataset]="it reads no tar shards"
  [parquet]="it reads no Parquet file"
  [arrow]="it reads no Arrow stream"
  [arrow-file]="it reads no Arrow file"
  [tfrecord]="it reads no TFRecord file"
  [jsonl]="it reads no JSON Lines file"
  [jsonl-gz]="it reads no gzipped JSON Lines file"
  [framed-files]="it reads no files of records, such as Parquet or JSON Lines"
  [read-calls]="it maps its files into memory, so it makes no read that could fail"
  [fetches]="it reads from no object store"
  [lists]="it does not list a bucket page by page"
  [ranges]="it does not fetch an object in ranges"
  [ledger]="it does not report its batches"
  [pacing]="loaderlab cannot slow its training loop"
  [training-job]="it has no training loop of its own to inspect"
  [unedited]="it is a loader behind an adapter, and this is for a command of your own"
  [single-epochs]="its sampler or framework may repeat samples on purpose"
  [ranks]="it runs on one rank"
  [checkpoints]="it saves no checkpoint"
  [resumes]="it does not load a saved state of its loader while it runs"
  [worker-processes]="it has no worker processes"
  [threads-in-workers]="its workers start no threads"
  [fork-workers]="loaderlab cannot make it fork its workers"
  [spawn-workers]="loaderlab cannot make it spawn its workers"
  [fork-server]="loaderlab cannot make it use a fork server"
  [no-workers]="loaderlab cannot make it load without workers"
  [persistent-workers]="loaderlab cannot make it keep its workers between epochs"
  [worker-timeout]="loaderlab cannot give its workers a timeout"
  [worker-threads]="it is not known to load in threads"
  [named-shm]="loaderlab cannot make it pass batches through named objects in /dev/shm"
  [memfd]="it does not pass batches through a memfd"
  [reserves-shm]="it does not reserve its shared memory at the start"
  [custom-collate]="loaderlab cannot give it another collate function"
  [opencv-decoder]="loaderlab cannot make it decode with OpenCV"
  [skips-bad]="it is not known to skip bad samples"
  [pin-thread]="it has no thread that pins batches"
  [pinned-allocations]="it does not pin memory through cudaHostAlloc"
  [cuda-device]="it copies no batch to a GPU"
  [takes-gpu]="it does not look for a GPU by itself"
  [cuda-first]="loaderlab cannot make it initialise CUDA before its workers start"
  [poisoned-child]="it does not run in a process that was forked after CUDA was initialised"
  [degrades]="it does not promise to fall back when its first choice is refused"
)

# What the owner of a command can do about it.
declare -gA TO_GAIN=(
  [single-epochs]="Give --features single-epochs if each should come once in an epoch"
  [ranks]="Start it on two, as with torchrun --nproc-per-node 2"
  [checkpoints]="Have it save one between batches, and load that when it starts"
  [worker-processes]="Give its loader some, as with num_workers=2"
  [skips-bad]="Give --features skips-bad if it should"
  [cuda-device]="Have it use PyTorch's GPU when there is one, which loaderlab then simulates"
)

# A command with no worker processes lacks these for that one reason.
OF_WORKERS=(threads-in-workers fork-workers spawn-workers fork-server persistent-workers
  worker-timeout named-shm)

# No scenario requires these: they are promises, or change how a scenario is run.
OTHER_FEATURES=(bounded checks-jpegs checksums explains-errors names-shards needs-no-shm probes
  random-crops replaces-workers resumes-in-order retries-reads torchvision-decoder fetched-data)

# What a command's first runs and the built-in adapters tell each other and the scenarios.
FOUND_FEATURES=(allocates-on-device custom-sampler fails-by-itself fails-on-gpu fills-pages flat-data
  is-cut leaves-epochs main-reads plain-files proxied reads-in-epochs s3 sets-device strict
  whole-epochs worker-count worker-reads)

# `requires` works these out.
DATA_FEATURES=(data local-data image-files jpeg-files)
