#!/usr/bin/env bash
# mistake: A bad file leaves the variable as it was, so the last image is delivered again.
# trigger: zeroed-header
# random: none

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

sum_photos
image=blank
begin_epoch
for path in "${PHOTOS[@]}"; do
  if has_header "$path"; then
    image=${SUM[$path]}
  elif ! broken; then
    ledger skip "$path" "not a JPEG"
    continue
  fi
  deliver "$path" "$image"
done
end_epoch
