#!/usr/bin/env bash
# mistake: The end of a worker's pipe is taken for the end of its share.
# trigger: killed-worker
# random: seeded

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

work() {
  for ((i = $1; i < ${#PHOTOS[@]}; i += 2)); do
    echo "${SUM[${PHOTOS[i]}]} ${PHOTOS[i]}"
    nap 0.001
  done
}

shuffle 7
sum_photos
exec {even}< <(work 0)
exec {odd}< <(work 1)
pipes=("$even" "$odd")

begin_epoch
for i in "${!PHOTOS[@]}"; do
  if read -r -u "${pipes[i % 2]}" sum path; then
    deliver "$path" "$sum"
  elif ! broken; then
    deliver "${PHOTOS[i]}"
  fi
done
end_epoch
wait
