# An unedited PyTorch script: it is watched, varied from outside and inspected. Each planted mistake
# has a sound twin.

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  PYTHON=${LOADERLAB_ENVS:-${XDG_CACHE_HOME:-$HOME/.cache}/loaderlab/envs}/torch/bin/python
  [[ -x $PYTHON ]] || missing "needs torch: run ci/peers torch"
  job=("$PYTHON" "$BATS_TEST_DIRNAME/training_job.py")
}

# assert_result "VERDICT OUTCOME" WORDS: of the last trial.
assert_result() {
  assert_json "$RECORD" '"\(.verdict) \(.outcome)"' "$1"
  assert_output --partial "$2"
}

@test "a job that builds its loader anew and validates as many do passes every inspection" {
  trial --inspect shuffle,draws,coverage,pile-up -- "${job[@]}" validates drops-last idle-generator
  assert_result "pass ok" "it drops its last batch on purpose"
  assert_output --partial "changes between its 3 epochs"
  assert_output --partial "or of an earlier epoch"
  assert_json "$RECORD" .checked inspected
}

@test "one order in every epoch fails, in a dataset and in a stream" {
  trial --inspect shuffle -- "${job[@]}" one-order validates
  assert_result "fail corrupt" "all of its 3 epochs have one order"
  assert_output --partial "to fix: call set_epoch"
  trial --inspect shuffle -- "${job[@]}" stream one-order
  assert_result "fail corrupt" "have one order"
  trial --inspect shuffle,coverage -- "${job[@]}" stream
  assert_result "pass ok" "changes between its 3 epochs"
}

@test "one order is found in a sampler of the script's own and in a zip, but not in chunks or a sweep" {
  trial --inspect shuffle -- "${job[@]}" stuck-sampler
  assert_result "fail corrupt" "have one order"
  trial --inspect shuffle -- "${job[@]}" zips
  assert_result "fail corrupt" "Numbers.1@0 shuffles, yet all of its 3 epochs"
  for trait in chunks sweeps; do
    trial --inspect shuffle -- "${job[@]}" one-order $trait
    assert_result "skip unsupported" "it takes two epochs"
  done
}

@test "a generator that workers share is found behind one that they do not" {
  trial --inspect draws -- "${job[@]}" own-generator once
  assert_result "fail corrupt" "draw the same random numbers from a Generator of Numbers"
  trial --inspect draws -- "${job[@]}" masks once
  assert_result "fail corrupt" "from a Generator of"
  trial --inspect draws -- "${job[@]}" own-generator seeds-workers
  assert_result "pass ok" "repeats the random draws of another"
}

@test "persistent workers that never learn of the next epoch fail" {
  trial --inspect draws -- "${job[@]}" seeds-samples persistent
  assert_result "fail corrupt" "differ once its workers do not persist"
  trial --inspect draws -- "${job[@]}" seeds-samples
  assert_success
}

@test "one mistake that repeats both the order and the draws is one finding, and two are two" {
  local count traits
  while read -r count traits; do
    # shellcheck disable=SC2086
    run -1 loaderlab suite --shm 64m --filter '^epochs/(each has another|workers and epochs)' --json all.json \
      -- "${job[@]}" $traits
    assert_json all.json '[.records[].verdict] | join(" ")' "fail fail"
    assert_json all.json '.problems | length' "$count"
  done <<'END'
1 reseeds
1 stream persistent
2 one-order own-generator one-worker
END
}

@test "a whole epoch that lacks samples fails, by its dataset's length or by --samples" {
  trial --inspect coverage -- "${job[@]}" half once
  assert_result "fail corrupt" "lacks 24 of the 48 samples in its dataset"
  trial --inspect coverage -- "${job[@]}" short-sampler
  assert_result "fail corrupt" "lacks 1 of the 48 samples"
  trial --samples 47 -- "${job[@]}" short-sampler
  assert_result "pass ok" "has 47 of 47 samples"
  trial --samples 49 -- "${job[@]}" stream once
  assert_result "fail corrupt" "lacks 1 of the 49 samples that --samples names"
  trial --inspect coverage -- "${job[@]}" stream once overpromises
  assert_result "fail corrupt" "lacks 1 of the 49 samples that its __len__ promises"
}

