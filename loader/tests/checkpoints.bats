# `loaderlab load --checkpoint`: one command that is killed and started again until its job is done.

load ../../base/tests/common.bash

setup_file() {
  export DATA=$BATS_FILE_TMPDIR/photos
  loaderlab data make "$DATA" --count 18 --classes 3 --size 48x32 >/dev/null
}

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  unset RANK WORLD_SIZE
  # Two epochs of five batches.
  JOB=(loaderlab load "$DATA" --batch 4 --size 16 --workers 2 --shuffle --epochs 2)
  "${JOB[@]}" --json whole.json
}

# killed_at FAULT: runs the job, saving after every second batch, until the fault kills it.
killed_at() {
  loaderlab run --backend bwrap -- true &>/dev/null || missing "needs the bwrap backend"
  trial --backend bwrap --writable "$PWD" --fault "$1" -- \
    "${JOB[@]}" --checkpoint job.json --save-every 2
  assert_outcome killed
}

# with_files_up_to BYTES OPTION...: the kernel kills the job as it writes past that many.
with_files_up_to() {
  prlimit --core=0 --fsize="$1" "${JOB[@]}" --transport anonymous --checkpoint job.json \
    --save-every 2 "${@:2}"
}

# finishes_in BATCHES OPTION...: the job goes on for that many, to the digest of one never killed.
finishes_in() {
  "${JOB[@]}" --checkpoint job.json --save-every 2 --json rest.json "${@:2}"
  assert_json rest.json '[.batches, .digest]' "$(jq -c "[$1, .digest]" whole.json)"
}

@test "a job that is killed after any batch goes on from its last checkpoint" {
  for batch in 1 2 3 5 6 7 10; do
    rm -f job.json
    killed_at "batch:signal=KILL:who=main:when=$batch"
    finishes_in $((10 - (batch - 1) / 2 * 2))
  done
}

@test "a job that is killed while it writes a checkpoint goes on from the one before" {
  "${JOB[@]}" --checkpoint job.json --max-batches 3
  for bytes in 0 1 100; do
    run -$((128 + $(kill -l XFSZ))) with_files_up_to $bytes
  done
  finishes_in 7
}

@test "batches are counted over all runs of the job, and a finished job has nothing left" {
  "${JOB[@]}" --checkpoint job.json --max-batches 3
  killed_at batch:signal=KILL:who=main:when=2
  assert_json job.json .batches 4
  finishes_in 6
  finishes_in 0
}

@test "--resume says where a job begins, until its checkpoint exists" {
  "${JOB[@]}" --save-state start.json --max-batches 3
  "${JOB[@]}" --resume start.json --checkpoint job.json --max-batches 3
  finishes_in 4 --resume start.json
}

@test "a checkpoint that cannot be honoured is refused, and kept" {
  "${JOB[@]}" --checkpoint job.json --max-batches 1 --world-size 2 --rank 0
  cp job.json before.json
  run "${JOB[@]}" --checkpoint job.json --world-size 2 --rank 1
  assert_usage_error "job.json is the checkpoint of rank 0, and this is rank 1"
  run "${JOB[@]}" --checkpoint job.json --seed 1
  assert_usage_error "seed=0, and this loader has 1"
  cmp job.json before.json
  : >job.json
  run "${JOB[@]}" --checkpoint job.json
  assert_usage_error "job.json is not a file that --save-state wrote"
}

@test "a checkpoint that cannot be written stops the job, and says so" {
  "${JOB[@]}" --checkpoint job.json --max-batches 3
  trap '' XFSZ
  run with_files_up_to 100 --json -
  assert_failure
  assert_output --partial "cannot write job.json: File too large"
  assert_equal "$(grep -c "cannot write.*large$" <<<"$output")" 1
  assert_output --partial '"batches": 1,'
  finishes_in 7
}

@test "options that save nowhere, or in two places, are refused" {
  run "${JOB[@]}" --save-every 2
  assert_usage_error "--save-every needs --checkpoint or --save-state"
  run "${JOB[@]}" --checkpoint job.json --save-state other.json
  assert_usage_error "leave out --save-state"
  run "${JOB[@]}" --checkpoint -
  assert_usage_error "needs a file"
}
