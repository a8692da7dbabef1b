#!/usr/bin/env bats
load ../../../base/tests/common.bash

setup() {
  cd "$BATS_TEST_TMPDIR" || return
}

make_data() {
  loaderlab data make "$@" --size 64x48 >/dev/null
}

@test "a sound dataset of each format has no bad sample" {
  for format in folder list recordio webdataset; do
    path=$(loaderlab data make "$format" --format "$format" --count 12 --size 64x48 --json - \
      2>/dev/null | jq -r .path)
    run -0 loaderlab scan "$path"
    assert_output "samples 12, bad 0"
  done
}

@test "exactly the damaged files are listed, with their reasons" {
  make_data photos --count 40
  loaderlab data damage photos broken --json damage.json --damage cut-header:count=2 \
    --damage cut-scan:count=2 --damage cut-tail:count=2 --damage empty
  run -1 loaderlab scan broken --workers 3 --json scan.json
  assert_line "samples 40, bad 7"
  assert_json scan.json '[.problems[].id]' "$(jq -c '[.damage[].path] | sort' damage.json)"
  assert_json scan.json '[.problems[].reason] | unique' '["truncated"]'
  assert_json scan.json '.problems[0].path' "$PWD/broken/$(jq -r '.problems[0].id' scan.json)"
}

@test "a scan goes on past a damaged shard, and names the byte" {
  make_data shards --format webdataset --count 10
  head -c 5000 shards/shard-000000.tar >shards/shard-000001.tar
  cp shards/shard-000000.tar shards/shard-000002.tar
  run -1 loaderlab scan 'shards/shard-{000000..000002}.tar' --json scan.json
  assert_line --partial "shard-000001.tar is truncated: it ends early, at byte 5000"
  assert_json scan.json '[.damaged_shards, .bad, .samples >= 20, .problems[0].id]' '[1,0,true,null]'
}

@test "a bad image in a record is named by its key and offset" {
  make_data records --format recordio --count 4
  file=$(echo records/*.rec)
  offset=$(awk '$1 == 2 { print $2 }' records/*.idx)
  printf 'junk' | dd of="$file" bs=1 seek=$((offset + 32)) conv=notrunc status=none
  run -1 loaderlab scan "$file"
  assert_line --partial ".rec:2 (at byte $offset) is corrupt: it is not an image"
}

@test "names cannot act on the terminal, and --json - is only JSON" {
  mkdir odd
  : >odd/$'a\e[2J\n\xff.jpg'
  run -1 --separate-stderr loaderlab scan odd --json -
  jq -e '.bad == 1' <<<"$output"
  # shellcheck disable=SC2154 # bats sets stderr
  assert_regex "$stderr" 'a\\x1b\[2J\\x0a\\xff\.jpg is truncated: it is empty'
}

@test "a terminal gets a progress bar" {
  make_data photos --count 4
  run -0 script -qec "loaderlab scan photos" /dev/null
  assert_output --regexp 'scanning \[-+\] 0/4'
}

@test "wrong usage and a missing dataset are status 2" {
  run loaderlab scan nowhere
  assert_usage_error "there is no dataset at nowhere"
  run loaderlab scan a.tar b.tar
  assert_usage_error "put a pattern in quotes"
  head -c 1024 /dev/zero >empty.tar
  run loaderlab scan empty.tar
  assert_usage_error "holds no images"
}

@test "scan and load read a list in the encoding that --encoding names" {
  loaderlab data make latin --count 1 --size 16x16
  printf '%s,caf\351\n' latin/*/*.jpg >latin.csv
  for command in scan load; do
    run loaderlab "$command" latin.csv
    assert_usage_error 'name its encoding, as in --encoding cp1252'
    run -0 loaderlab "$command" latin.csv --encoding cp1252
  done
}
