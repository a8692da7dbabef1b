#!/usr/bin/env bash
# mistake: A declared skip is followed by break, not continue, so the rest of the epoch is lost.
# trigger: cut-jpeg
# random: none

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

sum_photos
find_cut
begin_epoch
for path in "${PHOTOS[@]}"; do
  if is_cut "$path"; then
    ledger skip "$path" truncated
    if broken; then break; else continue; fi
  fi
  deliver "$path"
done
end_epoch
