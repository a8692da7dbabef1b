# --inspect on ledgers that are written by hand, and the options that go with a Python script.

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

# pass STREAM END FIRST LAST [FACTS]: adds a pass with a batch for each of those IDs.
pass() {
  local id
  [[ -z ${5:-} ]] || printf 'note\t%s\t{"kind": "epoch", %s}\n' "$1" "$5"
  for ((id = $3; id <= $4; id++)); do
    printf 'sample\t%s\t%s\td%s\nbatch\t%s\n' "$1" "$id" "$id" "$1"
  done
  printf '%s\t%s\n' "$2" "$1"
} >>ledger

# shellcheck disable=SC2016
inspected() {
  trial "$@" -- sh -c 'cat ledger >>"$LOADERLAB_LEDGER"'
  rm ledger
}

@test "ranks must have every sample between them, whatever one of them peeks at" {
  pass a@0 stop 1 1 && pass a@0 epoch 1 4 && pass a@1 epoch 5 8
  inspected --samples 8 --inspect coverage,ranks
  assert_success
  pass a@0 epoch 1 4 && pass a@1 epoch 4 7
  inspected --samples 8
  assert_outcome corrupt
  assert_output --partial "lacks 1 of the 8 samples that --samples names, over all ranks"
}

@test "ranks with a Subset each must cover their parts together" {
  facts='"length": 4, "whole": 8, "covers": "all"'
  pass a.0@0 epoch 1 4 "$facts" && pass a.0@1 epoch 5 8 "$facts"
  inspected --inspect coverage
  assert_output --partial "has 8 of 8 samples"
  pass a.0@0 epoch 1 4 "$facts" && pass a.0@1 epoch 3 6 "$facts"
  inspected --inspect coverage
  assert_outcome corrupt
}

@test "ranks that differ in their batches fail, unless they join or one leaves" {
  pass a@0 epoch 1 4 && pass a@1 epoch 5 9
  inspected --inspect ranks
  assert_outcome corrupt
  assert_output --partial "a@0 ends after 4, and a@1 has 5"
  pass a@0 epoch 1 4 && pass a@1 stop 5 9
  inspected --inspect ranks
  assert_success
  pass a@0 epoch 1 4 && pass a@1 epoch 5 9 && printf 'note\t-\t{"kind": "join"}\n' >>ledger
  inspected --inspect ranks
  assert_success
}

@test "a resumed loader may replay what came after its state was saved, and nothing before" {
  pass a.0@0 stop 1 5 '"resumes": -1' && pass a.1@0 epoch 4 8 '"resumes": 3'
  inspected --inspect resume,coverage --samples 8
  assert_success
  pass a.0@0 stop 1 5 '"resumes": -1' && pass a.1@0 stop 3 8 '"resumes": 3'
  inspected --inspect resume
  assert_outcome corrupt
  pass a.0@0 stop 1 3 '"resumes": -1' && pass a.1@0 epoch 6 8 '"resumes": 3'
  inspected --samples 8
  assert_output --partial "lacks 2 of the 8"
}

# endless STREAM ID...: adds an epoch that is left after those samples, in batches of four.
endless() {
  printf '%s\n' "${@:2}" | awk -v stream="$1" -v OFS='\t' -v id="${ID:-}" '
    { print "sample", stream, id ? id : $1, "d" $1 }
    NR % 4 == 0 { print "batch", stream }
    END { print "stop", stream }'
} >>ledger

@test "--unique allows the passes of an endless stream, and no repeat within one" {
  for ID in '' -; do
    endless s {1..30} {30..1} {1..9}
    inspected --unique
    assert_success
    assert_output --partial "came twice in one pass"
    # Each pass drops what does not fill a batch.
    endless s {1..28} {30..3} {2..29}
    inspected --unique
    assert_success
    endless a@0 {1..16} {32..17} && endless a@1 {17..32} {1..16}
    inspected --unique
    assert_success
    endless a@0 {1..32} {32..1} && endless a@1 {1..32} {32..1}
    inspected --unique
    assert_outcome corrupt
  done
  ID='' endless s {1..5} 3 {6..30} {1..30}
  inspected --unique
  assert_line "corrupt: 1 sample was delivered more than once: 3 in stream s"
}

@test "--samples settles whether a repeat is of the next pass" {
  # settles VERDICT N ID...
  settles() {
    endless s "${@:3}"
    inspected --unique
    assert_failure 3
    assert_output --partial "say with --samples"
    endless s "${@:3}"
    inspected --unique --samples "$2"
    assert_json "$RECORD" .verdict "$1"
  }
  for ID in '' -; do
    settles pass 32 {1..32} {1..20}
    settles fail 64 {1..32} {1..20}
    settles fail 32 {1..32} {1..28} 9 {29..32}
  done
}

@test "ranks may each validate on all of the data" {
  for rank in 0 1; do
    pass "train@$rank" epoch $((4 * rank)) $((4 * rank + 3)) '"number": 0'
    printf 'note\ttrain@%s\t{"kind": "trains", "number": 0}\n' $rank >>ledger
    pass "val@$rank" epoch 1 4 '"number": 1'
  done
  sed 's/^note\ttrain\(.*"trains"\)/note\tval\1/' ledger >swapped
  inspected --unique
  assert_success
  mv swapped ledger
  inspected --unique
  assert_outcome corrupt
}

@test "an inspection that had too little to go by is no pass, and says what would do" {
  pass a@0 epoch 1 20 '"shuffles": true'
  inspected --inspect shuffle
  assert_failure 77
  assert_output --partial "it takes two epochs"
  pass a@0 stop 1 20
  inspected --samples 30
  assert_failure 77
  assert_output --partial "no epoch came to its end"
  trial --inspect growth -- true
  assert_outcome inconclusive
}

@test "a mistyped variation, and options that rule each other out, are refused" {
  run loaderlab run --vary colour=red -- true
  assert_usage_error "write NAME=VALUE, with one of"
  run loaderlab run --vary start=vfork -- true
  assert_usage_error "--vary start"
  run loaderlab run --inspect draws --check -- true
  assert_usage_error "needs the script's own seeds"
  run loaderlab run --simulate-cuda --cuda stand-in -- true
  assert_usage_error "cannot go with --cuda"
}
