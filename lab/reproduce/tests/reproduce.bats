#!/usr/bin/env bats
# The command itself, mostly on made-up causes whose script is run by bash.
# shellcheck disable=SC2016 # those scripts expand their own variables

load ../../../base/tests/common
load torch

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

DELIVER='printf "sample\ttrain\ta\t1\n" >>"$LOADERLAB_LEDGER"'

# cause BROKEN FIXED [JQ]: the cause "mine", whose programs run these commands.
cause() {
  mkdir -p causes/mine
  printf 'if [ "$1" = --fixed ]; then %s; else %s; fi\n' "$2" "$1" >causes/mine/script
  jq -n '{schema: 1, summary: "mine", plan: ["--nofile=50"], with: {shell: {script: "script",
    broken: {outcomes: ["error"], output: ["^limit 50"]}, fixed: {outcomes: ["ok"]}}}} |
    '"${3:-.}" >causes/mine/reproducer.json
}

mine() {
  run loaderlab reproduce mine --reproducers causes --python bash --json result.json "$@"
}

FAIL='echo "limit $(ulimit -n)"; exit 1'

@test "a new folder is a new cause, and its trials are kept as labelled records" {
  cause "$FAIL" "$DELIVER"
  mine --out out
  assert_success
  assert_line --index 1 "PASS: every trial that ran passed"
  assert_line --partial "mine with shell: pass"
  assert_line --partial "| limit 50"
  assert_json out/records/reproduce-mine-shell-broken.json '[.labels, .outcome, .verdict]' \
    '[{"reproducer":"mine","with":"shell","program":"broken"},"error","pass"]'
  assert_json out/records/reproduce-mine-shell-fixed.json '[.checked, .limits.nofile]' '["digests",50]'
  run bash -c "$(jq -r .replay out/records/reproduce-mine-shell-fixed.json)"
  assert_success
}

@test "--repeat runs every round, and keeps each one's records" {
  cause "$FAIL" "$DELIVER"
  mine --repeat 3 --out out
  assert_line "3 passed, 0 failed, 0 inconclusive, 0 skipped"
  assert_json out/records/reproduce-mine-shell-broken-3.json .verdict pass
  run "$ROOT/ci/long/repeat-reproducers" 2 mine --reproducers causes --python bash --nofile 60
  assert_failure 1
  assert_line --regexp '^mine +shell +0/2 +2/2$'
}

@test "--warm forks later rounds, and each still gets its own arguments" {
  needs_torch
  run -0 loaderlab reproduce unsharded-iterable --warm --repeat 2 --jobs 1 --json result.json
  assert_json result.json '.results[1] | [.broken.started_warm, .fixed.started_warm]' '[true,true]'
}

@test "a reproducer's data can be served" {
  cause 'test -n "$LOADERLAB_URL" && '"$FAIL" "$DELIVER" '.with.shell += {data: "folder", serve: true}'
  sed -i 's/"$1"/"$2"/' causes/mine/script
  mine
  assert_success
  assert_json result.json '.results[0].broken | has("requests")' true
}

@test "a broken program that works, or fails in another way, is no reproduction" {
  for broken in "echo limit 50" "echo something else; exit 1"; do
    cause "$broken" "$DELIVER"
    mine
    assert_failure 1
    assert_line --partial "the broken program did not fail as it must"
  done
}

@test "a fix must deliver verified data" {
  for fixed in '(($(ulimit -n) > 50))' "true" 'printf "sample\ttrain\ta\t$(ulimit -n)\n" >>"$LOADERLAB_LEDGER"'; do
    cause "$FAIL" "$fixed"
    mine
    assert_failure 1
    assert_line --partial "the fixed program did not pass"
  done
}

@test "a stall that is asked for must be measured" {
  cause "$DELIVER" "$DELIVER" '.with.shell.broken = {outcomes: ["ok"], waits_s: 60}'
  mine
  assert_failure 1
  assert_line --partial "no batch took 60 s"
}

@test "a fault that never fires is not a pass" {
  cause "$FAIL" "$DELIVER" '.plan += ["--fault=open:error=EIO:path=*.never"]'
  mine
  assert_failure 3
  assert_json result.json '.results[0].verdict' inconclusive
}

@test "a fix may avoid a fault, if it fires in the broken program" {
  touch file.x
  local change='.plan += ["--fault=open:error=EIO:path=*.x"] | .with.shell.fixed.avoids = true'
  cause "cat file.x; $FAIL" "$DELIVER" "$change"
  mine
  assert_success
  assert_json result.json '.results[0].fixed.verdict' avoided
  cause "$FAIL" "$DELIVER" "$change"
  mine
  assert_failure 3
}

@test "the user's options override the plan's" {
  cause "$FAIL" "$DELIVER"
  mine --nofile 60
  assert_failure 1
  assert_line --partial "| limit 60"
}

@test "a missing framework is a skip that says how to get it" {
  LOADERLAB_ENVS=$PWD run loaderlab reproduce shm-exhausted --with torch-1.13 --out out
  assert_failure 77
  assert_line --partial "torch-1.13 is not installed: run ci/peers torch-1.13"
  assert_json out/records/reproduce-shm-exhausted-torch-1.13-broken.json .verdict skip

  /usr/bin/python3 -m venv --without-pip bare
  run loaderlab reproduce fd-exhausted --python bare/bin/python
  assert_failure 77
  assert_line --partial "No module named 'torch': run ci/peers torch"
}

