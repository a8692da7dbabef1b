# A slice of bench/rescue-matrix.

load ../../../base/tests/common.bash
load container.bash

needs_peer() {
  needs_docker
  [[ -x $ENVS/$1/bin/python ]] || missing "needs $1: run ci/peers $1"
}

@test "PyTorch 1.13 dies of a bus error in 64 MiB, and under rescue delivers every sample" {
  needs_peer torch-1.13
  local program=(/rescue/programs/torch_batches.py --step-time 0.1 --sharing file_system)
  run -0 in_container torch-1.13 plain --shm 64m --grace 0 --expect error,leak \
    --expect-output 'bus error' -- "${program[@]}"
  run -0 in_container torch-1.13 rescue --shm 64m --check -- "${program[@]}"
  assert_output --partial "224 samples match the control's by their digests"
}

@test "PyTorch 2 runs in 1 MiB" {
  needs_peer torch
  run -0 in_container torch rescue --shm 1m -- /rescue/programs/torch_batches.py
  assert_output --partial "224 delivered"
  assert_output --partial "at most 0 B of /dev/shm"
}

@test "MXNet runs with no /dev/shm" {
  needs_peer mxnet
  run -0 in_container mxnet rescue --shm none -- /rescue/programs/mxnet_batches.py
  assert_output --partial "320 delivered"
}
