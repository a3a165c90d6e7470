name: Check

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: check-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  kernels:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/build
        id: build
      - name: Replay the corpus and run random cases
        run: build/warpfuzz check --baseline ci/baseline.txt --out results --junit results/junit.xml
      - name: Write the reports
        id: reports
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          build/warpfuzz report results -o results/warpfuzz.sarif
          build/warpfuzz report results -o results/report.html
          build/warpfuzz report results >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        with:
          name: check-results
          if-no-files-found: error
          path: results
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        # A repository without code scanning still has the file among the results.
        continue-on-error: true
        with:
          sarif_file: results/warpfuzz.sarif
          category: warpfuzz-check

  lint-and-tests:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/run
