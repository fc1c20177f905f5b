name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        # The oldest that the command line supports, and the one that Lambda runs.
        node: ["20.19", "24"]
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # The package is also installed from a git URL of this checkout.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: .ci/run
      - name: Lint the packaged template
        run: pipx run cfn-lint==1.47.1 .serverless/cloudformation-template-update-stack.json
