#!/usr/bin/env bats
# What a PyTorch worker leaves when it is ended as it allocates a batch is no leak. All else is.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common
load ../reproduce/tests/torch

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

# left SCRIPT [OPTION...]: a job that runs SCRIPT in a /dev/shm of its own, after its workers up to
# process 20 have ended.
left() {
  trial --shm 8m --grace 100ms "${@:2}" -- bash -c "for _ in {1..20}; do (:); done; cd /dev/shm; $1"
}

# assert_left OUTCOME LEAKED IGNORED: the last two are counts.
assert_left() {
  assert_json "$RECORD" '"\(.outcome) \(.leaks.shm // [] | length) \(.leaks.ignored // [] |
    map(select(startswith("torch_"))) | length)"' "$*"
}

@test "one blank object for each worker is set aside, at any stage of its making" {
  left ': >torch_1_7_0; truncate -s 1m torch_12_7_3; fallocate -l 1m torch_13_7_0'
  assert_left ok 0 3
  left 'fallocate -l 7m torch_1_7_0; exit 1'
  assert_left error 0 1
}

@test "one that was written to, one of two, and another name are leaks" {
  left 'printf "\1" >torch_1_7_0; : >torch_2_7_0; : >torch_2_8_1; : >torch_cache; : >torch_3_7_0'
  assert_left leak 4 1
}

@test "so is one that the output names, however much came before" {
  left ': >torch_1_7_0; head -c 12m /dev/zero; echo "unable to resize file </torch_1_7_0>"' --quiet
  assert_left leak 1 0
}

@test "so is one for which there may have been no room" {
  left 'truncate -s 5m torch_1_7_0'
  assert_left leak 1 0
  # The planned signal explains why it has no memory, unless it cannot have fitted.
  local kill=(--fault 'open:signal=KILL:path=*/victim')
  left 'truncate -s 5m torch_1_7_0; cat victim; :' "${kill[@]}"
  assert_left ok 0 1
  left 'truncate -s 9m torch_1_7_0; cat victim; :' "${kill[@]}"
  assert_left leak 1 0
}

@test "so is one that a fault struck" {
  left 'truncate -s 1k torch_1_7_0 2>&-; truncate -s 1k torch_2_7_0' --fault ftruncate:error=EIO:when=1
  assert_left leak 1 1
  assert_json "$RECORD" '.leaks.shm[0]' torch_1_7_0
}

@test "so are all, if a worker that began after one was left leaves another" {
  # The agent answers the delays itself, so it has looked at /dev/shm by the time that they are over.
  local goes_on='cat gate gate gate' worker='(: >torch_${BASHPID}_7_0)'
  local gate=(--fault 'open:delay=30ms:path=*/gate:when=1+')
  left "$worker; $goes_on; $worker" "${gate[@]}"
  assert_left leak 2 0
  left "$worker; $goes_on; (:)" "${gate[@]}"
  assert_left ok 0 1
}

@test "in PyTorch, a worker that dies as it allocates is an error, and a refusal is a leak" {
  needs_torch
  # The limit strikes after the name is made: with a signal, or with an error if that is ignored.
  cat >job.py <<'END'
import resource, signal, sys, torch
def limit(worker):
    signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[1]))
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
list(torch.utils.data.DataLoader(torch.ones(1, 4096), num_workers=1, worker_init_fn=limit))
END
  trial --watch none -- "$PYTHON" job.py SIG_DFL
  assert_left error 0 1
  trial --watch none -- "$PYTHON" job.py SIG_IGN
  assert_left leak 1 0
}
