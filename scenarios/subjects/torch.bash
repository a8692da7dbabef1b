# PyTorch's DataLoader over class folders.

# shellcheck source=scenarios/subjects/programs/workload.bash
source "$ADAPTER_DIR/programs/workload.bash"

adapter_describe() {
  needs_python torch torch
  provides folder ledger pacing random-crops worker-processes worker-timeout named-shm pin-thread
  provides fork-workers spawn-workers fork-server no-workers threads-in-workers custom-collate
  has_module PIL || missing "$SUBJECT_PYTHON has no Pillow: install it there, or run ci/peers torch"
  if has_module cv2; then provides opencv-decoder; fi
  if has_module torchvision; then provides torchvision-decoder; fi
  # torchvision maps its files.
  wants torchvision-decoder || provides read-calls
}

adapter_command() {
  runs_workload torch_loader.py
  runs_dataloader_settings
  trial_options --watch torch
  if wants torchvision-decoder && wants opencv-decoder; then does_not_apply "this column decodes with torchvision"; fi
  if wants torchvision-decoder; then runs --decoder torchvision; fi
  if wants opencv-decoder; then runs --decoder opencv; fi
  if wants custom-collate; then runs --custom-collate; fi
  if wants random-crops; then runs --random-crops; fi
}
