# JSONL from S3, listed and read through boto3, which checks each object's checksum. It has no local data.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python stores boto3
  provides jsonl ledger pacing fetches fetched-data lists checksums
}

adapter_command() {
  runs_rows boto3_loader.py s3
}
