#!/usr/bin/env bash
# mistake: A retry appends to the output of the failed attempt, so seven samples come twice.
# trigger: read-error
# random: seeded

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

shuffle 11
begin_epoch
for ((i = 0; i < ${#PHOTOS[@]}; i += 8)); do
  sums='' tries=0
  until sums+=$(md5sum "${PHOTOS[@]:i:8}"); do
    ((++tries < 3)) || die "cannot read a batch"
    if broken; then sums+=$'\n'; else sums=''; fi
  done
  while read -r sum path; do deliver "$path" "$sum"; done <<<"$sums"
done
end_epoch
