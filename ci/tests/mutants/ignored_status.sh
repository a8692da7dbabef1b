#!/usr/bin/env bash
# mistake: The status of md5sum is ignored, so the file that it could not read is left out.
# trigger: read-error
# random: none

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

begin_epoch
for ((i = 0; i < ${#PHOTOS[@]}; i += 8)); do
  if ! sums=$(md5sum "${PHOTOS[@]:i:8}"); then
    broken || sums=$(md5sum "${PHOTOS[@]:i:8}")
  fi
  while read -r sum path; do deliver "$path" "$sum"; done <<<"$sums"
done
end_epoch
