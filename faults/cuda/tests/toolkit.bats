# Our declarations and the stand-in, held against NVIDIA's headers and libraries.

load ../../../base/tests/common.bash
load toolkit.bash

# check_declarations DIRECTORY: where base/cuda_api.h is taken from.
check_declarations() {
  local headers=("$TOOLKIT"/targets/*/include)
  cc -std=c11 -fsyntax-only -Wall -Werror -Wno-deprecated-declarations -I "$1" \
    -isystem "${headers[0]}" "$BATS_TEST_DIRNAME/declarations.c"
}

@test "our declarations agree with the headers of runtimes 12 and 13" {
  for major in 12 13; do
    needs_toolkit $major
    check_declarations "$ROOT"
  done
}

@test "a wrong parameter or constant would not" {
  needs_toolkit 13
  mkdir "$BATS_TEST_TMPDIR/base"
  sed 's/(void \*\*memory, size_t bytes)/(void **memory, int bytes)/; s/, 712)/, 711)/' \
    "$ROOT/base/cuda_api.h" >"$BATS_TEST_TMPDIR/base/cuda_api.h"
  run ! check_declarations "$BATS_TEST_TMPDIR"
  assert_output --partial 'failed: "__typeof__(cudaMalloc)"'
  assert_output --partial 'failed: "cudaErrorHostMemoryAlreadyRegistered"'
}

@test "the stand-in behaves as conformance.txt says, as runtime 12 and as 13" {
  for major in 12 13; do
    run --separate-stderr env -u CUDA_VISIBLE_DEVICES cuda_conformance "$MODEL/libcudart.so.$major"
    assert_output "$(<"$BATS_TEST_DIRNAME/conformance.txt")"
  done
}

@test "its error texts are NVIDIA's, and so are its symbols and their versions" {
  symbols() { nm -D --defined-only "$1" | awk '$3 ~ /^cuda/ { print $3 }' | sort; }
  for major in 12 13; do
    needs_toolkit $major
    real=$TOOLKIT/lib/libcudart.so.$major
    run -0 cuda_conformance "$MODEL/libcudart.so.$major" texts
    assert_line --partial "700: cudaErrorIllegalAddress"
    assert_output "$(cuda_conformance "$real" texts)"
    run -0 comm -23 <(symbols "$MODEL/libcudart.so.$major") <(symbols "$real")
    # The toolkit for 12 is older than this call.
    assert_equal "${output/cudaGetDriverEntryPointByVersion@@libcudart.so.12/}" ""
  done
}

@test "the kernel compiles with nvcc 12 and 13, and 12 assembles both for an H100" {
  needs_toolkit 12
  assembler=$TOOLKIT/bin/ptxas
  for major in 12 13; do
    needs_toolkit $major
    ptx=$BATS_TEST_TMPDIR/$major.ptx
    cmake -DNVCC="$TOOLKIT/bin/nvcc" -DROOT="$ROOT" -DPTX="$ptx" \
      -P "$ROOT/loader/device/kernel/CompilePtx.cmake"
    "$assembler" -arch=sm_90 "$ptx" -o "$ptx.cubin"
    run -0 cat "$ptx"
    assert_output --partial ".entry loaderlab_normalise("
    # Anything but exact division, or a fused operation, would round unlike the CPU.
    assert_output --partial div.rn.f32
    refute_output --regexp 'fma\.|\.approx|div\.full|\.ftz'
  done
}
