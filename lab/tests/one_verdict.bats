#!/usr/bin/env bats
# One trial has one verdict, whichever command asks for it.

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  loaderlab data make photos --count 8 --classes 2 --size 64x48 >/dev/null
  # The plan of `reproduce truncated-image`, as a scenario.
  # shellcheck disable=SC2016
  printf '%s\n' 'load "$LOADERLAB_SCENARIO_LIB"' \
    '@test "cut" { trial --damage cut-scan:count=2; accept ok skipped error killed; }' >cut.bats
  cat >subject <<'END'
#!/bin/sh
for file in photos/*/*.jpg; do
  digest=$(cksum <"$file")
  if [ "$(tail -c 2 "$file" | od -An -tx1)" != " ff d9" ]; then
    case $1 in
    stops) exit 1 ;;
    skips) printf 'skip\ts\t%s\tcut\n' "$file" >>"$LOADERLAB_LEDGER" && continue ;;
    loses) continue ;;
    esac
  fi
  [ "$1" != unseeded ] || digest=$(date +%N)
  printf 'sample\ts\t%s\t%s\n' "$file" "$digest" >>"$LOADERLAB_LEDGER"
done
END
  chmod +x subject
}

# agree 'VERDICT OUTCOME' STATUS COMMAND...
agree() {
  local ruling='"\(.verdict) \(.outcome)"'
  run "-$2" loaderlab run --json run.json --data photos --damage cut-scan:count=2 --check \
    --expect ok,skipped,error,killed -- "${@:3}"
  assert_json run.json "$ruling" "$1"
  local summary
  summary=$(jq -r .summary run.json)

  run "-$2" loaderlab suite --json suite.json --scenarios cut.bats --shm ample --data photos -- "${@:3}"
  assert_json suite.json ".records[0] | $ruling" "$1"
  assert_json suite.json .records[0].summary "$summary"

  run "-$2" loaderlab reproduce truncated-image --json reproduce.json --data photos -- "${@:3}"
  assert_json reproduce.json ".results[0].command | $ruling" "$1"
  assert_json reproduce.json .results[0].command.summary "$summary"
}

@test "finishing on damaged data proves nothing where the samples cannot be compared" {
  agree "inconclusive ok" 3 sh -c 'cat photos/*/* >/dev/null'
  agree "inconclusive ok" 3 ./subject unseeded
}

@test "an honest error and a declared skip pass" {
  agree "pass error" 0 ./subject stops
  agree "pass skipped" 0 ./subject skips
}

@test "wrong and lost samples fail" {
  agree "fail corrupt" 1 ./subject delivers
  agree "fail corrupt" 1 ./subject loses
}

@test "only the judge sets a record's outcome and verdict" {
  cd "$ROOT" || return
  run -0 grep -rlE --include='*.c' --exclude-dir=tests '[>](outcome|verdict) = ' aid cli faults lab reports
  # The last two read a baseline's line, and give a new record its empty values.
  assert_equal "$(sort <<<"$output" | xargs)" \
    "lab/judge/judge.c lab/judge/tries.c lab/judge/verdict.c reports/baseline.c reports/record_json.c"
}
