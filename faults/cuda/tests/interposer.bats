# Faults under --cuda real. The machine only seems to have a GPU, and the "real" runtime is the
# stand-in, a stub, or NVIDIA's with no driver.

load ../../../base/tests/common.bash
load toolkit.bash

setup() {
  needs_plain_build "a sanitizer's runtime must come before every preloaded library"
  bwrap --dev-bind / / true 2>/dev/null || missing "needs bubblewrap"
  cd "$BATS_TEST_TMPDIR" || return
  unset CUDA_VISIBLE_DEVICES
}

# real STATUS ARGUMENT...: a trial, with its record in record.json.
real() {
  run "-$1" bwrap --dev-bind / / --dev /dev --ro-bind /dev/null /dev/nvidiactl \
    loaderlab run --backend none --cuda real --json record.json "${@:2}"
}

# link_caller NAME RUNTIME: makes NAME.so.
link_caller() {
  cc -O2 -shared -fPIC -I "$ROOT" "$BATS_TEST_DIRNAME/linked_caller.c" "$2" -Wl,-rpath,"${2%/*}" -o "$1.so"
}

# stub_runtime NAME MAJOR VERSION: makes libcudart-NAME.so, named as in a wheel, and its caller NAME.so.
stub_runtime() {
  echo "libcudart.so.$2 { cuda*; };" >versions.map
  cc -shared -fPIC -x c - -Wl,--version-script=versions.map,-soname,"libcudart-$1.so" -o "libcudart-$1.so" <<<"
    int cudaRuntimeGetVersion(int *version) { *version = $3; return 0; }
    int cudaGetDeviceCount(int *count) { return 0; }
    int cudaGetLastError(void) { return 0; }
    int cudaPeekAtLastError(void) { return 0; }"
  link_caller "$1" "$PWD/libcudart-$1.so"
}

PYTHON=(/usr/bin/python3 -c 'import sys; from ctypes import *; exec(sys.argv[1])')

@test "a fault reaches a linked library, whether its runtime is local or global" {
  link_caller caller "$MODEL/libcudart.so.13"
  for scope in RTLD_LOCAL RTLD_GLOBAL; do
    real 0 --fault cudaGetDeviceCount:error=46:when=2 -- "${PYTHON[@]}" "CDLL('./caller.so', $scope).count_devices()"
    assert_output --partial "count 0, peek 0, last 0, again 0
count 46, peek 46, last 46, again 0
count 0, peek 0, last 0, again 0"
    assert_json record.json '[.fidelity, .faults[0].calls]' '["injected",3]'
  done
}

@test "the other calls reach NVIDIA's runtimes 12 and 13" {
  needs_no_driver
  for major in 12 13; do
    needs_toolkit $major
    link_caller caller "$TOOLKIT/lib/libcudart.so.$major"
    real 0 --fault cudaGetDeviceCount:error=46:when=2 -- "${PYTHON[@]}" "CDLL('./caller.so').count_devices()"
    assert_output --regexp 'count 35, .*count 46, peek 46, last 46, .*count 35, peek 35, '
  done
}

@test "of several runtimes, each caller keeps the one that it has without faults" {
  stub_runtime a 12 12010
  stub_runtime b 12 12020
  stub_runtime c 13 13000
  stub_runtime d 11.0 11080
  for scope in RTLD_LOCAL RTLD_GLOBAL; do
    script="
callers = [CDLL('./a.so', $scope), *(CDLL(f'./{name}.so') for name in 'bcd')]
for caller in callers * 2:
    caller.print_version()
    caller.pass_on(byref(c_int()))"
    real 0 --fault cudaGetDeviceCount:error=46 -- "${PYTHON[@]}" "$script"
    assert_output --partial "$("${PYTHON[@]}" "$script")"
    assert_json record.json '.faults[0].count' 8
  done
}

@test "so does one that looks its functions up" {
  stub_runtime a 12 12010
  stub_runtime b 12 12020
  real 0 --fault cudaGetDeviceCount:error=46 -- "${PYTHON[@]}" "
runtimes, number = [CDLL(f'./libcudart-{name}.so') for name in 'ab'], c_int()
for call in [runtime.cudaRuntimeGetVersion for runtime in runtimes]:
    print(call(byref(number)), number.value, runtimes[1].cudaGetDeviceCount(byref(number)))"
  assert_line "0 12010 46"
  assert_line "0 12020 46"
}

