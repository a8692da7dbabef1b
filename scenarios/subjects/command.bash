# The user's own command: `loaderlab suite -- COMMAND...`. Its first runs (lab/suite/first_run.c)
# have left what they showed in the LOADERLAB_FOUND_ variables. Scenarios change it by --vary.
# shellcheck disable=SC2034,SC2154 # it shares its variables with scenario.bash

adapter_describe() {
  [[ -z ${LOADERLAB_FOUND_OBSTACLE:-} ]] || missing "$LOADERLAB_FOUND_OBSTACLE"
  provides training-job unedited "$LOADERLAB_FOUND_FEATURES" "${LOADERLAB_SUITE_FEATURES//,/ }"
  SUBJECT_EPOCH_BATCHES=$LOADERLAB_FOUND_EPOCH_BATCHES
  describe_loaders
  describe_data
  describe_gpu
  describe_checkpoints
}

describe_checkpoints() {
  SUBJECT_BATCHES=$LOADERLAB_FOUND_BATCHES SUBJECT_EPOCH_END=$LOADERLAB_FOUND_EPOCH_END
  SUBJECT_FIRST_SAVE=$LOADERLAB_FOUND_FIRST_SAVE SUBJECT_SECOND_SAVE=$LOADERLAB_FOUND_SECOND_SAVE
  if has is-cut; then
    could_provide checkpoints "it saved nothing in its first $SUBJECT_BATCHES batches: have it save more often"
  fi
}

describe_loaders() {
  local watch="wrap its loader in loaderlab.watch(), or write a ledger"
  if ((LOADERLAB_FOUND_BATCHES == 0)); then
    could_provide ledger "its batches cannot be seen: $watch"
    could_provide worker-processes "its batches cannot be seen: $watch"
    could_provide training-job "its batches cannot be seen: $watch"
    withhold training-job
  else
    could_provide ledger "it has fewer than 4 batches, which is too few to time a fault: give it more data"
  fi
  [[ -n $LOADERLAB_FOUND_FRAMEWORKS ]] ||
    could_provide pacing "its loop cannot be changed from outside: wrap its loader in loaderlab.watch(), or write an adapter"
  # What it starts while it imports its libraries is no part of a loader.
  [[ -z $LOADERLAB_FOUND_FRAMEWORKS ]] || SUBJECT_ONCE_BEGUN=:after=begin
  # Other frameworks fold their epochs into one stream, and a sampler may mean to repeat.
  if [[ $LOADERLAB_FOUND_FRAMEWORKS =~ ^(PyTorch|watch\(\))?\ ?$ ]] && ! has custom-sampler; then
    provides single-epochs
  fi
  ((LOADERLAB_FOUND_BATCH_BYTES == 0)) || SUBJECT_BATCH_BYTES=$LOADERLAB_FOUND_BATCH_BYTES
  SUBJECT_MEMORY=$LOADERLAB_FOUND_MEMORY SUBJECT_RANKS=$LOADERLAB_FOUND_RANKS
}

describe_data() {
  local feature
  if [[ -z ${LOADERLAB_FOUND_DATA:-} ]]; then
    for feature in data folder; do
      could_provide $feature "${LOADERLAB_FOUND_NO_DATA:-it read no files that look like data: name them with --data}"
    done
    return 0
  fi
  SUBJECT_DATA=$LOADERLAB_FOUND_DATA SUBJECT_FILES=$LOADERLAB_FOUND_FILES
  case ${LOADERLAB_FOUND_SUFFIX,,} in
  rec) provides recordio ;;
  tar) provides webdataset ;;
  jpg | jpeg) provides folder ;;
  # A reader can tell when one of these is cut short; the second kind, only within a record.
  png | webp | tif | tiff | parquet | feather | npy | npz | h5 | hdf5 | gz | zip | pt | pth) provides folder framed-files ;;
  json | jsonl | arrow | tfrecord | tfrecords) provides folder framed-files plain-files ;;
  *) provides folder plain-files ;;
  esac
  has worker-reads || provides main-reads
}

describe_gpu() {
  local feature
  if [[ -z ${LOADERLAB_FOUND_GPU:-} ]]; then
    withhold cuda-first
  elif [[ -n ${LOADERLAB_FOUND_GPU_FAILURE:-} ]]; then
    withhold cuda-first
    for feature in cuda-first cuda-device pinned-allocations; do
      could_provide "$feature" "advice: $LOADERLAB_FOUND_GPU_FAILURE"
    done
    if has fails-on-gpu; then provides takes-gpu; fi
  else
    provides pinned-allocations
    if has cuda-device; then provides takes-gpu; fi
  fi
  SUBJECT_UNCALLED=cudaHostRegister
  has allocates-on-device || SUBJECT_UNCALLED+=" cudaMalloc"
  has sets-device || SUBJECT_UNCALLED+=" cudaSetDevice"
}

vary() {
  trial_options --vary "$1"
}

vary_workers() {
  if wants fork-workers; then vary start=fork; fi
  if wants spawn-workers; then vary start=spawn; fi
  if wants fork-server; then vary start=forkserver; fi
  if wants named-shm; then vary sharing=file_system; fi
  if wants persistent-workers; then vary persistent=on; fi
  # It also bounds the wait for the first batch.
  if wants worker-timeout; then vary timeout=5s; fi
  if wants no-workers; then
    vary workers=0
  elif among workers "${changed_settings[@]}" && has worker-count; then
    vary "workers=$LOAD_WORKERS"
  elif among workers "${changed_settings[@]}" && wants pacing; then
    does_not_apply "the number of its workers cannot be changed from outside"
  fi
}

vary_loop() {
  [[ $LOAD_STEP_TIME == 0 ]] || vary "step=$LOAD_STEP_TIME"
  ((LOAD_HOLD == 0)) || vary "hold=$LOAD_HOLD"
  ((LOAD_MAX_BATCHES > 0)) || return 0
  if [[ $LOADERLAB_FOUND_FRAMEWORKS != "watch() " ]] && ! has leaves-epochs; then
    does_not_apply "its loop counts the batches of an endless loader"
  fi
  vary "leave=$LOAD_MAX_BATCHES"
}

vary_gpu() {
  if wants cuda-first; then vary cuda-first=on; fi
  if wants pin-thread; then vary pin=on; fi
  if wants cuda-first || wants cuda-device || wants takes-gpu || wants pinned-allocations; then
    trial_options ${LOADERLAB_FOUND_GPU:+"$LOADERLAB_FOUND_GPU"}
  elif wants pin-thread && [[ $LOADERLAB_FOUND_OPTIONS${LOADERLAB_FOUND_GPU:-} != *@(--simulate-cuda\ *|=real) ]]; then
    trial_options --simulate-pin
  fi
}

adapter_command() {
  local chosen
  read -ra chosen <<<"$LOADERLAB_FOUND_OPTIONS"
  trial_options "${chosen[@]}"
  vary_workers
  vary_loop
  vary_gpu
}
