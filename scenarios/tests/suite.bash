# What the tests of `loaderlab suite` share: a small shell subject, and scenarios for it.

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  mkdir tmp
  export TMPDIR=$PWD/tmp
  cp "$BATS_TEST_DIRNAME"/fixtures/* .
}

# scenarios: writes mine.bats from standard input, where `scenario` stands for bats's keyword.
scenarios() {
  {
    # shellcheck disable=SC2016
    echo 'load "$LOADERLAB_SCENARIO_LIB"'
    sed 's/^scenario /@test /'
  } >mine.bats
}

suite() {
  loaderlab suite --scenarios mine.bats --subject ./toy.bash --out out --json all.json "$@"
}

assert_results() {
  assert_json all.json '[.records[] | "\(.verdict) \(.outcome)"] | join(", ")' "$1"
}
