#!/usr/bin/env bats
# What each backend promises: limits that hold, files that stay as they are, and nothing left over.
# shellcheck disable=SC2016 # single quotes hold the subjects' scripts

load ../../base/tests/common

IMAGE=loaderlab-test-busybox:$BATS_ROOT_PID

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir -p data/a work/runs temp
  printf 0123456789 >data/a/f.bin
  echo old >work/runs/log
  export TMPDIR=$PWD/temp
}

teardown() {
  [[ -z ${GUEST:-} ]] || rm -rf "$GUEST"
}

teardown_file() {
  docker rmi "$IMAGE" >/dev/null 2>&1 || true
}

# Nothing but a static busybox and the static probe: no libc at all.
make_image() {
  needs_docker
  docker image inspect "$IMAGE" >/dev/null 2>&1 && return
  mkdir -p root/bin
  cp /bin/busybox "$BUILD/tests/probe_static" root/bin || missing "needs busybox-static"
  local tool
  for tool in sh cat id ls sleep; do ln -s busybox "root/bin/$tool"; done
  tar -C root -c . | docker import - "$IMAGE" >/dev/null
}

shm_limits_hold() {
  trial "$@" --shm 1m -- sh -c 'head -c 2000000 /dev/zero >/dev/shm/x; rm /dev/shm/x'
  assert_output --partial "No space left on device"
  trial "$@" --shm ro -- probe shm_open
  assert_line "saw EROFS"
  trial "$@" --shm none -- probe shm_open
  assert_line "saw ENOENT"
  trial "$@" --nofile 16 --fault seek:error=EIO -- sh -c 'ulimit -n; ulimit -Hn'
  assert_output --partial $'16\n16\n'
}

host_is_unharmed() {
  cd work || return
  trial "$@" --mount ../data:/datasets/x --data ../data --damage truncate -- sh -ec '
    echo new >>runs/log; echo x >fresh; echo x >/tmp/fresh-$$; echo x >"$HOME/fresh-$$"
    echo $(cat runs/log ../data/a/f.bin) $(cat /datasets/x/a/f.bin)
    touch /usr/x || touch /etc/x || echo "the rest is read-only"
    echo "interfaces:" $(tail -n +3 /proc/net/dev | cut -d: -f1)'
  assert_outcome ok
  assert_line "the rest is read-only"
  assert_line "interfaces: lo"
  assert_json "$RECORD" .damage '[{"path":"a/f.bin","kind":"truncate","read":true}]'
  cd "$BATS_TEST_TMPDIR" || return
  assert_line "old new 01234 01234"
  mkdir out
  trial "$@" --writable out -- touch out/result
  assert_equal "$(stat -c %u out/result)" "$(id -u)"
  assert_equal "$(cat work/runs/log data/a/f.bin)" $'old\n0123456789'
  assert_equal "$(ls work)" runs
  assert_equal "$(ls -A temp)" ""
}

# ends_with_loaderlab SIGNAL OPTION...: the subject holds a lock, which only its death frees.
ends_with_loaderlab() {
  mkdir -p out && : >out/lock
  loaderlab run "${@:2}" --writable out -- \
    sh -c 'flock out/lock sh -c ": >out/up; exec sleep 600" & wait' >/dev/null 2>&1 3>&- &
  PID=$!
  eventually test -e out/up
  run ! flock -n out/lock true
  kill "-$1" "$PID"
  local status=0
  wait "$PID" || status=$?
  assert_equal "$status" $((128 + $(kill -l "$1")))
  if [[ $1 == KILL ]]; then
    flock -w 60 out/lock true
  else
    flock -n out/lock true
    assert_equal "$(ls -A temp)" ""
  fi
  rm out/up
}

has_no_container() {
  [[ -z $(docker ps -aq --filter label=loaderlab --filter "name=loaderlab-$PID-") ]]
}

