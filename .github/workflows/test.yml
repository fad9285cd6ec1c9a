name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, ubuntu-24.04]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - name: Build
        id: build
        run: |
          tools/install-deps build test
          tools/build -DSBDIAG_TESTS=ON
      - name: Test
        run: tools/test
      - name: Selftest
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: build/sbdiag selftest
