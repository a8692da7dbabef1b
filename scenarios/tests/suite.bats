#!/usr/bin/env bats
# `loaderlab suite` and the scenario library, on a small shell subject.

load ../../base/tests/common
load suite

@test "each scenario runs at each size, but for those that set their own or need only one" {
  scenarios <<'END'
scenario "any" { accept ok; }
scenario "own" {
  trial --shm ro
  accept ok
}
  # bats test_tags=one-size
scenario "once" { accept ok; }
END
  run -0 suite --shm 2048k,1m --jobs 1
  assert_json all.json '[.records[].name] | join(", ")' \
    "mine/any [toy 1m], mine/any [toy 2m], mine/own [toy own], mine/once [toy 2m]"
  assert_json all.json '[.records[].limits.shm] | join(" ")' "1m 2m ro 2m"
  assert_line "Subject: toy 1.2"
  assert_line "Report: out/report.html, with summary.md and junit.xml beside it"
  assert grep -qE '^\| any \| pass \(ok\) [0-9k]+/s \|' out/summary.md
  assert_equal "$(ls tmp)" ""
}

@test "an honest error passes; lost samples, a broken promise and a wrong message fail" {
  scenarios <<'END'
scenario "honest" { requires fails; promise bounded ok; accept ok error --says 'disk on fire'; }
scenario "silent" { requires loses; accept ok error; }
scenario "promised" { requires fails; promise sturdy ok; accept ok error; }
scenario "worded" { requires fails; promise sturdy --says 'file name'; accept error; }
scenario "checked afterwards" { accept ok; [[ $(jq .batches "$RECORD") == 99 ]]; }
END
  run -1 suite --shm 1m
  assert_results "pass error, fail corrupt, fail error, fail error, fail ok"
}

@test "a skip, a blocked trial and a broken scenario are never passes" {
  scenarios <<'END'
scenario "lacking" { own_features wings; requires wings; accept ok; }
scenario "blocked" { requires fails; trial --fault batch:signal=KILL:who=main:when=5; accept error; }
scenario "unfired" { trial --fault batch:signal=KILL:who=main:when=99; accept ok; }
scenario "empty" { true; }
scenario "misspelt" { trial --fault read:explode; accept ok; }
scenario "cut short" { accept ok; skip "nothing to check it with"; }
END
  run -3 suite --shm 1m
  assert_json all.json '[.records[].verdict] | join(" ")' "skip blocked inconclusive inconclusive inconclusive skip"
  assert_output --partial "1 scenario does not apply to toy"
  assert_json all.json '.records[0].summary' "it does not provide the feature wings"
  assert_output --partial "the scenario is broken: it reported nothing"
  assert_output --regexp "the scenario is broken: .*explode"
}

@test "a check that fails after accept is named, and so is a ledger that was never written" {
  scenarios <<<'scenario "own check" { accept ok; test one = two; }'
  run -1 suite --shm 1m
  assert_json all.json '.records[0].summary | contains("test one = two")' true

  scenarios <<<'scenario "any" { accept ok; }'
  echo 'adapter_describe() { provides ledger; }; adapter_command() { runs true; }' >toy.bash
  run -1 suite --shm 1m
  assert_output --partial "it was to write a ledger, but finished without one"
}

@test "a file that does not parse still accounts for each of its scenarios" {
  scenarios <<<'scenario "one" { if; }'$'\n''scenario "two" { accept ok; }'
  run -3 suite --shm 1m
  assert_results "inconclusive inconclusive, inconclusive inconclusive"
}

@test "a variant switches a feature on for its column, and a missing subject says why" {
  scenarios <<<'scenario "any" { accept ok; }'
  echo 'adapter_describe() { needs_python absent no_such_module; }; adapter_command() { :; }' >absent.bash
  run -1 suite --shm 1m --subject ./toy.bash:fails --subject absent.bash
  assert_results "skip unsupported, pass ok, fail error"
  assert_output --partial "cannot import no_such_module: run ci/peers absent"
}

