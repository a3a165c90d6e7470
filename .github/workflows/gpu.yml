# It runs only where the repository variable GPU_RUNNER holds the label of a runner with an NVIDIA GPU. No pull
# request starts it, since that would run a stranger's code on that machine.
name: GPU

on:
  schedule:
    - cron: "43 2 * * 6"
  workflow_dispatch:

permissions:
  contents: read

concurrency: gpu

jobs:
  pack:
    if: ${{ vars.GPU_RUNNER != '' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/build
      - run: ci/pack-gpu build/warpfuzz-gpu.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: warpfuzz-gpu
          path: build/warpfuzz-gpu.tar.gz
          if-no-files-found: error
          retention-days: 1

  test:
    needs: pack
    runs-on: ${{ vars.GPU_RUNNER }}
    timeout-minutes: 60
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: warpfuzz-gpu
      - name: Run the GPU tests
        run: |
          rm -rf warpfuzz-gpu results
          tar -xf warpfuzz-gpu.tar.gz
          warpfuzz-gpu/ci/test-gpu --out "$PWD/results"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gpu-results
          if-no-files-found: error
          path: results
