name: matrix

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: ci/lint

  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: ci/setup test userns
      - run: ci/build --strict
      - run: ci/test

  suite:
    name: docker --shm-size ${{ matrix.shm }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shm: [1m, 64m, 1g]
    steps:
      - uses: actions/checkout@v7
      - uses: ./ci/action
        with:
          shm: ${{ matrix.shm }}
          options: --backend docker
          baseline: reports/baselines/reference-${{ matrix.shm }}.txt
          artifact: shm-${{ matrix.shm }}

  report:
    needs: suite
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shm-*
          path: sizes
      - uses: ./ci/action
        with:
          merge: sizes
          artifact: report
      - name: Require every size
        if: ${{ needs.suite.result != 'success' }}
        run: exit 1
