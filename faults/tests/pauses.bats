#!/usr/bin/env bats
# Schedule noise: a pause finds a planted race, and is itself neither a hang nor a leak.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  cp "$BATS_TEST_DIRNAME/impatient_loader.py" .
  LOADER=(python3 -S impatient_loader.py)
}

# with_worker SCRIPT: a shell that has a worker, delivers one batch, and runs SCRIPT. There
# `await_stop` waits until that worker is stopped.
with_worker() {
  printf '%s\n' 'await_stop() { until [[ $(</proc/$worker/stat) == *") T "* ]]; do :; done; }
    exec 4> >(read -r); worker=$!
    printf "begin\ts\t$$\nbatch\ts\n" >>"$LOADERLAB_LEDGER"' "$1"
}

@test "a pause brings on a planted race, and its sound twin passes" {
  trial --check -- "${LOADER[@]}"
  assert_outcome ok
  trial --check --fault batch:pause=1s:who=worker:when=1 -- "${LOADER[@]}"
  assert_outcome corrupt
  assert_json "$RECORD" '[.fidelity, .faults[0].count]' '["real",1]'
  trial --check --fault batch:pause=1s:who=worker:when=1 -- "${LOADER[@]}" sound
  assert_success
  assert_json "$RECORD" '[.outcome, .faults[0].count]' '["ok",1]'
}

@test "a sweep finds that race by itself, with a line that replays it" {
  run -1 loaderlab sweep --noise 16 --points batch --json racy.json -- "${LOADER[@]}"
  assert_json racy.json '[.findings[] | [.outcome, (.faults[] | test("^batch:pause="))]] | unique' \
    '[["corrupt",true]]'
  assert_json racy.json '.findings[0].replay | test("--fault .?batch:pause=")' true
  run -0 loaderlab sweep --noise 16 --points batch --json sound.json -- "${LOADER[@]}" sound
  assert_json sound.json '[.phases, .outcomes.ok > 8]' '[{"noise":{"planned":16,"trials":16}},true]'
}

@test "a pause that outlasts --stall is no hang, whomever it strikes" {
  local who
  for who in main worker all; do
    trial --check --stall 1s --fault "batch:pause=1500ms:who=$who:when=1" -- "${LOADER[@]}" sound
    assert_json "$RECORD" '[.outcome, .faults[0].fired]' '["ok",true]'
  done
}

@test "a pause ends with the command, and so is no leak" {
  trial --grace 20s --fault batch:pause=1h:who=worker -- bash -c "$(with_worker await_stop)"
  assert_json "$RECORD" '[.outcome, .faults[0].fired]' '["ok",true]'
}

@test "a pause ends at --stop-after, so that the subject can clean up" {
  trial --grace 20s --stop-after 2batches --fault batch:pause=1h:who=worker:when=1 -- bash -c "$(with_worker '
    await_stop; printf "batch\ts\n" >>"$LOADERLAB_LEDGER"; wait $worker')"
  assert_json "$RECORD" '[.verdict, .faults[0].fired]' '["pass",true]'
}

@test "the end of a pause does not undo a planned STOP" {
  trial --stall 1s --fault batch:pause=50ms:who=worker:when=1 \
    --fault batch:signal=STOP:who=worker:when=1 -- "${LOADER[@]}" sound
  assert_outcome hang
  trial --stall 1s --fault batch:pause=1h:who=worker:when=1 \
    --fault batch:signal=STOP:who=worker:when=2 -- bash -c "$(with_worker '
    await_stop; printf "batch\ts\n" >>"$LOADERLAB_LEDGER"; echo >&4; wait $worker')"
  assert_json "$RECORD" '[.outcome, .faults[].fired]' '["hang",true,true]'
}

@test "a pause needs a time, a batch and somebody to strike" {
  trial --fault batch:pause -- true
  assert_usage_error "pause=TIME"
  trial --fault read:pause=5ms -- true
  assert_usage_error "'pause' is not an action of read"
  trial --fault batch:pause=5ms:who=worker -- bash -c 'printf "batch\ts\n" >>"$LOADERLAB_LEDGER"'
  assert_outcome not-fired
}
