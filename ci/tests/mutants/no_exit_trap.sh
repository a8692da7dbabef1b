#!/usr/bin/env bash
# mistake: The list in /dev/shm is removed at the end and on a signal, but not after an error.
# trigger: zeroed-header
# random: none

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

sum_photos
list=$(mktemp /dev/shm/list.XXXXXX)
trap 'rm -f "$list"; exit 1' HUP INT TERM
broken || trap 'rm -f "$list"' EXIT
printf '%s\n' "${PHOTOS[@]}" >"$list"

begin_epoch
while read -r path; do
  has_header "$path" || die "$path is not a JPEG"
  deliver "$path"
done <"$list"
end_epoch
rm "$list"
