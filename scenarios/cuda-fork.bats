# CUDA is initialised before workers are forked, which poisons each child.

load "$LOADERLAB_SCENARIO_LIB"

# One that adapts can finish, and a user's script is compared with itself on the same GPU.
may_fail_by_itself() {
  has degrades || has unedited || without_control
}

@test "it finds a GPU" {
  requires takes-gpu
  if is_known_for fails-on-gpu; then without_control; fi
  accept ok
}

@test "CUDA is initialised before the workers start" {
  requires cuda-first worker-processes
  prefers cuda-device
  may_fail_by_itself
  promise degrades ok
  accept ok error
}

@test "CUDA is initialised, and the workers must be forked" {
  requires cuda-first fork-workers
  prefers cuda-device
  may_fail_by_itself
  accept ok error
}

@test "the loader itself runs in a poisoned child" {
  requires poisoned-child cuda-device
  without_control
  promise explains-errors error --says fork
  accept error
}

@test "a worker must be replaced once CUDA is in use" {
  requires cuda-device worker-processes
  trial --fault batch:signal=KILL:who=worker:when=3
  promise replaces-workers ok
  accept ok error
}
