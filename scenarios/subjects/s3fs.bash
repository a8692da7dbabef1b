# JSONL from S3, listed and read through s3fs. It has no local data.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python stores s3fs
  provides jsonl jsonl-gz ledger pacing fetches fetched-data lists ranges
}

adapter_command() {
  runs_rows fsspec_loader.py s3
}