# as_guest ARGUMENT...: a trial by a user who owns the working directory, but not the one above it.
as_guest() {
  ((EUID == 0)) || skip "only root can lay out files of two users"
  GUEST=$(mktemp -d /tmp/loaderlab-guest-XXXXXX)
  mkdir -p "$GUEST/my work" "$GUEST/temp" "$GUEST/kit/libexec/loaderlab"
  cp -r data "$GUEST"
  cp -rL "$BUILD"/{bin,lib,share} "$GUEST/kit"
  cp "$BUILD/libexec/loaderlab/agent" "$GUEST/kit/libexec/loaderlab"
  echo old >"$GUEST/my work/log"
  chmod -R a+rX "$GUEST"
  chown -R 65534:65534 "$GUEST/my work" "$GUEST/temp"
  cd "$GUEST/my work" || return
  run setpriv --reuid 65534 --regid 65534 --groups "$(stat -Lc %g /var/run/docker.sock || echo 65534)" \
    env HOME=/nonexistent TMPDIR="$GUEST/temp" ../kit/bin/loaderlab run "$@" 3>&-
}

# on_mock_host SCRIPT: runs it with a private /dev/shm, which plays the host's.
on_mock_host() {
  run bwrap --dev-bind / / --unshare-ipc --size 8388608 --tmpfs /dev/shm bash -c "$1" 3>&-
}

guest_is_served() {
  as_guest "$@" --data ../data --fault 'open:unlink:path=*.bin' -- \
    sh -ec 'echo new >fresh; rm log; ! cat ../data/a/f.bin'
  assert_success
  assert_equal "$(cat log ../data/a/f.bin)" $'old\n0123456789'
  assert_equal "$(ls -A ../temp)" ""
}

@test "bwrap: a user who is not root can write below, and unlink in, what others own" {
  guest_is_served --backend bwrap
}

@test "docker: the same, and nothing of root's is left behind" {
  needs_docker
  guest_is_served --backend docker
}

@test "docker: the container may run as another user" {
  needs_docker
  umask 077
  trial --docker-arg --user=65533:65533 --docker-arg --workdir=/ --unique -- sh -ec '
    id -u; mkdir /tmp/own-$$; : >/tmp/own-$$/f; printf "sample\ts\t1\td\n" >>"$LOADERLAB_LEDGER"'
  assert_line 65533
  assert_json "$RECORD" '[.outcome, .samples.delivered]' '["ok",1]'
  assert_equal "$(ls -A temp)" ""
}

@test "a mount of a part of the data shows the damage too" {
  trial --data data --damage truncate --mount "$PWD/data/a:/part" -- cat /part/f.bin
  assert_line 01234
}

@test "a /dev/shm that is not the trial's own is neither emptied nor filled" {
  on_mock_host 'echo precious >/dev/shm/theirs
    loaderlab run --writable /dev/shm --fault shm_open:unlink -- cat /dev/shm/theirs
    loaderlab run --writable /dev/shm --shm 8m --fault open:fill-shm -- true
    echo "still $(cat /dev/shm/theirs)"'
  assert_output --partial "unlink needs a /dev/shm of the trial's own"
  assert_output --partial "fill-shm needs a /dev/shm of the trial's own"
  assert_line "still precious"
}

@test "--data may be one file, or lie in /dev/shm" {
  trial --data data/a/f.bin --damage truncate -- cat data/a/f.bin
  assert_line 01234
  trial --data data/a/f.bin --damage delete -- cat data/a/f.bin
  assert_line --partial "f.bin: No such file"
  on_mock_host 'cp -r data /dev/shm
    loaderlab run --data /dev/shm/data -- cat /dev/shm/data/a/f.bin'
  assert_line 0123456789
}

@test "bwrap: limits hold" {
  shm_limits_hold --backend bwrap
}

@test "bwrap: the host is unharmed" {
  host_is_unharmed --backend bwrap
}

@test "bwrap: Ctrl-C leaves nothing behind, and SIGKILL no process" {
  ends_with_loaderlab INT --backend bwrap
  ends_with_loaderlab KILL --backend bwrap
}

@test "none: Ctrl-C leaves nothing behind, and SIGKILL no process" {
  ends_with_loaderlab INT --backend none
  ends_with_loaderlab KILL --backend none
}

@test "none: it verifies the limits around it, injects, and finds leaks" {
  on_mock_host '
    loaderlab run --backend none --shm 8m --fault "open:error=EIO:path=*.bin" -- probe open data/a/f.bin
    loaderlab run --backend none --shm 1m -- true; echo "status $?"
    loaderlab run --backend none --grace 100ms -- sh -c "sleep 600 & : >/dev/shm/left"
    rm /dev/shm/left'
  assert_line "saw EIO"
  assert_line "unsupported: --shm 1m does not hold here: /dev/shm is 8 MiB"
  assert_line "status 77"
  assert_line --partial "1 process was left behind"
  assert_line --partial "1 shared-memory object was left behind: left"
}

