# What an adapter may call, and the state of one subject (docs/extending.md).
#
# Both of an adapter's functions run under `set -e`. LOADERLAB is the command, and ADAPTER_DIR the
# adapter's directory.
#
# adapter_describe runs once, outside any sandbox. Variables named SUBJECT_... are kept for later.
#
#   provides FEATURE...          what the loader can do, and what it promises
#   own_features NAME...         before that, for names of your own that look like slips for ours
#   could_provide FEATURE STEP   see below; a feature that is simply absent makes a scenario not apply
#   version TEXT                 shown in reports
#   missing REASON               every trial is skipped, so say how to get the loader
#   needs_python ENV MODULE      takes --python, else the interpreter of `ci/peers ENV`, else python3
#
# adapter_command runs for each trial, and once while the suite plans. Its files belong in TMPDIR.
#
#   runs WORD...                 adds words to the command
#   trial_options OPTION...      adds options of `loaderlab run`, before the user's and the scenario's
#   wants FEATURE                whether the scenario, or --subject NAME:FEATURE, has switched it on
#   skip REASON                  the trial cannot run; say what to do
#   does_not_apply REASON        the combination makes no sense for this loader
#
#   LOAD_FORMAT                  the format that is wanted, or else the first that it provides
#   LOAD_DATA                    a folder of class folders, of tar files or of shards; or a .rec file
#   LOAD_BATCH, LOAD_SIZE        deliver float32 batches of BATCH x 3 x SIZE x SIZE (8, 32)
#   LOAD_WORKERS, LOAD_EPOCHS    (2, 1)
#   LOAD_STEP_TIME               with `pacing`: seconds to pause after each batch
#   LOAD_HOLD                    with `pacing`: how many of the latest batches to keep alive
#   LOAD_MAX_BATCHES             with `pacing`: write `stop` and leave after so many; 0 for all
#
# Features that are facts. The loader...
#
#   `folder`, `recordio`, `webdataset`, `parquet`, `arrow`, `arrow-file`, `tfrecord`, `jsonl`,
#   `jsonl-gz`             reads that format
#   `names-shards`         is told the names of its files, and does not list them
#   `fetched-data`         reads no local data, so `fetches` is always wanted
#   `lists`, `ranges`      lists a bucket; reads an object in several ranges
#   `probes`               sees whether an object exists by a GET whose body it ignores
#   `checksums`            could notice a flipped bit in what it fetches, whatever the format
#   `ledger`               writes `batch` lines. A trial in which it finishes with no ledger fails
#   `read-calls`           reads its data by system calls, not through a mapping
#   `worker-processes`     has worker processes, unless it is told otherwise
#   `threads-in-workers`   starts threads in those processes, as Python's queues do
#   `pacing`               obeys the last three variables above
#   `training-job`         runs epochs of its own, which the families epochs and memory inspect
#   `ranks`                runs on several ranks
#   `single-epochs`        means no sample to come twice in an epoch
#   `resumes`              goes on from a state that it has saved in the same run
#   `framed-files`         reads files in which a cut can be noticed, such as Parquet or JSONL
#   `unedited`             is a user's command: built-in scenarios accept ok wherever they do error
#
# Features that are settings. When one is wanted, the command must...
#
#   `fork-workers`, `spawn-workers`, `fork-server`
#                          start worker processes in that way, and in no other
#   `worker-threads`, `no-workers`
#                          decode in threads, or in the consumer
#   `persistent-workers`   keep workers from epoch to epoch
#   `worker-timeout`       give up on a worker after 2 to 5 s
#   `named-shm`, `memfd`   hand batches over in named objects in /dev/shm, or in a memfd
#   `pin-thread`           pin batches in a thread, real or simulated
#   `cuda-device`          copy batches to a device through the CUDA runtime
#   `takes-gpu`            use the GPU that the trial offers
#   `pinned-allocations`   pin through cudaHostAlloc
#   `cuda-first`           initialise CUDA before the workers start
#   `poisoned-child`       initialise CUDA, fork, and run the loader in the child
#   `fetches`              read LOAD_DATA from the trial's store, as $LOADERLAB_URL or s3://data
#   `skips-bad`            skip bad samples, and declare them
#   `random-crops`         crop at random, from a fixed seed
#   `custom-collate`       build batches in a function of the user's
#   `opencv-decoder`, `torchvision-decoder`
#                          decode with OpenCV, or with torchvision.io
#   `checkpoints`          shuffle from a fixed seed, go on from the file LOAD_CHECKPOINT if there is
#                          one, and end after LOAD_EPOCHS in all. After every LOAD_CHECKPOINT_EVERY
#                          batches, and their ledger lines, it saves beside that file and renames
#
# Features that are promises. Without one an honest error passes.
#
#   `needs-no-shm`         by default it works whatever the state of /dev/shm
#   `reserves-shm`         once started, it needs no more of /dev/shm
#   `replaces-workers`     a dead or stuck worker process costs no sample
#   `degrades`             where its first choice is refused or unsafe, it goes on with a second
#   `retries-reads`        interrupted and short reads, and a stale handle, do no harm
#   `checks-jpegs`         it notices a cut anywhere in a JPEG, even outside the crop
#   `explains-errors`      an error names its cause, and the file if there is one
#   `resumes-in-order`     a resumed run has the order of one that was not interrupted
#   `bounded`              a consumer that keeps batches uses up no descriptors and no /dev/shm
#
# shellcheck disable=SC2034 # the variables are read by adapters and by the rest of lib/