@test "a script can say that it cannot run here" {
  cause "echo needs a GPU; exit 77" "$DELIVER"
  mine
  assert_failure 77
  assert_line "mine with shell: skip: needs a GPU"
}

@test "--export writes the script, its damaged data and the docker run line" {
  run loaderlab reproduce shm-exhausted --export shm
  assert_success
  assert_line --regexp '^docker run --rm --shm-size=64m .* pytorch/pytorch python3 /reproducer/with_torch.py$'
  cmp shm/with_torch.py "$ROOT/reproducers/shm-exhausted/with_torch.py"

  loaderlab reproduce truncated-image --export cut
  run loaderlab scan cut/data
  assert_failure 1

  run loaderlab reproduce storage-error --export injected
  assert_line --regexp "^loaderlab run .*read:error=EIO.* /reproducer/data$"
}

@test "in an image, an exported run.sh and the reproducer itself meet the plan's limits" {
  needs_docker
  local image=loaderlab-test-export-$$
  mkdir root && cp "$(command -v busybox)" root/sh
  tar -C root -c . | docker import - "$image"
  cause "$FAIL" 'echo "$(ulimit -n) $WORD $1"; while read -r m; do echo "$m"; done </proc/mounts
    '"$DELIVER" '.plan += ["--shm=1m", "--pids=20", "--env=WORD=a b"]'
  mine --image "$image" --python /sh
  local in_image=$output
  mine --export "an export" --image "$image" --python /sh --docker-arg=--network=none
  run "an export/run.sh" --fixed
  docker rmi "$image"
  assert_regex "$in_image" $'\nmine with shell: pass'
  assert_line "50 a b --fixed"
  assert_line --regexp '/dev/shm .*size=1024k'
}

@test "a malformed reproducer.json is refused by name" {
  while IFS='|' read -r change reason; do
    cause "$FAIL" "$DELIVER" "$change"
    mine
    assert_usage_error "$reason"
  done <<'END'
.schema = 2|mine/reproducer.json: this loaderlab reads schema 1
.with.shell.broken.outputs = []|shell: broken: 1 object item(s) left unpacked: outputs
.with.shell.fixed.outcomes = ["fine"]|'fine' is not an outcome
.with.shell.data = "zip"|'zip' is not a format
.with.shell.serve = true|serve needs data
.signs = [{}]|signs: each needs options or fewer_than
.signs = [{options: ["--unique"], finding: "("}]|signs: finding
.plan_for = {png: "--check"}|plan_for: png must be a list of strings
.with = {}|at least one framework
.plan = "--shm=1m"|plan must be a list of strings
.plan = ["--shm"]|--shm needs a value
.plan = ["--shm=big"]|big
END
}

@test "wrong usage gets one line" {
  touch file
  while IFS='|' read -r words reason; do
    # shellcheck disable=SC2086 # the words are to be split
    run loaderlab reproduce $words
    assert_usage_error "$reason"
  done <<'END'
|give causes, --all or --list
shm-exhausted --all|give causes, --all or --list
shm|'shm' is not a cause; did you mean shm-exhausted, 
fd-exhausted --with c|it has torch
--all --with caffe|'caffe' is not a framework that has reproducers
fd-exhausted --python absent/python|there is no program absent/python
shm-exhausted --data .|--data goes with a command
shm-exhausted --fault nonsense|nonsense
shm-exhausted --out file/out|file
shm-exhausted --with c -- true|a command goes with one cause
shm-exhausted --warm -- true|a command goes with one cause
shm-exhausted --fault nonsense -- true|nonsense
shm-exhausted --repeat 0|--repeat
shm-exhausted --export .|cannot create .
shm-exhausted --with c --export new|only a script can be exported; shm-exhausted has c, torch
pinned-memory-exhausted --export new|quote 'loaderlab reproduce pinned-memory-exhausted --with c'
shm-exhausted --export new --fault nonsense|nonsense
shm-exhausted --export new --mount .|takes no --mount or --writable
truncated-image --export new --data .|--data goes with a command
--list --reproducers file|file is not a directory
END
}

@test "a framework is looked for where ci/peers puts it" {
  local python=$BATS_TEST_TMPDIR/cache/loaderlab/envs/torch/bin/python
  mkdir -p "${python%/*}"
  printf '#!/bin/sh\necho from the cache; exit 77\n' >"$python"
  chmod +x "$python"
  LOADERLAB_ENVS='' XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache run -77 loaderlab reproduce shm-exhausted --with torch
  assert_output --partial "from the cache"
}

@test "worker-oom has shown itself if the kernel kills the main process too, but not before a batch" {
  needs_docker
  local case
  for case in 'pass|echo "trained on (8,)"' 'fail|:'; do
    printf '#!/bin/sh\n%s; exec tail /dev/zero\n' "${case#*|}" >python
    chmod +x python
    run loaderlab reproduce worker-oom --python ./python --memory 32m --json result.json
    assert_json result.json '.results[0].broken | "\(.outcome) \(.verdict)"' "killed ${case%|*}"
  done
}
