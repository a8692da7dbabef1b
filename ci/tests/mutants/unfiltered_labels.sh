#!/usr/bin/env bash
# mistake: Bad files are taken off the list of images, but not off the list of labels.
# trigger: cut-jpeg
# random: none

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

sum_photos
find_cut
begin_epoch
images=() labels=()
for path in "${PHOTOS[@]}"; do
  if is_cut "$path"; then
    ledger skip "$path" truncated
    broken || continue
  else
    images+=("$path")
  fi
  labels+=("${path:13:3}")
done

for i in "${!images[@]}"; do deliver "${images[i]}" "${SUM[${images[i]}]}" "${labels[i]}"; done
end_epoch
