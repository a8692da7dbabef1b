#!/usr/bin/env bats
# What a user's scenario or adapter may do around its trial, and how trials share the machine.

load ../../base/tests/common
load suite

@test "a scenario's column follows from the trial that it asks for, not from its text" {
  scenarios <<'END'
small() { trial --shm 1m; }
scenario "by a helper" { small; accept ok; }
scenario "in a comment" {
  accept ok # but not --shm 1m
}
scenario "after a skip" { requires ranks; small; accept ok; }
END
  local names="mine/by a helper [toy own], mine/after a skip [toy own]"
  names="mine/in a comment [toy 8m], mine/in a comment [toy 9m], $names"
  run -0 suite --shm 8m,9m
  assert_line --regexp 'by a helper .* pass \(ok\).* at 1m'
  assert_json all.json '[.records[] | [.suite.trial, .name]] | sort | map(.[1]) | join(", ")' "$names"
  assert_json all.json '[.records[].limits.shm // empty] | sort | join(" ")' "1m 8m 9m"
  run -0 suite --shm 8m,9m --list
  assert_json all.json 'join(", ")' "$names"
}

@test "a fault that changes files gets the data at any point, and one on shared memory needs none" {
  scenarios <<'END'
scenario "at stat" { trial --fault 'stat:unlink:path=*.jpg:when=20'; accept ok error; }
scenario "at seek" { trial --fault 'seek:truncate:path=*.none'; accept not-fired; }
scenario "on shm" { trial --fault shm_open:unlink; accept not-fired; }
END
  run -0 loaderlab suite --scenarios mine.bats --shm 8m --json all.json
  assert_json all.json '[.records[] | [.faults[0].fired, (.replay | contains("--data"))]]' \
    '[[true,true],[false,true],[false,false]]'
  run -0 suite --shm 8m
  assert_results "skip unsupported, skip unsupported, pass not-fired"
  assert_output --partial "the files of toy are unknown: give --data"
}

@test "what a scenario or adapter prepares is there while its trial runs" {
  mkdir elsewhere
  cat >toy.bash <<'END'
adapter_describe() { :; }
adapter_command() {
  echo "$LOAD_BATCH" >"$TMPDIR/config"
  export CONFIG=$TMPDIR/config
  runs sh -c 'echo "$(cat "$CONFIG") $(cat "$0") $GREETING ${PWD##*/}"; test -x "$LOADERLAB"' "$BATS_TEST_TMPDIR/note"
}
END
  scenarios <<'END'
setup() { echo noted >"$BATS_TEST_TMPDIR/note"; export GREETING=hello; }
teardown() { rm "$BATS_TEST_TMPDIR/note"; }
scenario "one" { workload batch=1; accept ok --says '^1 noted hello'; }
scenario "two" { workload batch=2; cd elsewhere; accept ok --says '^2 noted hello elsewhere'; }
scenario "three" { accept ok; grep -q '"name": "mine/three' "$RECORD"; }
END
  run -0 suite --shm 8m --jobs 3
  assert_results "pass ok, pass ok, pass ok"
  assert_equal "$(find . -name 'mine*.json' -printf '%h\n' | uniq -c | xargs)" "3 ./out/records"
  # Nothing of bats's own goes into the trial.
  assert_json all.json '[.records[0].replay | scan("--env [A-Z_]+")] | sort | join(" ")' \
    "--env CONFIG --env GREETING"
}

@test "trials that shared the machine show no speed, and a timed one never shares it" {
  scenarios <<'END'
scenario "a" { accept ok; }
scenario "b" { accept ok; }
scenario "timed" { timed; accept ok; }
END
  run -0 suite --shm 8m --jobs 3
  assert_json all.json '.records[2].competed // false' false
  assert_line --regexp '^  timed +pass \(ok\) [0-9.k]+/s'
  run -0 suite --shm 8m --jobs 1
  assert_json all.json '[.records[].competed // false] | unique' '[false]'
}

