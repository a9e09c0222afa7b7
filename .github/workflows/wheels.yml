name: wheels

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: bash .ci/run

  oldest-versions:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: bash .ci/oldest

  wine:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: >
          apt-get update && apt-get install --yes --no-install-recommends
          cmake ninja-build libeigen3-dev g++-mingw-w64-x86-64-posix wine wine64
      - run: bash .ci/windows

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
        include:
          - os: macos-latest
            openmp: 11.1.0 # The release in scikit-learn's wheels, which shares our process.
          - os: windows-latest
            openmp: 22.1.5
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - if: matrix.openmp
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - if: matrix.openmp
        shell: bash
        run: |
          bash .ci/openmp ${{ matrix.openmp }}
          echo "OPENMP_PREFIX=${GITHUB_WORKSPACE//\\//}/build/openmp" >> "$GITHUB_ENV"
      - run: pipx run cibuildwheel
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.os }}
          path: wheelhouse/*.whl

  sdist:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx run build --sdist
      - uses: actions/upload-artifact@v4
        with:
          name: sdist
          path: dist/*.tar.gz
