# The record says whether an error named its cause and the bad file.

load ../../base/tests/common.bash

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  loaderlab data make photos --count 4 --classes 1 --size 64x48 >/dev/null
}

# named EXPECTED OPTION... -- COMMAND...
named() {
  run -0 loaderlab run --json record.json --expect error "${@:2}"
  assert_json record.json '.named | [.cause, .file]' "$1"
}

@test "a damaged file" {
  local damage=(--data photos --damage cut-scan:path=000002.jpg)
  named '[true,true]' "${damage[@]}" -- loaderlab load photos
  named '[true,false]' "${damage[@]}" -- sh -c 'cat photos/*/* >/dev/null; echo "000001.jpg, or some image, is truncated"; exit 1'
  named '[false,true]' "${damage[@]}" -- sh -c 'cat photos/*/* >/dev/null; echo "cannot use 000002.jpg"; exit 1'
}

@test "a failed call, whatever limit was set beside it" {
  local fault=(--shm 64m --fault 'open:error=EIO:path=*.jpg')
  named '[true,true]' "${fault[@]}" -- cat photos/class_000/000000.jpg
  named '[false,false]' "${fault[@]}" -- sh -c 'cat photos/*/* 2>&-; echo "is shared memory low?"; exit 1'
}

@test "a limit, where a traceback's source lines do not count" {
  named '[true,null]' --shm ro -- touch /dev/shm/x
  named '[false,null]' --shm ro -- sh -c 'echo "    open(\"/dev/shm\")"; echo "[rank1]:     /dev/shm"; exit 1'
}

@test "nothing was done to it" {
  named '[null,null]' -- false
}
