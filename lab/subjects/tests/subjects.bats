# suite, bench and reproduce share one catalogue, and choose their interpreters alike.

load ../../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  loaderlab data make photos --count 2 --size 64x48 >/dev/null
  export LOADERLAB_ENVS=$PWD/envs
}

# fake_python PATH: an interpreter that says where it is, and lacks every framework.
fake_python() {
  mkdir -p "${1%/*}"
  printf '#!/bin/sh\necho "%s cannot import torch"; exit 77\n' "$1" >"$1"
  chmod +x "$1"
}

# assert_all_use PATH OPTION...
assert_all_use() {
  run loaderlab suite --subject torch --shm 64m --filter 'workers are spawned' "${@:2}"
  assert_output --partial "$1 cannot import torch: run ci/peers torch"
  run -77 loaderlab bench photos --subject torch-pillow "${@:2}"
  assert_output --partial "$1 cannot import torch: run ci/peers torch"
  run -77 loaderlab reproduce fd-exhausted --with torch "${@:2}"
  assert_output --partial "$1 cannot import torch: run ci/peers torch"
}

@test "--python comes before the environment of ci/peers, and that before python3" {
  fake_python bin/python3
  PATH=$PWD/bin:$PATH
  assert_all_use bin/python3
  fake_python envs/torch/bin/python
  assert_all_use envs/torch/bin/python
  fake_python mine/python
  assert_all_use mine/python --python "$PWD/mine/python"
}

@test "each environment of the catalogue and of the reproducers has a recipe" {
  local name
  for name in $(jq -r 'to_entries[] | .value.environment // (select(.value.bench | not) | .key)' \
    "$ROOT/scenarios/subjects/catalog.json") \
    $(jq -r '.with | to_entries[] | select(.value.script) | .key' "$ROOT"/reproducers/*/reproducer.json); do
    assert [ -f "$ROOT/ci/peers.d/$name" ]
  done
}
