# JSONL by HTTP, through fsspec's files. It has no local data.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python stores fsspec
  needs_module stores s3fs
  provides jsonl jsonl-gz names-shards ledger pacing fetches fetched-data ranges
}

adapter_command() {
  runs_rows fsspec_loader.py http
}
