#!/usr/bin/env bash
# mistake: The loop that polls for a sample logs that it waits, and never checks on the worker.
# trigger: killed-worker
# random: none

# shellcheck source=ci/tests/mutants/lib/common.bash
source "$(dirname "$0")/lib/common.bash"

work() {
  for path in "${PHOTOS[@]}"; do
    echo "${SUM[$path]} $path"
    nap 0.0005
  done
}

sum_photos
exec {queue}<> <(:)
work >&"$queue" &
worker=$!
trap 'kill "$worker" 2>/dev/null || true; wait' EXIT

begin_epoch
for _ in "${PHOTOS[@]}"; do
  polls=0
  until read -r -t 0 -u "$queue"; do
    ((++polls % 50)) || echo "waiting for data" >&2
    if ! broken && ! kill -0 "$worker" 2>/dev/null; then
      read -r -t 0 -u "$queue" || die "the worker died"
    fi
    nap 0.002
  done
  read -r -u "$queue" sum path
  deliver "$path" "$sum"
done
end_epoch
