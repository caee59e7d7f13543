name: Action

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      LOAD: |
        --rate=500
        --duration=2s
        --warmup=1s
    steps:
      - uses: actions/checkout@v5

      - name: Record a baseline
        id: baseline
        uses: ./
        with:
          backends: nats
          trials: 5
          arguments: ${{ env.LOAD }}
          thresholds: |
            lost==0
            p99<1s
          out: baseline
          artifact: baseline

      - name: Compare with it, and breach a threshold
        id: breach
        continue-on-error: true
        uses: ./
        with:
          backends: nats
          trials: 5
          arguments: ${{ env.LOAD }}
          thresholds: p99<1us
          baseline: ${{ steps.baseline.outputs.out }}
          out: breach
          artifact: breach

      - uses: actions/download-artifact@v6
        with:
          name: breach
          path: kept

      - name: The gate failed, and the report was kept
        env:
          OUTCOME: ${{ steps.breach.outcome }}
          EXIT_CODE: ${{ steps.breach.outputs.exit-code }}
        run: |
          test "$OUTCOME" = failure
          test "$EXIT_CODE" = 3
          test -s kept/report.html
