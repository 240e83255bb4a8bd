name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      # Puts micromamba on PATH, with which `npm test` fetches code-server. The runner already has Chrome.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install system packages
        run: |
          sudo apt-get update
          sudo apt-get install -y ripgrep bubblewrap socat openssh-server zsh xvfb
          # Ubuntu otherwise denies bubblewrap the user namespaces that the sandbox is made of.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm test
      - name: Run the in-host suites in desktop VS Code
        run: xvfb-run -a npx vitest run --project editor
        env:
          REINS_EDITOR: desktop
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: |
            test-results/
            dist/reins.vsix
