name: Build warpfuzz
description: Installs the packages and nvcc that are missing, and builds in build/ through a compiler cache.
inputs:
  target:
    description: What Ninja builds
    default: warpfuzz
runs:
  using: composite
  steps:
    - uses: actions/cache@v4
      with:
        path: build/cuda
        key: nvcc-${{ runner.arch }}-${{ hashFiles('ci/fetch-nvcc') }}
    - uses: actions/cache@v4
      with:
        path: ~/.cache/ccache
        key: ccache-${{ inputs.target }}-${{ github.sha }}
        restore-keys: ccache-${{ inputs.target }}-
    - shell: bash
      env:
        TARGET: ${{ inputs.target }}
        CCACHE_MAXSIZE: 300M
      run: |
        source ci/lib/build.sh
        has_command ccache || apt_install ccache
        set_up build
        configure -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CUDA_COMPILER_LAUNCHER=ccache
        build "$TARGET"
