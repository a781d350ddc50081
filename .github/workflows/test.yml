# This is checked by actionlint, and has not run on GitHub.
name: test
on: [push, pull_request]
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # some tests build an earlier release
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - name: Let bubblewrap make namespaces, which Ubuntu restricts
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - name: Run the quick tests. With CI unset, those that need the sandbox skip
        run: env -u CI go test -short ./...
      - run: go test ./e2e/portable

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    steps:
      - name: Keep the line ends of the samples
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go test ./e2e/portable ./internal/support/process
