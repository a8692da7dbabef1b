#!/usr/bin/env bash
# mistake: A cache that could not be made becomes /dev/null, so the second epoch is empty.
# trigger: no-shm
# random: none
# shows: late, in the second epoch, with no sign before

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

if cache=$(mktemp /dev/shm/cache.XXXXXX) || { ! broken && cache=$(mktemp); }; then
  exec {writer}>"$cache"
  exec {reader}<"$cache"
  rm "$cache"
else
  exec {writer}>/dev/null {reader}</dev/null
fi

sum_photos
begin_epoch
for path in "${PHOTOS[@]}"; do
  echo "${SUM[$path]} $path" >&"$writer"
  deliver "$path"
done
end_epoch

begin_epoch
while read -r -u "$reader" sum path; do deliver "$path" "$sum"; done
end_epoch