@test "shards merge to the verdicts of one run, and a missing one is an error" {
  scenarios <<'END'
scenario "sound" { accept ok; }
scenario "silent" { requires loses; accept ok; }
END
  run -1 suite --shm 1m,64m
  for shard in 1 2 3; do run suite --shm 1m,64m --shard $shard/3 --out shard$shard --json part.json; done
  run -1 loaderlab report shard1 shard2 shard3 --json merged.json
  assert_json merged.json '[.records[] | [.name, .verdict]]' "$(jq -c '[.records[] | [.name, .verdict]]' all.json)"
  run loaderlab report shard1 shard3
  assert_usage_error "shard 2/3 is missing"
}

@test "the records of an earlier run do not stand in for a shard that did not run" {
  scenarios <<<'scenario "any" { accept ok; }'
  for shard in 1 2 1; do run -0 suite --shm 1m,64m --shard $shard/2; done
  run loaderlab report out
  assert_usage_error "shard 2/2 is from run 1 and another from run 2"
  run -0 suite --shm 1m,64m --shard 2/2
  run -0 loaderlab report out

  run -0 suite --shm 1m,64m --shard 1/2 --run-id nightly
  run -2 loaderlab report out
  run -0 suite --shm 1m,64m --shard 2/2 --run-id nightly --resume
  run -0 loaderlab report out
}

