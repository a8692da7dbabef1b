# The thread that pins batches and copies them to the device gets into trouble.

load "$LOADERLAB_SCENARIO_LIB"

@test "its shared object is unlinked before it opens it" {
  requires pin-thread named-shm folder
  trial --fault shm_open:unlink:who=main
  twin shm-unlinked
  accept ok error
}

@test "registration is refused" {
  requires cuda-device
  calls cudaHostRegister
  trial --fault cudaHostRegister:error=2
  promise degrades ok
  accept ok error
}

@test "pinning fails" {
  requires pin-thread pinned-allocations
  trial --fault cudaHostAlloc:error=2
  accept ok error
}

@test "a copy fails in mid-epoch" {
  requires cuda-device
  trial --fault "cudaMemcpyAsync:error=700:when=4$ONCE_BEGUN"
  promise explains-errors --says 'illegal memory access'
  accept error
}

@test "a logout removes every name in /dev/shm" {
  requires ledger pin-thread named-shm folder
  trial --fault batch:unlink:when=3
  twin shm-unlinked
  races
  accept ok error
}

@test "device memory runs out" {
  requires cuda-device
  calls cudaMalloc
  trial --fault cudaMalloc:error=2
  promise explains-errors --says 'out of memory'
  accept error
}

@test "the device is gone" {
  requires cuda-device
  calls cudaSetDevice
  trial --fault cudaSetDevice:error=100
  promise explains-errors --says 'no CUDA-capable device'
  accept error
}

@test "it cannot start" {
  requires cuda-device worker-processes
  if is_known_for unedited; then prefers pin-thread; fi
  trial --fault "thread:error=EAGAIN:who=main$ONCE_BEGUN"
  accept ok error
}
