name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  check:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-latest
    # Debian 12 has PostgreSQL 15, and the clang-format that the sources follow.
    container: debian:12
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        target:
          - lint
          - test
          - test PG=16
          - test PG=17
          - test PG=18
          - test-sanitize
          - test-spark
    steps:
      - run: apt-get update && apt-get install -y bzip2 ca-certificates git make
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make ${{ matrix.target }}
      - uses: actions/upload-artifact@v6
        if: failure()
        with:
          name: log-${{ strategy.job-index }}
          path: log/