@test "a call that comes by way of a jump finds its runtime too" {
  link_caller caller "$MODEL/libcudart.so.12"
  real 0 --fault cudaGetDeviceCount:error=46:when=1 -- "${PYTHON[@]}" "
caller, count = CDLL('./caller.so'), c_int()
print(caller.pass_on(byref(count)), caller.pass_on(byref(count)), count.value)"
  assert_line "46 0 1"
}

@test "an injected last error belongs to its thread, and a real one replaces it" {
  real 0 --fault cudaFree:error=46 -- "${PYTHON[@]}" "
from concurrent.futures import ThreadPoolExecutor
cuda = CDLL('$MODEL/libcudart.so.13')
cuda.cudaFree(None)
print('other', ThreadPoolExecutor().submit(cuda.cudaGetLastError).result(), 'own', cuda.cudaPeekAtLastError())
print('later', cuda.cudaSetDevice(9), cuda.cudaGetLastError(), cuda.cudaGetLastError())"
  assert_line "other 0 own 46"
  assert_line "later 101 101 0"
}

@test "an injected sticky error is followed by what follows a real one" {
  real 0 --fault cudaDeviceSynchronize:error=700:when=1 -- cuda_conformance "$MODEL/libcudart.so.13" injected
  assert_equal "$(grep ^sticky: <<<"$output")" \
    "$(grep -E '^sticky: (cudaDeviceSynchronize|then)' "$BATS_TEST_DIRNAME/conformance.txt")"
}

@test "the reference loader gets its faults, in the runtime's functions and the driver's" {
  loaderlab data make photos --count 24 --size 48x32
  local load=(--env "LD_LIBRARY_PATH=$MODEL" -- loaderlab load photos --device cuda --batch 4 --size 17)
  real 0 --check --fault cudaHostRegister:error=2 "${load[@]}"
  real 0 --fault cudaMemcpyAsync:error=700:when=4 --expect error --expect-output 'illegal memory' "${load[@]}"
  grep -q '^LOADERLAB_WORKING_NVCC:' "$BUILD/CMakeCache.txt" || missing "needs a build with nvcc"
  real 0 --fault cudaLaunchKernel:error=701 --expect error --expect-output 'too many resources' "${load[@]}"
}

@test "what nvcc makes of a launch and a copy is reached, with either default stream" {
  cat >launch.cu <<'END'
#include <stdio.h>
__global__ void kernel() {}
int main()
{
    kernel<<<1, 1>>>();
    printf("launch %d\n", cudaGetLastError());
    printf("copy %d\n", cudaMemcpyAsync(NULL, NULL, 0, cudaMemcpyDefault));
}
END
  for kind in 12:legacy 13:legacy 13:per-thread; do
    needs_toolkit "${kind%:*}"
    "$TOOLKIT/bin/nvcc" --cudart shared --default-stream "${kind#*:}" -L "$TOOLKIT/lib" launch.cu -o launch
    real 0 --fault cudaLaunchKernel:error=701 --fault cudaMemcpyAsync:error=46 \
      --env "LD_LIBRARY_PATH=$TOOLKIT/lib" -- ./launch
    assert_line "launch 701"
    assert_line "copy 46"
  done
}

@test "a program with no runtime finds none, and does not pass" {
  cc -x c - -ldl -o seek <<<'#include <dlfcn.h>
    __attribute__((weak)) int cudaMalloc(void);
    int main(void) { return cudaMalloc || dlsym(0, "cudaMalloc"); }'
  real 3 --fault cudaMalloc:error=2 -- ./seek
  assert_json record.json .outcome not-fired
}

@test "it works beside --trace-cuda and rescue" {
  real 1 --trace-cuda --fault cudaFree:error=46 -- loaderlab rescue -- "${PYTHON[@]}" "
import os
from multiprocessing.shared_memory import SharedMemory
SharedMemory(create=True, size=1).unlink()
cuda = CDLL('$MODEL/libcudart.so.13')
print('results', cuda.cudaSetDevice(0), cuda.cudaFree(None))
os.wait() if os.fork() else os._exit(0)"
  assert_line "results 0 46"
  assert_json record.json '[.outcome, (.cuda_trace.forks | length)]' '["ok",1]'
}
