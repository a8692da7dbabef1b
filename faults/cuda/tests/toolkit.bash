# For tests that need NVIDIA's toolkit, which need no GPU.
# shellcheck disable=SC2034 # the variables are read by the tests

MODEL=$BUILD/lib/loaderlab/cuda-model

# needs_toolkit MAJOR: sets TOOLKIT.
needs_toolkit() {
  TOOLKIT=${LOADERLAB_ENVS:-${XDG_CACHE_HOME:-$HOME/.cache}/loaderlab/envs}/cuda$1
  [[ -e $TOOLKIT/lib/libcudart.so.$1 ]] || missing "needs NVIDIA's toolkit: run ci/peers cuda$1"
}

needs_no_driver() {
  [[ $(PATH=$PATH:/sbin ldconfig -p) != *libcuda.so.1* ]] || skip "needs a machine with no NVIDIA driver"
}
