name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - python: "3.14"
          - python: "3.14"
            options: --lowest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: >
          sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends
          caddy curl fish fzf groff jq microsocks nginx-light tinyproxy-bin zsh
      # The runner has Chromium and npm, but Ubuntu would refuse the browser its sandbox.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: python3 scripts/check.py ${{ matrix.options }}
