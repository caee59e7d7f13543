name: Official images

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.name }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: container addresses, distant: "", ryuk-disabled: "true"}
          - {name: published ports and Ryuk, distant: "1", ryuk-disabled: "false"}
    env:
      MQBENCH_TEST_LAUNCHER: container
      MQBENCH_TEST_DISTANT: ${{ matrix.distant }}
      TESTCONTAINERS_RYUK_DISABLED: ${{ matrix.ryuk-disabled }}
      CGO_ENABLED: "0"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Pull the images
        run: go run ./scripts/images | cut -d' ' -f2 | xargs -n1 docker pull --quiet
      - name: Test the launcher and every backend
        run: go test -p 1 -timeout 20m ./testcontainers ./backends/...
      - name: Test the privileged helper
        if: matrix.distant == ''
        run: go test -exec 'sudo -E' -run Helper -v ./testcontainers
      - name: Check that nothing is left
        if: always()
        run: |
          left=$(
            docker ps --all --quiet --filter label=mqbench.run
            docker volume ls --quiet --filter label=mqbench.run
            docker network ls --quiet --filter label=mqbench.run
          )
          echo "$left"
          test -z "$left"