@test "a worker that keeps growing fails, and one whose cache has filled does not" {
  trial --inspect growth -- "${job[@]}" long leaks
  assert_result "fail leak" "a worker grows from batch to batch"
  trial --inspect growth -- "${job[@]}" long forgets-files
  assert_result "fail leak" "a worker opens more files"
  trial --inspect growth -- "${job[@]}" long caches
  assert_result "pass ok" "no worker grew steadily"
}

@test "processes, threads and batches that pile up over epochs fail" {
  trial --inspect pile-up -- "${job[@]}" keeps-iterators
  assert_result "fail leak" "processes pile up"
  trial --inspect pile-up -- "${job[@]}" starts-threads
  assert_result "fail leak" "threads pile up"
  trial --inspect pile-up -- "${job[@]}" keeps-batches
  assert_result "fail leak" "batches in shared memory pile up"
}

@test "the record says what was varied, and the script gets it" {
  trial --check --vary start=spawn --vary workers=1 --vary leave=4 --vary sharing=file_system \
    --fault exec:delay=1ms:who=worker:after=begin -- "${job[@]}" once
  assert_result "pass ok" "num_workers: 2 -> 1"
  assert_json "$RECORD" '[.batches, (.varied | length)]' "[4,4]"
}

@test "a variation that the script cannot take is advice, and one that changes nothing is no pass" {
  trial --check --vary start=spawn -- "${job[@]}" lock once
  assert_result "skip unsupported" "start=spawn: the script cannot take this"
  assert_json "$RECORD" .skip_kind advice
  trial --vary workers=3 -- true
  assert_result "skip unsupported" "found no loader that it could change"
  trial --check --vary workers=3 -- false
  assert_result "inconclusive inconclusive" "the control, which has no fault and no limit, failed"
}

@test "a hook that fails leaves the script alone, and is not blamed on it" {
  trial --expect ok,error -- "${job[@]}" opaque once
  assert_result "inconclusive inconclusive" "no fault of the script: ValueError: not an array"
  assert_output --partial trained
  run -0 loaderlab suite --shm 64m --filter 'nothing goes wrong' -- "${job[@]}" opaque once
  assert_output --partial "It is not watched, since"
}

@test "a script that writes its own ledger is not watched as well" {
  trial --check -- "$PYTHON" -c 'import os, torch
with open(os.environ["LOADERLAB_LEDGER"], "a", buffering=1) as ledger:
    for (number,) in torch.utils.data.DataLoader(range(6)):
        print(f"sample\tmine\t{number}\tx\nbatch\tmine", file=ledger)'
  assert_success
  assert_json "$RECORD" '[.batches, .samples.delivered]' "[6,6]"
}

@test "a bad file that is left out of the dataset passes only if it is named and the rest is right" {
  loaderlab data make photos --count 24 --size 32
  damaged=(--check --data photos --damage empty --expect skipped --controls kept -- "${job[@]}" files)
  trial "${damaged[@]}"
  assert_result "pass skipped" "its samples match those of a run without it"
  trial "${damaged[@]}" silent
  assert_result "fail corrupt" "its dataset has only 23 of the control's 24 samples"
  trial "${damaged[@]}" muddles
  assert_result "inconclusive inconclusive" "whose indices have shifted"
}

@test "the suite needs no option to find the loader and its data, and says what it found" {
  loaderlab data make photos --count 24 --size 32
  run -1 loaderlab suite --shm 64m --json all.json --filter 'record file is cut|empty|pinning fails|no workers' \
    -- "${job[@]}" files silent
  assert_output --partial "Watched through PyTorch: 6 batches, with 2 worker processes."
  assert_output --partial "photos, of which it read 24 .jpg files."
  assert_output --partial "1 scenario does not apply"
  assert_line --regexp '^ +seen: +its dataset has only 23'
  assert_json all.json '[.records[] | "\(.verdict) \(.fidelity)"] | join(", ")' \
    "skip real, pass real, pass simulated, fail real"
}
