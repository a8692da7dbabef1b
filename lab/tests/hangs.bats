#!/usr/bin/env bats
# Hangs as real jobs have them: beside loggers and monitors, which must hide none and cause none.

load ../../base/tests/common

# quiet HOW [OPTION...]
quiet() {
  trial --quiet --stall 1s --env "PYTHONPATH=$BUILD/python" "${@:2}" -- \
    /usr/bin/python3 "$BATS_TEST_DIRNAME/quiet_job.py" "$1"
}

@test "a step that hangs beside a logger is a hang, and its stack shows where" {
  quiet step
  assert_line --regexp '^hang: .* after batch 2, though a logger, launcher or the like still ran'
  assert_json "$RECORD" '.stacks[0] | [.role, .rank, (.text | test("in deadlock"))]' '["main",0,true]'
}

@test "a job that never gets its first batch does not pass by --stop-after" {
  quiet never-starts --stop-after 500ms
  assert_outcome hang
}

@test "a forked worker has a stack of its own" {
  quiet worker
  assert_json "$RECORD" '.stacks | map(select(.text | test("in deadlock")) | .role)' '["worker"]'
  assert_line --regexp 'stack +rank 0, worker [0-9]'
}

@test "a long validation, and a slow thread that the loop waits for, are no hang" {
  quiet validates
  assert_success
  quiet saves
  assert_success
}

@test "any Python gives its stack, even one that is stopped or that a fault holds" {
  for action in stall signal=STOP; do
    trial --stall 500ms --fault "open:$action:path=*.bats" -- /usr/bin/python3 -c "
def load():
    open('$BATS_TEST_FILENAME').read()
load()"
    assert_json "$RECORD" '[.outcome, (.stacks[0].text | test("line 3 in load"))]' '["hang",true]'
  done
}

@test "a loop that only logs that it waits hangs, once it has waited far longer than its control" {
  # shellcheck disable=SC2016
  trial --quiet --check --shm ro --stall 300ms -- sh -c 'printf "sample\ts\ta\tb\n" >>"$LOADERLAB_LEDGER"
    until [ -w /dev/shm ]; do echo waiting; sleep 0.15; done'
  assert_outcome hang
}

@test "nor does such a loop pass by --stop-after" {
  # shellcheck disable=SC2016
  trial --quiet --stop-after 200ms --stall 1s --timeout 2s -- sh -c '
    printf "sample\ts\ta\tb\nepoch\ts\n" >>"$LOADERLAB_LEDGER"; while sleep 0.3; do echo waiting; done'
  assert_failure
}

# shellcheck disable=SC2016 # for the subject's shell
@test "time for which the whole trial was frozen makes no hang and no leak, and hides neither" {
  # Its timers stand still as well, and it needs a moment more once it is thawed.
  local freeze='kill -STOP $PPID; sleep 2.2; kill -CONT $PPID; sleep 0.1'
  local when_ended='while [ -e /proc/$$ ]; do :; done; sleep 0.1'
  local options=(--backend none --stall 2s --grace 2s)
  trial "${options[@]}" -- sh -c "$freeze"
  assert_outcome ok
  trial "${options[@]}" -- sh -c "($when_ended; $freeze) &"
  assert_outcome ok
  trial "${options[@]}" -- sh -c "$freeze; exec sleep 600"
  assert_outcome hang
  trial "${options[@]}" -- sh -c "($when_ended; $freeze; exec sleep 600) &"
  assert_outcome leak
}
