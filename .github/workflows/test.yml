name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      # Puts micromamba on PATH, with which `npm test` fetches its programs. The runner already has Chrome and Xvfb.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Let bubblewrap make the user namespaces that the sandbox is made of
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install Wine, which `npm test` can only do as root
        run: sudo apt-get update && sudo apt-get install --no-install-recommends wine wine64
      - run: .ci/run
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: |
            test-results/
            dist/reins.vsix

  desktop:
    name: desktop VS Code (${{ matrix.os }})
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, install: sudo apt-get update && sudo apt-get install zsh fish, display: xvfb-run -a }
          # The terminal's scripts run in Apple's bash 3.2 here.
          - { os: macos-15, install: brew install fish, display: "" }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: ${{ matrix.install }}
      - run: npm ci --ignore-scripts
      - run: ${{ matrix.display }} npx vitest run --project editor
        env:
          REINS_EDITOR: desktop

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci --ignore-scripts
      - run: npx vitest run --project unit --project scenario --project cli

  windows:
    runs-on: windows-2025
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci --ignore-scripts
      # The other tests are written for a POSIX shell.
      - run: npx vitest run test/windows test/unit/core/permissions/powershell.test.ts
