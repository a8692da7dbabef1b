# The whole job is killed, as by a scheduler, and started again with the checkpoints that it wrote.
# Together its runs must give each epoch's samples, as the control does.
# bats file_tags=one-size

load "$LOADERLAB_SCENARIO_LIB"

KILL=signal=KILL:who=all

# Chooses the batches at which to strike. An adapter's job has two epochs, and saves often; of a
# user's command the first run has shown where it saves and where its first epoch ends.
setup_job() {
  requires checkpoints ledger
  if ! is_known_for unedited; then
    workload epochs=2
    MID=30% AGAIN=65% END=51% LATER=80%
    return 0
  fi
  local all=$SUBJECT_BATCHES epoch=${SUBJECT_EPOCH_END:-0} saved=$SUBJECT_FIRST_SAVE
  local interval=$((SUBJECT_SECOND_SAVE > 0 ? SUBJECT_SECOND_SAVE - saved : 0))
  local ranks=$((SUBJECT_RANKS > 1 ? SUBJECT_RANKS : 1))
  ((epoch > 0 && epoch < all)) || epoch=$all
  # Not before its first save, so in a later epoch for a job that saves only between them.
  MID=$((saved < epoch / 2 ? epoch / 2 + ranks : saved < epoch ? saved + ranks : saved + epoch / 3 + ranks))
  MID=$((MID < all ? MID : all))
  AGAIN=$((interval > 0 && MID + interval + ranks <= all ? MID + interval + ranks : MID + 1))
  END=$((epoch + ranks <= all ? epoch + ranks : all))
  LATER=$((epoch < all ? epoch + (all - epoch) * 3 / 4 + 1 : 0))
  if is_known_for is-cut; then
    trial --stop-after "$((all + ranks))batches"
    has whole-epochs || END=0
  fi
}

# restarted N: it is started again so often.
restarted() {
  trial "--restart=$1" --expect-resume
  if has resumes-in-order; then trial --expect-order; fi
  accept ok skipped
}

@test "it is killed at its first batch" {
  setup_job
  trial --fault "batch:$KILL:when=1"
  restarted 1
}

@test "it is killed in mid-epoch" {
  setup_job
  trial --fault "batch:$KILL:when=$MID"
  restarted 1
}

@test "it is killed at an epoch's end" {
  setup_job
  [[ $END != 0 ]] || skip "no epoch ended in the part of the job that is run: give it less data"
  workload checkpoint-every=1
  trial --fault "batch:$KILL:when=$END"
  restarted 1
}

@test "it is killed in a later epoch" {
  setup_job
  [[ $LATER != 0 ]] || does_not_apply "it has only one epoch in the part of the job that is run"
  trial --fault "batch:$KILL:when=$LATER"
  restarted 1
}

@test "it is killed twice" {
  setup_job
  trial --fault "batch:$KILL:when=$MID" --fault "batch:$KILL:when=$AGAIN"
  restarted 2
}

@test "it gets SIGTERM, and a grace period" {
  setup_job
  trial --fault "batch:signal=TERM:who=command:when=$MID"
  restarted 1
}

@test "it is killed while it writes a checkpoint" {
  setup_job
  trial --fault "checkpoint:$KILL:when=50%"
  restarted 1
}

@test "it is killed as it ends its last checkpoint" {
  setup_job
  excludes is-cut "it is not run to its end"
  trial --fault "checkpoint:$KILL:when=100%"
  restarted 1
}