@test "a trial that only waits leaves its CPU to another" {
  # The second hangs until the third has left its record, which on one CPU needs that rule.
  # shellcheck disable=SC2016
  echo 'adapter_describe() { :; }; adapter_command() { runs sh -c "$script"; }' >toy.bash
  scenarios <<'END'
scenario "shows how much memory trials take" { script=true; accept ok; }
scenario "waits" { script='sleep 600'; without_control; trial --stall 10m; accept ok; }
scenario "passes it" { script=true; accept ok; }
END
  taskset -c "$(taskset -cp $$ | grep -oP ': \K\d+')" \
    loaderlab suite --scenarios mine.bats --subject ./toy.bash --out out --shm 8m --cuda stand-in 3>&- &
  local pid=$! waited=0
  eventually compgen -G 'out/records/*passes*' || waited=$?
  kill -INT $pid
  wait $pid || true
  assert_equal "$waited" 0
  assert_json out/records/*passes* .competed true
}

@test "trials that write to one directory take turns" {
  mkdir box
  # shellcheck disable=SC2016
  echo 'adapter_describe() { :; }
    adapter_command() { runs sh -c "mkdir box/turn && sleep 0.2 && rmdir box/turn"; }' >toy.bash
  scenarios <<'END'
for_each() { trial --writable box; accept ok; }
scenario "a" { for_each; }
scenario "b" { for_each; }
scenario "c" { for_each; }
END
  run -0 suite --shm 8m --jobs 3
  assert_json all.json '[.records[].competed // false] | unique' '[false]'
}

@test "a scenario has a directory of its own even where bats, as in 1.2, gives none" {
  # shellcheck disable=SC2016
  printf '%s\n' 'unset BATS_TEST_TMPDIR' 'load "$LOADERLAB_SCENARIO_LIB"' \
    '@test "any" { accept ok; [[ -d $BATS_TEST_TMPDIR && $BATS_TEST_TMPDIR == "$TMPDIR"/* ]]; }' >mine.bats
  run -0 suite --shm 8m
  assert_equal "$(ls tmp)" ""
}

@test "the suite's --writable skips a scenario that spoils data, and a scenario's own breaks it" {
  mkdir box
  scenarios <<'END'
scenario "sound" { accept ok; }
scenario "spoils" { trial --fault read:error=EIO; accept ok error; }
END
  run -0 suite --shm 8m --writable box
  assert_results "pass ok, skip unsupported"
  assert_output --partial "--writable box cannot go with the action error"

  scenarios <<<'scenario "spoils" { trial --writable box --fault read:error=EIO; accept ok error; }'
  run -3 suite --shm 8m
  assert_output --partial "the scenario is broken: --writable box"
}

@test "a trial starts as the scenario's shell would start it" {
  # shellcheck disable=SC2016
  echo 'adapter_describe() { :; }
    adapter_command() { runs bash -c "echo \${OUTER-gone} \$(ulimit -n) \$(umask) \$(own)"; }' >toy.bash
  scenarios <<'END'
own() { echo function; }
scenario "a" {
  unset OUTER; ulimit -n 64; umask 027; export -f own; cd tmp
  accept ok --says 'gone 64 0027 function'
}
END
  OUTER=here run -0 suite --shm 8m
  assert_json all.json '.records[0].replay | test("^env --chdir .*/tmp.? -u OUTER loaderlab run")' true
}

@test "a trial that runs out of time at work beside others is judged by a run alone" {
  # shellcheck disable=SC2016
  echo 'adapter_describe() { :; }
    adapter_command() { runs sh -c "$script"; }' >toy.bash
  scenarios <<'END'
scenario "at work" { script='while :; do :; done'; without_control; trial --timeout 1s; accept ok; }
scenario "waiting" { script='sleep 600'; without_control; trial --timeout 1s; accept ok; }
END
  run -3 suite --shm 8m --jobs 2
  assert_json all.json '.records[0].competed' null
}

@test "a mistyped word breaks its scenario, with a suggestion" {
  scenarios <<'END'
scenario "a" { requires ranks ledgr; accept ok; }
scenario "b" { requires sturdi; accept ok; }
scenario "c" { prefers skip-bad; accept ok; }
scenario "d" { promise replace-workers ok; accept ok error; }
scenario "e" { promise bounded okk; accept ok; }
scenario "f" { promise sturdy ok; accept eror; }
scenario "g" { excludes rank "it has ranks"; accept ok; }
scenario "h" { if has ledgers; then trial --unique; fi; accept ok; }
END
  run -3 suite --shm 8m
  assert_json all.json '[.records[].summary | capture("broken: .*did you mean (?<it>.*)[?]").it] | join(" ")' \
    "ledger sturdy skips-bad replaces-workers ok error ranks ledger"
}

@test "a feature of one's own is known from any subject of the suite, or by its declaration" {
  echo 'adapter_describe() { own_features jsonl-xz; provides wings jsonl-xz; }
    adapter_command() { if wants fins; then runs false; else runs true; fi; }' >bird.bash
  scenarios <<'END'
own_features fins
scenario "a" { requires wings jsonl-xz; accept ok; }
scenario "b" { requires fins; accept ok; }
END
  run -0 suite --shm 8m --subject ./bird.bash
  assert_results "pass ok, skip unsupported, skip unsupported, skip unsupported"
}

@test "a mistyped feature in an adapter is refused" {
  scenarios <<<'scenario "any" { accept ok; }'
  echo 'adapter_describe() { provides ledger replace-workers; }; adapter_command() { runs true; }' >toy.bash
  run suite --shm 8m
  assert_usage_error "'replace-workers' is not a feature; did you mean replaces-workers?"
  echo 'adapter_describe() { :; }; adapter_command() { wants spawn-worker || runs true; }' >toy.bash
  run -3 suite --shm 8m
  assert_output --partial "did you mean spawn-workers?"
}

@test "scenarios know the outcomes that records have" {
  # shellcheck source=scenarios/lib/names.bash
  source "$ROOT/scenarios/lib/names.bash"
  assert_equal "${OUTCOMES[*]}" "$(grep -oP '^ +ROW\(\w+, "\K[^"]+' "$ROOT/reports/outcome.h" | xargs)"
}
