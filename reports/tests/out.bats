#!/usr/bin/env bats
# --out keeps other people's files, and commands that share it leave each other alone.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  {
    echo 'load "$LOADERLAB_SCENARIO_LIB"'
    printf '%s "%s" { accept ok; }\n' @test first @test second
    printf '%s "third" { trial --env WAIT=1; accept ok; }\n' @test
  } >mine.bats
  touch go
}

teardown() {
  [[ -z ${BACKGROUND:-} ]] || interrupt
}

# The third trial waits until it is interrupted, unless the file `go` is there.
SUITE=(suite --scenarios mine.bats --shm ample --stall 10m --out out)
SUBJECT=(-- sh -c '[ -z "$WAIT" ] || [ -e go ] || sleep 600')
FIRST=$BATS_TEST_DIRNAME/formats/1

suite() {
  loaderlab "${SUITE[@]}" "$@" "${SUBJECT[@]}"
}

start_suite() {
  rm go
  loaderlab "${SUITE[@]}" "$@" "${SUBJECT[@]}" >log 2>&1 3>&- &
  BACKGROUND=$!
  eventually compgen -G 'out/records/*first*.json'
}

interrupt() {
  kill -INT "$BACKGROUND"
  wait "$BACKGROUND" || true
  BACKGROUND=
}

# The names, inodes and times of change of all files but the datasets.
state() {
  find out -path out/data -prune -o ! -type d -printf '%p %i %C@\n' | sort
}

# assert_refused TEXT COMMAND...: it says so in one line, and no file has changed.
assert_refused() {
  local before
  before=$(state)
  run "${@:2}"
  assert_usage_error "$1"
  assert_equal "$(state)" "$before"
}

@test "a file, link, folder or pipe with a report's name stops a command before it starts" {
  loaderlab report "$FIRST" --out theirs || true
  local name
  for name in report.html junit.xml summary.md; do
    for make in 'cp mine.bats' touch "ln -s ../theirs/$name" 'ln -s nowhere' mkdir mkfifo; do
      rm -rf out
      mkdir out
      $make "out/$name"
      assert_refused "out/$name" loaderlab report "$FIRST" --out out
      assert_refused "out/$name" loaderlab gate --baseline new.txt --update "$FIRST" --out out
    done
    assert_refused "out/$name" suite
  done
  assert [ ! -e new.txt ]
}

@test "notes under the title of a report are not a report" {
  mkdir out
  printf '# loaderlab report\n\nWhat we learned.\n' >out/summary.md
  printf '# loaderlab gate\n\nHow we use it.\n' >out/gate.md
  assert_refused out/summary.md loaderlab report "$FIRST" --out out
  assert_refused out/gate.md loaderlab gate --old false --new true --out out
}

@test "a suite replaces its own reports, and leaves all other files where they are" {
  mkdir -p out/records out/data out/previous/records
  local file files=(gate.md notes.txt records/notes.json data/notes previous/records/notes.json)
  for file in "${files[@]}"; do echo '{"mine": 1}' >"out/$file"; done
  run -0 suite --filter first
  ln -s "$(cd out/records && echo *first*)" out/records/link.json
  run -0 suite --filter second
  assert grep -q second out/summary.md
  assert [ -L out/records/link.json ]
  for file in "${files[@]}"; do assert_equal "$(<"out/$file")" '{"mine": 1}'; done
}

@test "a suite neither writes nor moves a record onto somebody else's file" {
  run -0 suite
  local record
  record=$(cd out && echo records/*third*)
  mkdir -p out/previous/records
  echo mine >"out/previous/$record"
  run suite
  assert_usage_error "out/previous/$record"
  # Beside the note that it did not start, which this has left, it changes nothing.
  assert_refused "out/previous/$record" suite
  mv "out/previous/$record" "out/$record"
  assert_refused "out/$record" suite
}

@test "run, sweep and reproduce find a file in their way before any trial" {
  mkdir -p out/records
  echo '{"schema": 1, "name": "mine"}' | tee out/records/{mine,sweep-findings-7}.json
  ln -s "$FIRST/records/hangs.json" out/records/reproduce-fd-exhausted-c-broken.json
  assert_refused records/mine.json loaderlab run --name mine --out out -- echo it ran
  assert_refused sweep-findings-7.json loaderlab sweep --out out -- false
  assert_refused reproduce-fd-exhausted loaderlab reproduce fd-exhausted --out out
  run -0 loaderlab run --name other --out out -- true
  run -0 loaderlab run --name other --out out -- true
}

@test "a file that appears during the trial is kept too" {
  mkdir -p out/records
  run -2 loaderlab run --name late --writable out --out out -- sh -c 'echo mine >out/records/late.json'
  assert_output --partial out/records/late.json
  assert_equal "$(<out/records/late.json)" mine
}

@test "an export goes only into a new directory" {
  mkdir out
  echo mine >out/run.sh
  assert_refused "File exists" loaderlab reproduce shm-exhausted --export out
}

@test "while a suite runs, only its other shards and commands that add records may join it" {
  start_suite --shard 1/2
  assert_refused "still at work in out" suite --filter second
  assert_refused "still at work in out" suite --shard 1/2
  assert_refused "still at work in out" suite --shard 1/2 --resume
  assert_refused "still at work in out" loaderlab report "$FIRST" --out out
  assert_refused "still at work in out" loaderlab gate --baseline "$FIRST/baseline.txt" "$FIRST" --out out
  run -0 suite --shard 2/2
  run -0 loaderlab run --name beside --out out -- true
  run -3 loaderlab sweep --points open --only path=mine.bats --out out -- cat mine.bats
  interrupt
  touch go
  run -0 suite --shard 1/2 --resume
  run -0 loaderlab report out --out out
  assert_line --partial "4 passed, 0 failed;"
}

@test "a second sweep is refused until the first has ended, even by SIGKILL" {
  TMPDIR=$PWD loaderlab sweep --stall 10m --out out -- sleep 600 >log 2>&1 3>&- &
  BACKGROUND=$!
  eventually test -d out/records
  assert_refused "another sweep is still at work" loaderlab sweep --out out -- true
  kill -KILL "$BACKGROUND"
  wait "$BACKGROUND" || BACKGROUND=
  eventually loaderlab sweep --points open --only path=mine.bats --out out -- \
    sh -c "cat mine.bats && printf 'sample\ts\ta\tb\n' >>\$LOADERLAB_LEDGER"
}

@test "the action removes no page of the user's, and shows none that it did not write" {
  export LOADERLAB_BUILD=$BUILD GITHUB_STEP_SUMMARY=$PWD/step.md INPUT_OUT=out INPUT_MERGE=$FIRST
  mkdir out
  echo mine | tee out/{summary,gate}.md
  assert_refused out/summary.md "$ROOT/ci/action/run"
  rm out/summary.md
  INPUT_BASELINE=$FIRST/baseline.txt run -2 "$ROOT/ci/action/run"
  assert_equal "$(<out/gate.md)" mine
  refute grep -x mine step.md
  rm step.md
  INPUT_MERGE=absent run -2 "$ROOT/ci/action/run"
  assert [ ! -e step.md ]
}
