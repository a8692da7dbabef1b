#!/usr/bin/env bats
# A sweep in shards, their merge, and the shard that a scheduler names.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  unset SLURM_ARRAY_TASK_ID JOB_COMPLETION_INDEX CI_NODE_INDEX CIRCLE_NODE_INDEX BUILDKITE_PARALLEL_JOB
  mkdir data
  local name
  for name in a b c; do echo "$name" >"data/$name.txt"; done
}

# sweep OPTION...: of a loader that does $ON_FAILURE (exit 1) when it cannot read a file.
sweep() {
  loaderlab sweep --points open --only 'path=*.txt' "$@" -- bash -c 'for f in data/*.txt; do
    read -r line <"$f" || '"${ON_FAILURE:-exit 1}"'
    printf "sample\ts\t%s\t%s\n" "$f" "$line" >>"$LOADERLAB_LEDGER"
  done'
}

@test "merged shards give what the whole sweep gives" {
  local ON_FAILURE='continue' summary='del(.seconds, .shards, .findings[].replay)'
  run -1 sweep --json whole.json
  run -1 sweep --shard 1/2 --out parts/1 --json first.json
  assert_line --partial "Shard 1/2 of a sweep"
  assert_json first.json '[.shard, .shards, .planned, .trials]' '[1,2,2,2]'
  run -1 sweep --shard 2/2 --out parts/2 --jobs 1
  run -1 loaderlab report parts parts/1 --json merged.json --out pages
  assert_json merged.json "$summary" "$(jq -c "$summary" whole.json)"
  grep -qF sweep-findings-1 pages/junit.xml
}

@test "a sound loader passes the merge, though a shard had nothing to do" {
  local shard
  for shard in 1 2 3 4; do run -0 sweep --shard $shard/4; done
  run -0 loaderlab report loaderlab-results --out loaderlab-results
  assert_line --partial "Ran 6 of 6 trials"
}

@test "a missing, unfinished, doubled or damaged shard is an error" {
  sweep --shard 1/2 --run-id 7 --out out
  run loaderlab report out
  assert_usage_error "shard 2/2 of the sweep is missing"
  run -3 loaderlab report out --partial
  assert_line --partial "stopped: shard 2/2 of the sweep is missing"
  sweep --shard 2/2 --run-id 7 --out out
  run -0 loaderlab report out
  cp -r out copy
  run loaderlab report out copy
  assert_usage_error "is there twice"
  jq 'del(.result.groups)' out/sweep-2-of-2.json >copy/sweep-2-of-2.json
  run loaderlab report copy
  assert_usage_error "sweep-2-of-2.json is damaged"
  mv data gone
  run -3 sweep --shard 2/2 --run-id 7 --out out
  run loaderlab report out
  assert_usage_error "shard 2/2 of the sweep is unfinished"
}

@test "shards of different runs or sweeps do not merge" {
  sweep --shard 1/2 --out out && sweep --shard 2/2 --out out && sweep --shard 1/2 --out out
  run loaderlab report out
  assert_usage_error "one is out of date"
  sweep --shard 2/2 --out out --seed 5
  run loaderlab report out
  assert_usage_error "shards of different sweeps"
}

@test "after a mistyped option, the last run's shards do not pass for this one's" {
  sweep --shard 1/1 --out out
  run -2 sweep --nonsense --shard 1/1 --out out
  run loaderlab report out
  assert_usage_error "failed to start"
  sweep --shard 1/1 --out out
  run -0 loaderlab report out
}

@test "a shard's file holds no secret" {
  ON_FAILURE='continue' run -1 sweep --shard 1/1 --out out --env API_TOKEN=0f3a9c71d2e84b65 \
    --run-id https://ci:0f3a9c71d2e84b65@ci.example/7
  assert_json out/sweep-1-of-1.json '.result.groups[0].record.replay | test("API_TOKEN")' true
  run -1 grep 0f3a9c71d2e84b65 out/sweep-1-of-1.json
}

@test "a shard replaces no file of the user's" {
  mkdir out && echo '{"mine": 1}' >out/sweep-1-of-2.json
  run sweep --shard 1/2 --out out
  assert_usage_error "not a shard that loaderlab wrote"
  assert_json out/sweep-1-of-2.json .mine 1
}

