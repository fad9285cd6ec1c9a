name: release

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates curl
      - uses: mamba-org/setup-micromamba@v2
      - run: tools/release
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  # These very files, and no build of the runner's own.
  try:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-15, platform: macos-arm64 }
          - { os: ubuntu-24.04, platform: linux-x86_64 }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - name: Unpack
        run: |
          (cd dist && shasum -a 256 --check SHA256SUMS)
          tar -xzf dist/sbdiag-*-${{ matrix.platform }}.tar.gz --strip-components=1 -C "$RUNNER_TEMP"
          if [ "$(uname)" = Darwin ]; then codesign --verify --strict "$RUNNER_TEMP/bin/sbdiag"; fi
      - name: Selftest
        run: |
          trap 'cat selftest.md >> "$GITHUB_STEP_SUMMARY"' EXIT
          "$RUNNER_TEMP/bin/sbdiag" selftest --report selftest.md
      - name: Test
        run: tools/test "-DSBDIAG_PROGRAM=$RUNNER_TEMP/bin/sbdiag"

  # Only a draft, which nobody sees until the owner publishes it.
  draft:
    needs: try
    if: ${{ github.ref_type == 'tag' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "" dist/*.tar.gz dist/SHA256SUMS dist/npm/*.tgz
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
