name: latency
description: Latency against load, from idle to the highest rate that holds p99 under 100 ms

defaults:
  warmup: 2s
  duration: 10s

workloads:
  # A trial that misses a fixed rate is invalid, so these are rates that every broker reaches.
  # Poisson arrivals are those of many independent users.
  - name: light
    arrival: poisson
    sweep:
      rate: [100, 500, 1000]

  # The search doubles the rate, then bisects. Each try is a point of the curve.
  - name: search
    rate: search
    limit: p99<100ms
