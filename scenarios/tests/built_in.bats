#!/usr/bin/env bats
# The built-in scenarios, and the scripts of ci/ that run them.

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

@test "ci/matrix: the reference loader passes all that it runs, and the records fit the schema" {
  run -0 "$ROOT/ci/matrix" --shm 1m --out out
  assert_line --regexp '^reproducers +c broken +c fixed'
  assert_equal "${lines[-1]}" "Report: out/report.html, with summary.md and junit.xml beside it"

  loaderlab report out --json all.json
  assert_json all.json '[.records[] | select(.suite and .verdict == "pass")] | length >= 50' true
  assert_json all.json '[.records[] | select(.labels.reproducer and .verdict != "skip")] | length' 10
  assert_json all.json '[.records[] | select(.verdict == "skip" and .skip_kind != "inapplicable") | .summary |
    select(test("docker"; "i") | not)]' '[]'
  assert_json all.json '[.records[].summary | select(test("provide the feature"))]' '[]'
  "${LOADERLAB_PYTHON:-/usr/bin/python3}" - "$ROOT/docs/record.schema.json" <<'END'
import json, sys, jsonschema
validator = jsonschema.Draft202012Validator(json.load(open(sys.argv[1])))
for record in json.load(open("all.json"))["records"]:
    validator.validate(record)
END
  # For the gate of .ci/run, which then need not run the suite again.
  [[ -z ${LOADERLAB_KEEP_RECORDS:-} ]] || cp -r out/records "$LOADERLAB_KEEP_RECORDS"
}

@test "a loader with a classic mistake fails the scenarios about it" {
  loaderlab data make photos --count 64 --size 64x48
  run -1 loaderlab suite --shm 1m --data photos --filter 'healthy/nothing|truncated/cut in the scan$' \
    --json all.json -- "$BUILD/libexec/loaderlab/reproducers/truncated-image/broken" photos
  assert_json all.json '[.records[] | "\(.verdict) \(.outcome)"] | join(", ")' "pass ok, fail corrupt"
}

@test "every feature that a scenario or the reference names is described" {
  local feature
  for feature in $(sed -nE 's/^ +(requires|prefers|provides) ([a-z -]+).*/\2/p; s/^ +promise ([a-z-]+).*/\1/p' \
    "$ROOT"/scenarios/*.bats "$ROOT/scenarios/subjects/reference.bash" | tr ' ' '\n' | sort -u); do
    grep -qF "\`$feature\`" "$ROOT"/scenarios/lib/{subject,scenario}.bash || fail "$feature is not documented"
  done
  assert [ -n "$feature" ]
}

@test "every feature that the built-in scenarios and adapters ask about is known" {
  # shellcheck source=scenarios/lib/names.bash
  source "$ROOT/scenarios/lib/names.bash"
  local asked
  mapfile -t asked < <(grep -hvE '^ *(#|@test)' "$ROOT"/scenarios/{*.bats,lib/scenario.bash,subjects/*.bash} |
    sed 's/"[^"]*"/""/g' |
    grep -oP '\b(has|wants|excludes|is_known_for|promise) \K[a-z][a-z0-9-]*|\b(requires|prefers|provides) \K[a-z0-9 -]*' | xargs -n 1)
  assert [ ${#asked[@]} -gt 100 ]
  run -0 check_features "${asked[@]}"
}

@test "bwrap and Docker give the same verdicts at four sizes" {
  needs_docker
  run -0 "$ROOT/ci/backends" --filter \
    '^shm/(full-size batches are kept|it is read-only|it is absent$)|^workers/one is killed in|^truncated/cut in the scan$|^storage/reads come'
  assert_equal "${lines[-1]}" "bwrap and docker agree on 18 trials"
}

# fickle CONDITION: a scenario that passes only if the condition holds.
fickle() {
  # shellcheck disable=SC2016
  printf 'load "$LOADERLAB_SCENARIO_LIB"\n%s "fickle" { accept ok; %s; }\n' @test "$1" >fickle.bats
  export TMPDIR=$PWD
}

@test "ci/backends fails when they disagree" {
  needs_docker
  # shellcheck disable=SC2016
  fickle 'grep -q "backend.: .bwrap" "$RECORD"'
  run -1 "$ROOT/ci/backends" --scenarios fickle.bats --subject "$BATS_TEST_DIRNAME/fixtures/toy.bash"
  assert_line "fickle/fickle [toy 64m]: pass under bwrap, fail under docker"
}

@test "ci/repeat passes steady verdicts and fails one that changes" {
  run -0 "$ROOT/ci/repeat" 2 --busy --shm 1m --filter 'one is killed in mid-epoch'
  assert_equal "${lines[-1]}" "2 runs gave the same 1 verdicts"
  fickle 'mkdir once'
  run -1 "$ROOT/ci/repeat" 2 --shm 1m --scenarios fickle.bats
  assert_output --partial "2 of 2 runs differ"
}

@test "the scripts pass on a complaint about usage" {
  for script in matrix "repeat 2" backends; do
    # shellcheck disable=SC2086
    run -2 "$ROOT"/ci/$script --subject nobody
    assert_regex "${lines[-1]}" "^loaderlab: 'nobody' is not a subject"
  done
}
