# tf.data over class folders, which it decodes in threads, or over shards of rows.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python tensorflow-cpu tensorflow
  provides folder ledger pacing checkpoints read-calls worker-threads
  provides tfrecord jsonl jsonl-gz names-shards
}

adapter_command() {
  if [[ $LOAD_FORMAT == folder ]]; then
    runs_workload tfdata_loader.py
    runs_checkpoints
  elif wants checkpoints || wants worker-threads; then
    does_not_apply "its program for rows has no checkpoint and no threads"
  else
    runs_rows tfdata_rows_loader.py
  fi
}
