#!/usr/bin/env bats
# `loaderlab gate --baseline` on real trials. reports/tests/test_baseline.py has the rules.
# shellcheck disable=SC2016 # the commands are for another shell

load ../../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

# trial END IDS...: a job with an epoch for each list of IDs, whose last ends in that ledger line.
trial() {
  run -0 loaderlab run --check --name job --out out -- sh -c '
    end=$0
    while [ $# -gt 0 ]; do
      printf "sample\ts\t%s\td\n" $1
      shift
      if [ $# -gt 0 ]; then printf "epoch\ts\n"; else printf "%s\ts\n" "$end"; fi
    done >>"$LOADERLAB_LEDGER"' "$@"
}

@test "a sample that every run loses is worse, also if another takes its place" {
  trial epoch 'a b c d'
  loaderlab gate --baseline baseline --update out
  trial epoch 'd c b a' 'a b c d'
  run -0 loaderlab gate --baseline baseline out
  local ids
  for ids in 'a b c' 'a b c c'; do
    trial epoch "$ids"
    run -1 loaderlab gate --baseline baseline out
    assert_line --partial 'an epoch has fewer samples, even with no fault: 4 -> 3 samples'
  done
  trial epoch 'a b c d' 'a b c'
  run -1 loaderlab gate --baseline baseline out
  assert_line --partial '4 -> 3 samples'
}

@test "an epoch that is cut short, or whose size has always varied, is no loss" {
  trial epoch 'a b c d'
  loaderlab gate --baseline baseline --update out
  trial stop 'a b c'
  run -0 loaderlab gate --baseline baseline out
  trial stop 'a b c d' 'a b'
  run -0 loaderlab gate --baseline baseline out
  trial epoch 'a b c d' 'a b c d e'
  run -0 loaderlab gate --baseline baseline out
  loaderlab gate --baseline baseline --update out
  trial epoch 'a b c' 'a b c d e'
  run -0 loaderlab gate --baseline baseline out
}

@test "the reference loader's epoch is held, and never the part of it before --stop-after" {
  loaderlab data make photos --count 32 --size 16x16
  local load=(loaderlab load photos --batch 2 --size 8)
  loaderlab run --check --json whole.json -- "${load[@]}"
  assert_json whole.json .samples.per_epoch 32
  loaderlab run --check --json cut.json --stop-after 2batches -- "${load[@]}"
  assert_json cut.json '.samples.per_epoch // 32' 32
}