: "${LOADERLAB_SUITE_ADAPTER:?scenarios run through: loaderlab suite --scenarios FILE}"
# shellcheck source=scenarios/lib/names.bash
source "${BASH_SOURCE[0]%/*}/names.bash"
ADAPTER_DIR=${LOADERLAB_SUITE_ADAPTER%/*}
ROW_FORMATS=(parquet arrow arrow-file tfrecord jsonl jsonl-gz)
FORMATS=(folder recordio webdataset "${ROW_FORMATS[@]}")
WORKER_MODES=(fork-workers spawn-workers fork-server worker-threads no-workers)

# Features that are switched on: at first those of --subject NAME:FEATURE,...
declare -ga wanted=() subject_command=() subject_options=()
[[ $LOADERLAB_SUITE_SUBJECT != *:* ]] || IFS=, read -ra wanted <<<"${LOADERLAB_SUITE_SUBJECT#*:}"

has() {
  check_spelling "$1"
  among "$1" "$SUBJECT_FEATURES"
}

wants() {
  check_spelling "$1"
  among "$1" "${wanted[@]}"
}

# For adapter_describe.

provides() {
  check_new_features "$@"
  SUBJECT_FEATURES+=" $*"
}

# withhold FEATURE: takes back one that it has provided.
withhold() {
  check_spelling "$1"
  SUBJECT_FEATURES="$SUBJECT_FEATURES "
  SUBJECT_FEATURES=${SUBJECT_FEATURES// $1 / }
}

# could_provide FEATURE STEP: a scenario that requires it is skipped with the step to take.
could_provide() {
  check_new_features "$1"
  own_features "$1"
  printf -v "SUBJECT_STEP_${1//[^[:alnum:]]/_}" %s "$2"
}

version() {
  SUBJECT_VERSION=$*
}

missing() {
  SUBJECT_MISSING=$*
  exit 0
}

# needs_python ENVIRONMENT MODULE: sets SUBJECT_PYTHON, and the version to the module's.
needs_python() {
  local found
  SUBJECT_PYTHON=$("$LOADERLAB" --find-python "$1" ${LOADERLAB_SUITE_PYTHON:+"$LOADERLAB_SUITE_PYTHON"} 2>&1) ||
    missing "${SUBJECT_PYTHON#loaderlab: }"
  found=$("$SUBJECT_PYTHON" -c "import $2 as module
print(getattr(module, '__version__', 'unknown'))" 2>/dev/null) ||
    missing "$SUBJECT_PYTHON cannot import $2: run ci/peers $1, or name your interpreter with --python"
  version "${found##*$'\n'}"
}

# For adapter_command.

runs() {
  subject_command+=("$@")
}

# does_not_apply REASON: a skip that reports only count, since nothing could be done about it.
does_not_apply() {
  skip "does not apply: $*"
}

trial_options() {
  subject_options+=("$@")
}
