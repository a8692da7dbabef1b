# The reference loader, through `loaderlab load`.

adapter_describe() {
  local said
  said=$("$LOADERLAB" --version)
  version "${said##* }"
  provides folder recordio webdataset ledger pacing random-crops read-calls
  provides worker-processes fork-workers spawn-workers worker-threads no-workers worker-timeout
  provides named-shm memfd pin-thread cuda-device cuda-first poisoned-child skips-bad checkpoints
  provides needs-no-shm reserves-shm replaces-workers degrades retries-reads checks-jpegs \
    explains-errors bounded resumes-in-order
}

adapter_command() {
  runs "$LOADERLAB" load "$LOAD_DATA" --batch "$LOAD_BATCH" --size "$LOAD_SIZE" \
    --workers "$LOAD_WORKERS" --epochs "$LOAD_EPOCHS" --shuffle
  wants random-crops || runs --augment eval
  if wants fork-workers; then runs --mode fork; fi
  if wants spawn-workers; then runs --mode spawn; fi
  if wants worker-threads; then runs --mode thread; fi
  if wants no-workers; then runs --mode inline; fi
  if wants worker-timeout; then runs --worker-timeout 2s; fi
  if wants named-shm; then runs --transport posix; fi
  if wants skips-bad; then runs --on-bad skip; fi
  if wants checkpoints; then
    runs --checkpoint "$LOAD_CHECKPOINT" --save-every "$LOAD_CHECKPOINT_EVERY"
  fi
  if wants cuda-first; then runs --cuda-first init; fi
  if wants poisoned-child; then runs --cuda-first init-and-fork; fi
  if wants pin-thread || wants cuda-device; then runs --device cuda; fi
  if wants pin-thread || wants cuda-device || wants cuda-first; then trial_options --cuda auto; fi
  [[ $LOAD_STEP_TIME == 0 ]] || runs --step-time "$LOAD_STEP_TIME"
  ((LOAD_HOLD == 0)) || runs --hold "$LOAD_HOLD"
  ((LOAD_MAX_BATCHES == 0)) || runs --max-batches "$LOAD_MAX_BATCHES"
}
