# For the adapters whose program reads its options with workload.py.

# runs_workload PROGRAM
runs_workload() {
  runs "$SUBJECT_PYTHON" "$ADAPTER_DIR/programs/$1" "$LOAD_DATA" --batch "$LOAD_BATCH" --size "$LOAD_SIZE" \
    --epochs "$LOAD_EPOCHS"
  if wants no-workers; then runs --workers 0; else runs --workers "$LOAD_WORKERS"; fi
  [[ $LOAD_STEP_TIME == 0 ]] || runs --step-time "$LOAD_STEP_TIME"
  ((LOAD_HOLD == 0)) || runs --hold "$LOAD_HOLD"
  ((LOAD_MAX_BATCHES == 0)) || runs --max-batches "$LOAD_MAX_BATCHES"
}

# The settings of PyTorch's DataLoader, as torch_loader.py names them.
runs_dataloader_settings() {
  if wants fork-workers; then runs --start-method fork; fi
  if wants spawn-workers; then runs --start-method spawn; fi
  if wants fork-server; then runs --start-method forkserver; fi
  if wants named-shm; then runs --sharing file_system; fi
  # It also bounds the wait for the first batch, which 2 s may not allow on a busy machine.
  if wants worker-timeout && ! wants no-workers; then runs --timeout 5; fi
  if wants pin-thread; then trial_options --simulate-pin; fi
}

# For the programs that read their options with resumable.py too.
runs_checkpoints() {
  if wants checkpoints; then runs --checkpoint "$LOAD_CHECKPOINT" --checkpoint-every "$LOAD_CHECKPOINT_EVERY"; fi
}

# needs_module ENVIRONMENT MODULE: one more, in the interpreter that needs_python has chosen.
needs_module() {
  has_module "$2" || missing "$SUBJECT_PYTHON has no $2: install it there, or run ci/peers $1"
}

has_module() {
  "$SUBJECT_PYTHON" -c "import importlib.util as u; raise SystemExit(not u.find_spec('$1'))"
}

# reads_packed FORMAT GLOB: the subject's data is the suite's photos in that format of pack.py.
# Faults and damage then aim at the files that match GLOB, and scenarios about JPEGs do not apply.
# shellcheck disable=SC2034 # scenario.bash reads the variables
reads_packed() {
  local draft=$TMPDIR/packed-$1 said
  provides folder flat-data framed-files
  SUBJECT_DATA=$LOADERLAB_SUITE_DATASETS/$1-$SUBJECT_VERSION SUBJECT_FILES=$2
  [[ ! -d $SUBJECT_DATA && -d $LOADERLAB_SUITE_DATASETS/folder ]] || return 0
  said=$("$SUBJECT_PYTHON" -B "$ADAPTER_DIR/programs/pack.py" "$1" "$LOADERLAB_SUITE_DATASETS/folder" "$draft" 2>&1) ||
    missing "it cannot write its data as $1: ${said##*$'\n'}"
  # shellcheck source=scenarios/lib/data.bash
  source "${LOADERLAB_SCENARIO_LIB%/*}/data.bash"
  publish "$draft" "$SUBJECT_DATA"
}

# runs_rows PROGRAM [http|s3]: for those that use rows.py, with the way in which it fetches.
runs_rows() {
  local shard
  runs_workload "$1"
  runs --format "$LOAD_FORMAT"
  if wants fetches; then runs --via "$2"; fi
  for shard in "$LOAD_DATA"/shard-*; do runs --shard "${shard##*/}"; done
}
