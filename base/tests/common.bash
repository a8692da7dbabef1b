# Loaded by every bats test: assertions, paths, and skips that say why.

bats_require_minimum_version 1.5.0
export BATS_LIB_PATH=${BATS_LIB_PATH:-}:/usr/lib/bats:/usr/local/lib/bats
bats_load_library bats-support
bats_load_library bats-assert

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=${LOADERLAB_BUILD:-$ROOT/build}
SHARED=${LOADERLAB_SHARED:-$ROOT/../shared}
PATH=$BUILD/bin:$BUILD/tests:$PATH

# missing REASON: skips the test, or fails it where everything must be present.
missing() {
  if [[ -n ${LOADERLAB_NO_SKIPS:-} ]]; then
    fail "$1"
    return 1
  fi
  skip "$1"
}

needs_shared() {
  [[ -d $SHARED/corpus ]] || missing "needs the shared corpus at ../shared"
}

needs_docker() {
  docker info >/dev/null 2>&1 || missing "needs a Docker engine"
}

# needs_plain_build REASON: for what cannot work under ci/sanitize.
needs_plain_build() {
  [[ -z ${ASAN_OPTIONS:-} ]] || skip "$1"
}

# assert_json FILE FILTER EXPECTED: compares jq's compact, raw output.
assert_json() {
  local actual
  actual=$(jq -cr "$2" "$1")
  [[ $actual == "$3" ]] || fail "$2: expected '$3', got '$actual' in $(head -c 6000 "$1")"
}

# assert_usage_error TEXT: after `run`, status 2 and one line that holds TEXT.
# shellcheck disable=SC2154 # bats sets lines
assert_usage_error() {
  assert_failure 2
  assert_output --partial "$1"
  assert_equal "${#lines[@]}" 1
}

# trial ARGUMENT...: `run loaderlab run`, with the record in $RECORD.
trial() {
  RECORD=$BATS_TEST_TMPDIR/record.json
  rm -f "$RECORD"
  run loaderlab run --json "$RECORD" "$@" 3>&-
}

# assert_outcome OUTCOME: of the last `trial`.
assert_outcome() {
  assert_json "$RECORD" .outcome "$1"
}

# eventually COMMAND...: waits until it succeeds; the limit only keeps a broken test from hanging.
eventually() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "it never came true: $*" || return
    sleep 0.02
  done
}
