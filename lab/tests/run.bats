#!/usr/bin/env bats
# The command line of `run`: usage errors, expectations, records, replays and controls.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

refuses() {
  run loaderlab run "${@:2}"
  assert_usage_error "$1"
}

@test "a bad flag, spec, size or path gets one line and status 2" {
  mkdir data && echo x >data/x
  refuses "unknown option --frob" --frob -- true
  refuses "'reed' is not a point" --fault reed:short -- true
  refuses "--shm" --shm 64x -- true
  refuses "too small" --shm 0 -- true
  refuses "--cpus" --cpus many -- true
  refuses "50batches" --stop-after 50 -- true
  refuses "'fine' is not one of" --expect ok,fine -- true
  refuses "--expect-output" --expect-output '(' -- true
  refuses "--data nowhere" --data nowhere -- true
  refuses "--damage needs --data" --damage truncate=0 -- true
  refuses "melt" --data data --damage melt -- true
  refuses "*.png" --data data --damage 'truncate:path=*.png' -- true
  refuses "--writable nowhere" --writable nowhere -- true
  refuses "--mount" --mount data:relative -- true
  refuses "NAME=VALUE" --env X -- true
  refuses "--json" --json nowhere/x.json -- true
  refuses "no command" --check
  refuses "goes after --" true
  refuses "cannot run 'no-such-program'" -- no-such-program
  refuses "cannot run 'data/x'" --check -- data/x
}

@test "the status says whether it went as expected" {
  run -1 loaderlab run -- false
  run -0 loaderlab run --expect ok,error -- false
  run -1 loaderlab run --expect error -- true
  run -0 loaderlab run --expect-output 'h.llo' -- echo hello
  run -1 loaderlab run --expect-output goodbye -- echo hello
}

@test "--json - gives only the record, and --out keeps it by name" {
  loaderlab run --json - --name 'a/b' --label k=v --out out -- echo noise >record.json 2>/dev/null
  assert_json record.json '[.schema, .name, .labels.k, .output_tail]' '[1,"a/b","v","noise\n"]'
  assert_json out/records/*.json .name a/b
}

@test "the replay line repeats the trial, whatever its words hold" {
  trial --shm 2m --seed 5 --env 'A=$x y' --fault 'open:error=EIO:path=* x' --expect error -- \
    sh -c 'printf "%s|" "$A" "$@"; cat "a x"' sh "it's" $'new\nline' $'\xff'
  assert_success
  local first
  first=$(jq -c '[.output_tail, .replay, .limits]' "$RECORD")
  eval "$(jq -r .replay "$RECORD" | sed 's/^loaderlab run/& --json again.json/')"
  assert_json again.json '[.output_tail, .replay, .limits]' "$first"
}

@test "the subject's output stays text" {
  run -0 loaderlab run -- printf '\033[2Jé\377\n'
  assert_line '\x1b[2Jé\xff'
}

@test "a control has ample limits, and its checkpoints never reach the trial" {
  mkdir out
  trial --check --shm none --writable out -- sh -c '
    test ! -e out/checkpoint && test ! -e here && touch out/checkpoint here || exit 9
    test -d /dev/shm'
  assert_json "$RECORD" '[.outcome, .exit.status]' '["error",1]'
  assert_equal "$(ls out)" checkpoint
}

@test "the reference loader is ok on real photos in 1 MiB of /dev/shm" {
  needs_shared
  trial --shm 1m --check -- loaderlab load "$SHARED/corpus/photos" --workers 2
  assert_json "$RECORD" '[.outcome, .checked, .samples.delivered]' '["ok","digests",200]'
}

@test "different trials with one --out keep a record each" {
  run -1 loaderlab run --out "$BATS_TEST_TMPDIR/out" -- false
  run -0 loaderlab run --out "$BATS_TEST_TMPDIR/out" -- true
  assert_equal "$(jq -r .verdict "$BATS_TEST_TMPDIR"/out/records/*.json | sort | xargs)" "fail pass"
}

@test "--json /dev/stdout adds to a log" {
  echo earlier >"$BATS_TEST_TMPDIR/log"
  loaderlab run --json /dev/stdout -- true >>"$BATS_TEST_TMPDIR/log"
  assert_equal "$(head -n 1 "$BATS_TEST_TMPDIR/log")" earlier
}

@test "without a sandbox, a control that /dev/shm is too small for is a skip, and no other failure is" {
  loaderlab data make photos --count 64 --size 32x32
  trial --shm 1m -- sh -c '
    loaderlab run --backend none --check -- loaderlab load photos --transport posix --batch 64 --size 224
    echo "too small $?"
    loaderlab run --backend none --check -- false; echo "broken $?"'
  assert_line --partial "unsupported: its control needs a larger /dev/shm"
  assert_line "too small 77"
  assert_line "broken 3"
}
