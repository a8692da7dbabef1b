# tf.data over class folders. It decodes in threads.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python tensorflow-cpu tensorflow
  provides folder ledger pacing checkpoints read-calls worker-threads
}

adapter_command() {
  runs_workload tfdata_loader.py
  runs_checkpoints
}