@test "Ctrl-C leaves only the finished records, and --resume goes on from them" {
  scenarios <<'END'
scenario "first" { accept ok; }
scenario "second" { [[ -e resumed ]] || requires waits; trial --writable "$PWD/box"; accept ok; }
END
  mkdir box
  mkfifo box/running
  loaderlab suite --scenarios mine.bats --subject ./toy.bash --out out --shm 1m 2>said 3>&- &
  local pid=$! status=0
  exec {running}<box/running
  kill -INT $pid
  wait $pid || status=$?
  assert_equal "$status" 130
  # The pipe ends only when the last process of the subject is gone.
  timeout 10 cat <&"$running"
  assert grep -q "after 1 of 2 trials" said
  assert_equal "$(ls tmp)" ""
  run -1 pgrep -f "$PWD"
  run loaderlab report out
  assert_usage_error "only 1 of its 2 trials"

  local first
  first=$(stat -c %i out/records/*first*)
  touch resumed
  run suite --shm 64m --resume
  assert_usage_error "other scenarios or options"
  run -0 suite --shm 1m --resume
  assert_results "pass ok, pass ok"
  assert_equal "$(stat -c %i out/records/*first*)" "$first"
}

@test "a new suite sets the records of an earlier one aside" {
  scenarios <<<'scenario "any" { accept ok; }'
  run -0 suite --shm 1m
  run -0 suite --shm 2m
  run -0 loaderlab report out
  assert_line "1 passed, 0 failed"
  run -0 loaderlab report out/previous
  assert_output --partial "toy 1m"
}

@test "while a new suite runs, the reports of an earlier one are gone" {
  scenarios <<<'scenario "any" { accept ok; }'
  run -0 suite --shm 1m
  assert [ -e out/junit.xml ]
  scenarios <<<"scenario \"any\" { accept ok; [[ ! -e '$PWD/out/junit.xml' ]]; }"
  run -0 suite --shm 1m
}

@test "the user's own command gets the scenarios that apply to it" {
  loaderlab data make "my: photos" --count 128 --size 64x48
  run -0 loaderlab suite --shm 1m --json all.json --data "my: photos" --features checks-jpegs \
    --filter 'truncated/cut in the scan$|healthy/workers are threads|shm/another' \
    -- loaderlab load "my: photos" --batch 4 --size 16 --workers 2
  assert_results "skip unsupported, pass ok, pass error"
  assert_json all.json '.records[2].expected' '["error"]'

  run loaderlab suite -- sh -c 'echo no such dataset; exit 1'
  assert_usage_error "no such dataset"
}

@test "a scenario that is not run says why in plain words, and what would run it" {
  loaderlab data make photos --count 32 --size 32x32
  run -77 loaderlab suite --shm 1m --filter '^ranks/they do not|^resume/it is killed twice' \
    -- loaderlab load photos --batch 4 --size 8
  assert_line "NOT RUN: every trial was skipped"
  assert_line --partial "it runs on one rank. Start it on two, as with torchrun"
  assert_line --partial "it saves no checkpoint. Have it save one"
}

@test "each feature that a built-in scenario requires has its words" {
  # shellcheck source=scenarios/lib/features.bash
  source "$ROOT/scenarios/lib/features.bash"
  local feature required unworded=()
  mapfile -t required < <(sed -n 's/^ *requires \([a-z -]*\)$/\1/p' "$ROOT"/scenarios/*.bats | tr ' ' '\n')
  for feature in "${required[@]}"; do
    [[ -n ${WITHOUT[$feature]:-} || $feature =~ ^(data|local-data|jpeg-files|image-files)$ ]] || unworded+=("$feature")
  done
  assert [ -n "$feature" ]
  assert_equal "${unworded[*]}" ""
}

@test "a command with no ledger does not pass by finishing on spoilt data" {
  loaderlab data make photos --count 8 --classes 2 --size 64x48
  run -3 loaderlab suite --shm 1m --json all.json --data photos \
    --filter 'nothing goes wrong|cannot be listed|cut in the scan$' -- sh -c 'cat photos/*/* >/dev/null'
  assert_results "pass ok, inconclusive ok, inconclusive ok"
  assert_output --partial "it takes a ledger to know whether its samples were right"
  assert_output --partial "no data was checked in 1 of the passes"
  assert_line --regexp 'nothing goes wrong +pass \(ok\) +nothing'
  grep -q 'pass (ok) | nothing |' loaderlab-results/summary.md
  grep -q '<system-out>checked: nothing' loaderlab-results/junit.xml
  # One that asks for a watch has asked for a check.
  run -3 loaderlab suite --shm 1m --watch torch --filter 'nothing goes wrong' -- true
}

@test "nor does one whose pixels differ from run to run pass on a cut JPEG" {
  loaderlab data make photos --count 8 --classes 2 --size 64x48
  # shellcheck disable=SC2016
  run -3 loaderlab suite --shm 1m --json all.json --data photos --filter 'cannot be listed|cut in the scan$' \
    -- sh -c 'cat photos/*/* >/dev/null; printf "sample\ts\ta\t%s\n" "$(date +%N)" >>"$LOADERLAB_LEDGER"'
  assert_results "inconclusive ok, inconclusive ok"
  assert_output --partial "it cannot repeat itself"
}

@test "nor does it pass by skipping some of the cut JPEGs" {
  loaderlab data make photos --count 8 --classes 2 --size 64x48
  # shellcheck disable=SC2016
  local subject='printf "sample\ts\ta\t%s\n" "$(date +%N)" >>"$LOADERLAB_LEDGER"
    if [ "$(cat photos/*/* | cksum)" = "$0" ]; then line="sample\ts\tb\t0"; else line="skip\ts\tb\tcut"; fi
    printf "$line\n" >>"$LOADERLAB_LEDGER"'
  run -3 loaderlab suite --shm 1m --data photos --features skips-bad --filter 'several are cut' \
    -- sh -c "$subject" "$(cat photos/*/* | cksum)"
  assert_output --partial "it cannot repeat itself"
}

@test "--data takes a sample of the user's images, leaves out bad ones and changes nothing" {
  loaderlab data make photos --count 10 --classes 2 --size 64x48
  echo "not an image" >"$(dirname "$(find photos -name '*.jpg' | head -n 1)")/bad.jpg"
  local before
  before=$(find photos -type f -exec cksum {} + | sort)
  XDG_CACHE_HOME=$PWD/cache run -0 loaderlab suite --shm 1m --data photos --filter 'nothing goes wrong|truncated/empty' --json all.json
  assert_results "pass ok, pass error"
  assert_line --partial "Data: 256 samples from 10 images of photos"
  assert_equal "$(find photos -type f -exec cksum {} + | sort)" "$before"
  # Results are shared, so they hold no image, nor a link that an archiver would follow.
  assert_equal "$(find -L loaderlab-results -name '*.jpg')" ""
  assert_equal "$(stat -c %a cache/loaderlab/samples)" 700
  run -0 bash -c "$(jq -r '.records[1].replay' all.json)"
}

@test "a sample of the user's images lasts as long as a record names it" {
  export XDG_CACHE_HOME=$PWD/cache
  loaderlab data make photos --count 8 --classes 2 --size 16x16
  sample() { loaderlab suite --shm 1m --filter 'nothing goes wrong' --data photos --samples 128 "$@"; }
  kept() { find cache -name 'sample-*' | wc -l; }
  run -0 sample --out other
  for seed in 1 2 3; do run -0 sample --out out --seed $seed; done
  assert_equal "$(kept)" 3 # those of other/, out/ and out/previous/
  rm -r out
  # A suite that still runs holds this lock, and may have written no record yet.
  scenarios <<<'scenario "any" { accept ok; }'
  run -0 flock --shared cache/loaderlab/samples/lock loaderlab suite --list --scenarios mine.bats
  assert_equal "$(kept)" 3
  run -0 suite --shm 1m
  assert_equal "$(kept)" 1
  run -0 bash -c "$(jq -r .replay other/records/*.json)"

  run sample --out .
  assert_usage_error "inside the results"
}

@test "an image sees the sample of the user's images" {
  needs_docker
  local image=loaderlab-test-sample-$$
  mkdir root && cp "$(command -v busybox)" root/sh
  tar -C root -c . | docker import - "$image"
  loaderlab data make photos --count 2 --classes 2 --size 16x16
  # shellcheck disable=SC2016
  echo 'adapter_describe() { provides folder; }
    adapter_command() { runs /sh -c "test -d $LOAD_DATA/class_000"; }' >toy.bash
  scenarios <<<'scenario "any" { without_control; accept ok; }'
  XDG_CACHE_HOME=$PWD/cache run suite --shm 1m --data photos --samples 128 --image "$image"
  docker rmi "$image"
  assert_results "pass ok"
}

@test "wrong usage gets one line and status 2" {
  mkdir empty data
  echo 'echo hello' >half.bash
  while IFS='|' read -r words complaint; do
    # shellcheck disable=SC2086
    run loaderlab suite $words
    assert_usage_error "$complaint"
  done <<'END'
--shm 1m,lots|lots
--shard 4/3|is not I/N
--subject nobody|'nobody' is not a subject
--subject reference:wings|'wings' is not one of its features
--subject reference:worker-thread|did you mean worker-threads?
--features check-jpegs|--features: 'check-jpegs' is not a feature; did you mean checks-jpegs?
--subject half.bash|must define adapter_describe
--subject reference --subject reference|two subjects
--scenarios empty|has no scenario
--filter (|--filter
--filter zebra|no scenario matches
--data nowhere|nowhere
--data empty|--data
--data . --out results|inside the data
--data data --out .|inside the data
--out /dev/null/x|--out
--python no-such-python|there is no program
--fault read:explode|explode
train.py|a command goes after --
END
}

@test "the run that finds a command's features leaves nothing in --writable" {
  mkdir box
  run -0 loaderlab suite --shm 8m --writable box --filter '^healthy/nothing' -- sh -c 'echo ran >>box/log'
  assert_equal "$(cat box/log)" ran
}
