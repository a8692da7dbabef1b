#!/usr/bin/env bats
# --restart, on unedited PyTorch scripts. The job peeks at a batch and validates, so its 23rd batch is
# the 20th that it trains on, in its second epoch.

load ../../base/tests/common

setup() {
  cd "$BATS_TEST_TMPDIR" || return
  ENVS=${LOADERLAB_ENVS:-${XDG_CACHE_HOME:-$HOME/.cache}/loaderlab/envs}
  needs_peer torch
  launch=("$ENVS/torch/bin/python")
}

needs_peer() {
  [[ -x $ENVS/$1/bin/python ]] || missing "needs $1: run ci/peers $1"
}

# killed_at BATCH HABIT...
killed_at() {
  trial --restart --fault "batch:signal=KILL:who=all:when=$1" -- "${launch[@]}" \
    "$BATS_TEST_DIRNAME/resuming_torch.py" "${@:2}"
}

assert_resume() {
  assert_json "$RECORD" '[.verdict, .resume.restarts[0].resumed_after, .samples.lost, .samples.duplicated]' "$1"
}

@test "steps tell a loop that passes over batches from one that trains on them again" {
  killed_at 23
  assert_resume '["pass",18,0,0]'
  assert_json "$RECORD" .checked digests
  killed_at 23 replays-epoch
  assert_resume '["fail",18,0,24]'
}

@test "a batch that was fetched ahead is not yet in the checkpoint" {
  killed_at 23 fetches-ahead
  assert_resume '["pass",18,0,0]'
  killed_at 23 fetches-ahead one-late
  assert_resume '["fail",18,4,0]'
}

@test "with no model to go by, a wrapper shows itself how far it fetches ahead" {
  killed_at 23 fetches-ahead no-model
  assert_resume '["pass",18,0,0]'
  killed_at 23 fetches-ahead no-model one-late
  assert_resume '["fail",18,4,0]'
}

@test "a job that accumulates gradients may go back to its last update, and no further" {
  killed_at 23 accumulates
  assert_resume '["pass",16,0,0]'
  killed_at 23 accumulates one-early
  assert_resume '["fail",16,0,4]'
}

@test "an unseeded shuffle is another after the restart, which only matters within an epoch" {
  killed_at 23 unseeded
  assert_json "$RECORD" '[.outcome, .samples.lost > 0]' '["corrupt",true]'
  killed_at 23 unseeded saves-epochs drops-last
  assert_resume '["pass",12,0,0]'
}

@test "other draws are right, and those of an earlier epoch are not" {
  killed_at 23 weighted saves-epochs
  assert_resume '["pass",12,0,0]'
  killed_at 23 weighted saves-epochs seeds-once
  assert_outcome corrupt
  assert_output --partial "epoch 2 has the order of epoch 1"
}

@test "a stream is compared by the fields that are not random" {
  killed_at 23 streams seeds-once
  assert_json "$RECORD" '[.verdict, .checked]' '["pass","fields"]'
  killed_at 23 streams seeds-once one-early
  assert_resume '["fail",18,0,4]'
}

@test "under torchrun, one rank's checkpoint holds for all" {
  launch=("$ENVS/torch/bin/torchrun" --nproc-per-node 2)
  killed_at 30 ranks
  assert_resume '["pass",10,0,0]'
  killed_at 30 ranks forgets-epoch
  assert_outcome corrupt
}

@test "Lightning resumes a StatefulDataLoader, and not a plain one" {
  needs_shared
  needs_peer lightning
  launch=("$ENVS/lightning/bin/python" "$SHARED/cases/scripts/lightning_resume.py")
  trial --restart --fault batch:signal=KILL:who=all:when=6 -- "${launch[@]}" stateful
  assert_resume '["pass",5,0,0]'
  trial --restart --fault batch:signal=KILL:who=all:when=6 -- "${launch[@]}" plain
  assert_json "$RECORD" '[.outcome, (.resume | .lost, .repeated | length)]' '["corrupt",40,40]'
}

@test "batches that torchdata takes to catch up with its state are not the script's" {
  needs_peer trainers
  cat >job.py <<'END'
import os, torch
from torchdata.stateful_dataloader import StatefulDataLoader
loader = StatefulDataLoader(range(64), 4, num_workers=1, snapshot_every_n_steps=4)
if os.path.exists("state.pt"):
    loader.load_state_dict(torch.load("state.pt", weights_only=False))
for _ in loader:
    torch.save(loader.state_dict(), "state.pt")
END
  trial --restart --fault batch:signal=KILL:who=all:when=7 -- "$ENVS/trainers/bin/python" job.py
  assert_resume '["pass",6,0,0]'
}
