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
  assert_line "backend.bwrap: blocked"
  assert_line --regexp '^note: for the bwrap backend: .+'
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

@test "it notices a second listener and an old bubblewrap" {
  printf '#!/bin/sh\ncase "$*" in *--size*) exit 1 ;; esac\n' >"$BATS_TEST_TMPDIR/bwrap"
  chmod +x "$BATS_TEST_TMPDIR/bwrap"
  run -0 loaderlab run --env "PATH=$BATS_TEST_TMPDIR" --fault memfd:delay=1ms -- "${DOCTOR[@]}"
  assert_line "faults.calls: blocked"
  assert_output --partial "another is installed"
  assert_line "backend.bwrap: limited"
  assert_output --partial "bubblewrap 0.7"
}

@test "it prints no secrets, and needs to write nowhere" {
  printf '#!/bin/sh\necho cannot connect as hunter2; exit 1\n' >"$BATS_TEST_TMPDIR/docker"
  chmod +x "$BATS_TEST_TMPDIR/docker"
  run -0 bwrap --ro-bind / / --dev /dev --setenv PATH "$BATS_TEST_TMPDIR" --setenv USER hunter2 \
    --setenv AWS_BATCH_JOB_ID hunter2 "${DOCTOR[@]}" --json -
  assert_line "platform: aws-batch"
  assert_line "backend.docker: blocked"
  assert_output --partial '"platform": "aws-batch"'
  refute_output --partial hunter2
}

@test "it does not start Podman, which would set up its storage" {
  local podman=$BATS_TEST_TMPDIR/podman
  printf '#!/bin/sh\ncase "$*" in --version) echo podman version 5 ;; *) : >"%s" ;; esac\n' \
    "$BATS_TEST_TMPDIR/storage" >"$podman"
  chmod +x "$podman"
  run -0 env "PATH=$BATS_TEST_TMPDIR" "${DOCTOR[@]}"
  assert_line "backend.docker: untried (podman)"
  ln -s "$podman" "$BATS_TEST_TMPDIR/docker"
  run -0 env "PATH=$BATS_TEST_TMPDIR" "${DOCTOR[@]}"
  assert_line "backend.docker: untried (podman)"
  assert [ ! -e "$BATS_TEST_TMPDIR/storage" ]
}

@test "half an estimate is wrong usage" {
  run loaderlab doctor --workers 2
  assert_usage_error "needs both --workers and --batch-shape"
  run loaderlab doctor --workers 2 --batch-shape 64xC
  assert_usage_error "'64xC' is not a shape"
}