@test "none: what another process holds in /dev/shm, or soon removes, is no leak" {
  mkfifo begun made ending
  on_mock_host '{ : <begun; exec 4>/dev/shm/held; : >/dev/shm/brief; : >made
      : <ending; sleep 0.1; rm /dev/shm/brief; exec sleep 600; } &
    loaderlab run --backend none --writable . --grace 1m -- sh -c ": >begun; : <made; : >ending"
    kill $!'
  assert_line --partial "ok: it finished"
}

@test "none: a control does not hide a leak by leaving the same name first" {
  on_mock_host 'loaderlab run --backend none --check --grace 0 -- sh -c ": >/dev/shm/left"'
  assert_line --regexp '^leak: .*: left$'
}

@test "what a backend cannot do is unsupported, with the reason" {
  local options
  for options in "none --fault batch:fill-shm" "none --fault open:unlink" \
    "none --data data --damage truncate=0" "none --pids 9" "bwrap --memory 64m" "bwrap --cpus 1" \
    "bwrap --image x"; do
    # shellcheck disable=SC2086 # several words
    trial --backend $options -- true
    assert_failure 77
    assert_json "$RECORD" '[.outcome, .verdict, (.summary | test("needs"))]' '["unsupported","skip",true]'
  done
}

@test "auto never picks none, and says what to do" {
  run -77 env PATH=/nowhere "$BUILD/bin/loaderlab" run -- /bin/true
  assert_output --partial "add --backend none"
  assert_output --partial "apt-get install bubblewrap"
}

@test "docker: limits hold" {
  needs_docker
  shm_limits_hold --backend docker
}

@test "docker: the host is unharmed" {
  needs_docker
  host_is_unharmed --backend docker
}

@test "docker: the container goes with loaderlab, even when that is killed" {
  needs_docker
  ends_with_loaderlab INT --backend docker
  has_no_container
  ends_with_loaderlab KILL --backend docker
  eventually has_no_container
}

@test "docker: the container is unprivileged, but for one capability where short needs it" {
  needs_docker
  capabilities() {
    trial --backend docker "$@" -- sh -c 'probe read data/a/f.bin; grep CapBnd /proc/self/status'
    BITS=$((16#$(sed -n 's/^CapBnd:\s*//p' <<<"$output")))
  }
  local ptrace=$((1 << 19)) admin=$((1 << 21)) plain
  capabilities
  plain=$BITS
  assert_equal $((plain & (ptrace | admin))) 0
  capabilities --fault 'read:short:path=*.bin'
  assert_line "[01234] saw 5"
  assert_equal $((BITS ^ plain)) $ptrace
}

@test "docker: an image without glibc gets faults, damage and checks" {
  make_image
  trial --image "$IMAGE" --mount data:/data --data data --damage truncate --check --env WORD=hi \
    --fault 'read:error=EIO:path=*.bin:when=1' -- sh -c '
    ls /usr /lib; probe_static read /data/a/f.bin; echo "$WORD $(id -u)"
    printf "sample\ts\tf\t%s\n" "$(cat /data/a/f.bin)" >>"$LOADERLAB_LEDGER"'
  assert_line --partial "/lib: No such file"
  assert_line "saw EIO"
  assert_line "hi $(id -u)"
  assert_json "$RECORD" '[.outcome, .samples.wrong, .environment.backend]' '["corrupt",1,"docker"]'
}

@test "docker: a missing image or program is wrong input" {
  make_image
  run loaderlab run --image loaderlab-no-such-image -- true
  assert_usage_error "pulls nothing"
  run loaderlab run --image "$IMAGE" -- python
  assert_usage_error "cannot run 'python'"
}

@test "docker: the memory limit kills, and the record says so" {
  needs_docker
  trial --memory 32m --cpus 0.5 -- tail /dev/zero
  assert_json "$RECORD" '[.outcome, .oom_killed, .exit.signal]' '["killed",true,9]'
}

@test "docker: a subject that forks without end meets the pids limit and gets a verdict" {
  make_image
  trial --image "$IMAGE" --pids 40 --grace 200ms --quiet -- sh -c 'while :; do sleep 600 & done'
  assert_json "$RECORD" '[.outcome, (.leaks.processes | length), (.output_tail | test("fork"))]' \
    '["leak",39,true]'
}
