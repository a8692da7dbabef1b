# An SPDL pipeline over class folders. It decodes in threads.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python spdl spdl
  needs_module spdl PIL
  provides folder ledger pacing read-calls worker-threads worker-timeout strict
}

adapter_command() {
  runs_workload spdl_loader.py
  if wants strict; then runs --strict; fi
  if wants worker-timeout; then runs --timeout 3; fi
}
