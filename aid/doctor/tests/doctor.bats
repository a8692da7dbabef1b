# doctor, inside sandboxes whose limits are known.

load ../../../base/tests/common.bash

DOCTOR=("$BUILD/first-aid/bin/loaderlab" doctor)

@test "it reports a container's limits" {
  needs_docker
  run -0 loaderlab run --backend docker --shm 64m --nofile 100 --memory 256m --pids 63 --cpus 1.5 -- \
    sh -c 'fallocate -l 63m /dev/shm/x && "$@" && rm /dev/shm/x' sh "${DOCTOR[@]}"
  assert_line "shm.size: 67108864 (64 MiB)"
  assert_line "shm.used_percent: 98"
  assert_line "limit.nofile: 100 (hard 100)"
  assert_line "cgroup.memory.max: 268435456 (256 MiB)"
  assert_line "cgroup.pids.max: 64"
  assert_line "cgroup.cpu.quota: 1.50"
}

@test "it says whether a loader would fit" {
  local estimate=("${DOCTOR[@]}" --workers 2 --batch-shape 64x3x224x224)
  run -0 loaderlab run --env PATH=/none --shm 64m --expect error -- "${estimate[@]}"
  assert_line "shm.estimate: too-small (needs 222 MiB)"
  assert_output --partial "--shm-size=222m"
  run -0 loaderlab run --env PATH=/none --shm 64m -- "${estimate[@]}" --dtype uint8
  assert_line "shm.estimate: fits (needs 57 MiB)"
  # shellcheck disable=SC2016 # the subject's shell expands it
  run -0 loaderlab run --env PATH=/none --shm 224m --expect error -- \
    /bin/bash -c 'printf %10485760s >/dev/shm/taken; "$@"; s=$?; /bin/rm /dev/shm/taken; exit $s' - "${estimate[@]}"
  assert_output --partial "--shm-size=232m"
}

@test "triage takes its lines as evidence, and its advice as none" {
  local symptom='DataLoader worker (pid 7) exited unexpectedly'
  for state in ro none; do
    run -0 loaderlab run --env PATH=/none --shm "$state" -- "${DOCTOR[@]}"
    loaderlab triage --json "$BATS_TEST_TMPDIR/cause" <<<"$symptom"$'\n'"$output"
    assert_json "$BATS_TEST_TMPDIR/cause" .cause shm-unavailable
  done
}

@test "it notices a second listener" {
  run -0 loaderlab run --fault memfd:delay=1ms -- "${DOCTOR[@]}"
  assert_line "faults.calls: blocked"
  assert_output --partial "another is installed"
}

# stand_in NAME SCRIPT
stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" >"$BATS_TEST_TMPDIR/$1"
  chmod +x "$BATS_TEST_TMPDIR/$1"
}

@test "a backend is ok once a trial has passed on it" {
  needs_docker
  run -0 loaderlab doctor
  assert_line "backend.bwrap: ok"
  assert_line "backend.docker: ok"
  assert_line "backend.none: ok"
}

@test "a backend that agrees to everything and runs nothing is blocked" {
  stand_in bwrap 'exit 0'
  stand_in docker 'echo \{\"ServerVersion\":\"29.0.0\"\}'
  run -0 env "PATH=$BATS_TEST_TMPDIR" "$BUILD/bin/loaderlab" doctor
  assert_line "backend.bwrap: blocked"
  assert_line "backend.docker: blocked"
  assert_line --regexp '^note: for the bwrap backend: .+'
}

@test "it prints no secrets, and needs to write nowhere" {
  stand_in docker 'echo cannot connect as hunter2; exit 1'
  run -0 bwrap --ro-bind / / --dev /dev --setenv PATH "$BATS_TEST_TMPDIR" --setenv USER hunter2 \
    --setenv AWS_BATCH_JOB_ID hunter2 "$BUILD/bin/loaderlab" doctor --json -
  assert_line "platform: aws-batch"
  assert_output --partial '"platform": "aws-batch"'
  refute_output --partial hunter2
  run -0 env "PATH=$BATS_TEST_TMPDIR" "$BUILD/bin/loaderlab" doctor
  assert_line "backend.docker: blocked"
  refute_output --partial hunter2
}

@test "the kit calls no backend ok, and starts no engine, which would set up its storage" {
  stand_in podman ": >'$BATS_TEST_TMPDIR/storage'"
  run -0 env "PATH=$BATS_TEST_TMPDIR" "${DOCTOR[@]}"
  assert_line "backend.bwrap: absent"
  assert_line --partial "backend.docker: untried"
  assert_line --partial "backend.none: untried"
  assert [ ! -e "$BATS_TEST_TMPDIR/storage" ]
}

@test "half an estimate is wrong usage" {
  run loaderlab doctor --workers 2
  assert_usage_error "needs both --workers and --batch-shape"
  run loaderlab doctor --workers 2 --batch-shape 64xC
  assert_usage_error "'64xC' is not a shape"
}