@test "the merge says what counts that differ have left out, and doubts those that differ much" {
  sweep --shard 2/2 --out out --run-id 1
  echo d >data/d.txt && echo e >data/e.txt
  sweep --shard 1/2 --out out --run-id 1
  run -0 loaderlab report out
  assert_line --partial "Ran 8 of 10 trials"
  assert_line --partial "Not tried: 2 plans for last calls"
  tee data/{f,g,h}.txt <<<x
  sweep --shard 1/2 --out out --run-id 1
  run -3 loaderlab report out
  assert_line --partial "made 3 calls and another's 8"
}

@test "a sweep's shards and other records in one directory are both judged" {
  loaderlab run --out out --name fine -- true
  ON_FAILURE='continue' run -1 sweep --shard 1/1 --out out
  run -1 loaderlab report out --json both.json
  assert_json both.json '[(.records | length), .sweep.trials]' '[2,6]'
  sweep --shard 1/1 --out out
  run -0 loaderlab report out
  run -1 loaderlab run --out out --name broken -- false
  run -1 loaderlab report out
}

# takes "I/N RUN" SHARD VARIABLE=VALUE...
takes() {
  rm -rf out
  run -3 env "${@:3}" loaderlab sweep --shard "$2" --out out -- false
  assert_json out/*.json '"\(.shard)/\(.shards) \(.run)"' "$1"
}

# refuses TEXT SHARD VARIABLE=VALUE...
refuses() {
  run env "${@:3}" loaderlab sweep --shard "$2" -- true
  assert_usage_error "$1"
}

# array ID MIN MAX STEP COUNT
array() {
  ARRAY=(SLURM_ARRAY_{JOB_ID=77,TASK_ID="$1",TASK_MIN="$2",TASK_MAX="$3",TASK_STEP="$4",TASK_COUNT="$5"})
}

@test "--shard auto counts as each scheduler does" {
  array 0 0 3 1 4 && takes "1/4 77" auto "${ARRAY[@]}"
  array 4 1 4 1 4 && takes "4/4 77" auto/4 "${ARRAY[@]}"
  array 30 10 40 10 4 && takes "3/4 77" auto "${ARRAY[@]}"
  takes "1/3 1" auto/3 JOB_COMPLETION_INDEX=0
  takes "3/3 p" auto CI_NODE_INDEX=3 CI_NODE_TOTAL=3 CI_PIPELINE_ID=p
  takes "3/3 w" auto CIRCLE_NODE_INDEX=2 CIRCLE_NODE_TOTAL=3 CIRCLE_WORKFLOW_ID=w
  takes "1/2 b" auto BUILDKITE_PARALLEL_JOB=0 BUILDKITE_PARALLEL_JOB_COUNT=2 BUILDKITE_BUILD_ID=b
}

@test "--shard auto guesses nothing" {
  refuses "no scheduler has set any of" auto CI_NODE_TOTAL=1
  refuses "give auto/N" auto JOB_COMPLETION_INDEX=0
  refuses "JOB_COMPLETION_INDEX" auto/3 JOB_COMPLETION_INDEX=3
  refuses "CI_NODE_INDEX" auto CI_NODE_INDEX=0 CI_NODE_TOTAL=2
  refuses "CI_NODE_TOTAL is 2, not 3" auto/3 CI_NODE_INDEX=1 CI_NODE_TOTAL=2
  refuses "CIRCLE_NODE_TOTAL is not set" auto CIRCLE_NODE_INDEX=0
  refuses "both JOB_COMPLETION_INDEX and CI_NODE_INDEX" auto/2 JOB_COMPLETION_INDEX=0 CI_NODE_INDEX=1
  array 4 1 8 1 4 && refuses "not evenly spaced" auto "${ARRAY[@]}"
  refuses "is not I/N" auto/0
  refuses "is not I/N" ''
}

@test "a scheduler's variables alone leave a sweep and a suite whole" {
  export CI_NODE_INDEX=1 CI_NODE_TOTAL=2
  run -0 sweep
  assert_line --partial "Ran 6 of 6 trials"
  run -0 loaderlab suite --list --filter '^workers/'
  refute_output "$(loaderlab suite --list --filter '^workers/' --shard 1/2)"
  run -0 loaderlab suite --list --filter '^workers/' --shard auto
  assert_output "$(loaderlab suite --list --filter '^workers/' --shard 1/2)"
}
