#!/usr/bin/env bash
# mistake: The index has moved on when the skip is declared, so it names the next file.
# trigger: zeroed-header
# random: seeded

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

shuffle 3
sum_photos
begin_epoch
i=0
while ((i < ${#PHOTOS[@]})); do
  path=${PHOTOS[i++]}
  if has_header "$path"; then
    deliver "$path"
  elif broken; then
    ledger skip "${PHOTOS[i % ${#PHOTOS[@]}]}" "not a JPEG"
  else
    ledger skip "$path" "not a JPEG"
  fi
done
end_epoch
