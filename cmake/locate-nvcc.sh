#!/bin/sh
# Usage: locate-nvcc.sh BUILD_DIR
# Prints the path of the first nvcc of CUDA 12 or later, or exits with status 1.
# CMake and ci/ both ask here, so they agree; ci/ asks before CMake may be installed.

for nvcc in "$1/cuda/bin/nvcc" "$(command -v nvcc)" "${CUDA_HOME:+$CUDA_HOME/bin/nvcc}" \
  "${CUDA_PATH:+$CUDA_PATH/bin/nvcc}" "${WARPFUZZ_SYSTEM_ROOT:-}/usr/local/cuda/bin/nvcc"; do
  major=$("$nvcc" --version 2>/dev/null | sed -n 's/.*release \([0-9][0-9]*\)\..*/\1/p')
  if [ "${major:-0}" -ge 12 ]; then
    printf '%s\n' "$nvcc"
    exit 0
  fi
done
exit 1
