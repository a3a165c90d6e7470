name: Nightly fuzzing

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long to fuzz, at most 5h
        default: 4h

permissions:
  contents: read

# Each night resumes the one before.
concurrency: nightly

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 355
    permissions:
      actions: read
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/build
      - uses: actions/cache/restore@v4
        with:
          path: nightly
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-
      - name: Fuzz, and fail on bugs that the baseline lacks
        id: fuzz
        env:
          TIME: ${{ inputs.time || '4h' }}
        run: build/warpfuzz fuzz --time "$TIME" --out nightly --baseline ci/baseline.txt --disk-cap 500M
      - name: Write the reports
        id: reports
        if: ${{ !cancelled() && steps.fuzz.outcome != 'skipped' }}
        run: |
          mkdir -p results
          build/warpfuzz report nightly -o results/warpfuzz.sarif --json results/findings.json
          build/warpfuzz report nightly -o results/report.html
          build/warpfuzz report nightly >>"$GITHUB_STEP_SUMMARY"
      - name: Prune the corpus
        if: ${{ !cancelled() && steps.fuzz.outcome != 'skipped' }}
        timeout-minutes: 25
        # Status 1 is for a case that fails, which the campaign has already held against the baseline.
        run: |
          build/warpfuzz corpus prune --stale --corpus nightly/corpus || (($? == 1))
          build/warpfuzz corpus prune --corpus nightly/corpus || (($? == 1))
      # A night with a finding fails, and its corpus is worth as much as any other's.
      - uses: actions/cache/save@v4
        if: ${{ always() && steps.fuzz.outcome != 'skipped' }}
        with:
          path: nightly
          key: nightly-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && steps.fuzz.outcome != 'skipped' }}
        with:
          name: nightly-results
          if-no-files-found: error
          path: |
            results
            nightly/findings
            nightly/inputs
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.reports.outcome == 'success' }}
        continue-on-error: true
        with:
          sarif_file: results/warpfuzz.sarif
          category: warpfuzz-nightly

  as-a-dependency:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: ci/test -R tutorial_from_a_git_url

  sanitizers:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Run the tests under AddressSanitizer and UndefinedBehaviorSanitizer
        run: |
          source ci/lib/build.sh
          set_up build
          CUDACXX=$(sh cmake/locate-nvcc.sh "$build_dir") cmake --preset sanitize
          cmake --build --preset sanitize --parallel "$(job_count)"
          ctest --preset sanitize --no-tests=error --parallel "$(job_count)"
      - name: Fuzz warpfuzz's own parsers
        if: ${{ !cancelled() }}
        run: ci/fuzz-parsers --seconds 600
      - uses: actions/upload-artifact@v4
        if: ${{ failure() }}
        with:
          name: parser-faults
          path: build/fuzz-parsers-O1/*-*-*
