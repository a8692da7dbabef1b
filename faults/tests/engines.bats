#!/usr/bin/env bats
# The words that each container engine needs. `ci/bare-root` runs the real Podman and
# rootless Docker; here they are stand-ins that describe themselves and write down what they are told.
# shellcheck disable=SC2016 # single quotes hold scripts

load ../../base/tests/common

DOCKER='{"ServerVersion":"20.10.24","SecurityOptions":["name=seccomp,profile=default"]}'
ROOTLESS_DOCKER='{"ServerVersion":"26.1.5","SecurityOptions":["name=cgroupns","name=rootless"]}'
PODMAN='{"host":{"security":{"rootless":false}}}'
ROOTLESS_PODMAN='{"host":{"security":{"rootless":true}}}'

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir tools data
  printf 0123456789 >data/f.bin
}

# tool NAME SCRIPT
tool() {
  printf '#!/bin/bash\n%s\n' "$2" >"tools/$1"
  chmod +x "tools/$1"
}

# stand_in NAME INFO [WORD THAT IT REFUSES]
stand_in() {
  tool "$1" "
    [[ \$* != *'${3:-nothing at all}'* ]] || exit 125
    echo \"\$*\" >>'$PWD/told'
    [[ \$1 != info ]] || { echo 'Emulate Docker CLI using podman.' >&2; echo '$2'; }"
}

# Sets `output` to the words of the first container that a trial asks for.
first_container() {
  rm -f told
  run -77 env "PATH=$PWD/tools" "$BUILD/bin/loaderlab" run --backend docker "$@" -- /bin/true
  run -0 grep -m 1 '^run --rm' told
}

@test "a read-only bind leaves out other mounts, in the word that this Docker knows" {
  stand_in docker "$DOCKER" bind-recursive
  first_container
  assert_output --partial readonly,bind-nonrecursive,
  stand_in docker "$DOCKER" bind-nonrecursive
  first_container
  assert_output --partial readonly,bind-recursive=disabled,
  assert_output --partial " --user=$(id -u):$(id -g) --userns=host "
}

@test "Docker 29's own command runs a trial" {
  needs_docker
  local commands=${LOADERLAB_ENVS:-${XDG_CACHE_HOME:-$HOME/.cache}/loaderlab/envs}/docker-29/bin
  [[ -x $commands/docker ]] || missing "needs ci/peers docker-29"
  PATH=$commands:$PATH trial --backend docker --shm 1m --data data --damage truncate -- cat data/f.bin
  assert_outcome ok
  assert_line 01234
}

@test "under rootless Docker the user is the container's root, with none of root's powers" {
  stand_in docker "$ROOTLESS_DOCKER"
  first_container
  assert_output --partial " --user=0:0 --cap-drop=ALL "
  assert_output --partial ",userxattr"
  refute_output --regexp 'group-add|recursive'
}

@test "Podman is known under either name, and gets none of the words that it refuses" {
  stand_in podman "$PODMAN"
  first_container --gpus all
  assert_output --partial ":O,upperdir="
  assert_output --partial " --device=nvidia.com/gpu=all "
  refute_output --regexp 'volume-nocopy|bind-recursive|keep-groups'
  rm tools/podman
  stand_in docker "$ROOTLESS_PODMAN"
  first_container
  assert_output --partial " --user=0:0 --cap-drop=ALL --group-add=keep-groups "
  refute_output --regexp 'volume-nocopy|recursive'
}

@test "Podman is used when Docker's engine does not answer, and else the reason is given" {
  tool docker 'echo "{\"ServerErrors\":[\"Cannot connect to the daemon\"]}"'
  run -77 env "PATH=$PWD/tools" "$BUILD/bin/loaderlab" run --backend docker -- /bin/true
  assert_output --partial "docker info: Cannot connect to the daemon"
  stand_in podman "$PODMAN"
  first_container
}

@test "a control and its trial ask the engine about itself once, and have names of their own" {
  needs_docker
  tool docker "echo \"\$*\" >>'$PWD/told'; exec $(command -v docker) \"\$@\""
  PATH=$PWD/tools:$PATH trial --backend docker --check -- true
  assert_equal "$(grep -c '^info' told)" 1
  assert [ "$(grep -o -- '--name [^ ]*' told | sort -u | wc -l)" -ge 2 ]
}

@test "with --gpus and no image, NVIDIA's hook could write its cache, and the host's is unharmed" {
  needs_docker
  # The subject does as the hook does, which this machine need not have.
  tool docker "for word; do shift; [[ \$word == --gpus=* ]] || set -- \"\$@\" \"\$word\"; done
    exec $(command -v docker) \"\$@\""
  local hook='/sbin/ldconfig -X -C /etc/loaderlab-test.cache && : >/usr/lib/loaderlab-test.so'
  PATH=$PWD/tools:$PATH trial --gpus all --docker-arg --user=0:0 -- sh -c "$hook"
  assert_outcome ok
  assert [ ! -e /etc/loaderlab-test.cache ]
  assert [ ! -e /usr/lib/loaderlab-test.so ]
  trial --docker-arg --user=0:0 -- sh -c "$hook"
  assert_output --partial "Read-only file system"
}
