# Pull requests get a short search. Scheduled runs grow the corpus for them, and prune it once a week.
name: ClusterFuzzLite

on:
  pull_request:
    paths: [src/**, kernels/**, oracles/**, properties/**, corpus/**, fuzz/**, cmake/**, CMakeLists.txt, ci/lib/**,
      ci/fetch-nvcc, .clusterfuzzlite/**, .github/workflows/clusterfuzzlite.yml]
  schedule:
    - cron: "29 3 * * 1-6"
    - cron: "29 3 * * 0"
  workflow_dispatch:

permissions:
  actions: read
  contents: read

concurrency:
  group: clusterfuzzlite-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined]
    steps:
      # Both actions look for .clusterfuzzlite/project.yaml in the workspace, and not in the clone that they build. Without
      # it they run the fuzzers on Ubuntu 20.04, whose C library is too old for what the image builds.
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ github.token }}
          # Host coverage cannot tell which fuzzers a change to a kernel affects.
          keep-unaffected-fuzz-targets: true
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ github.token }}
          mode: >-
            ${{ github.event_name == 'pull_request' && 'code-change'
            || github.event.schedule == '29 3 * * 0' && 'prune' || 'batch' }}
          fuzz-seconds: ${{ github.event_name == 'pull_request' && 600 || 3600 }}
