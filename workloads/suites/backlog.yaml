name: backlog
description: How fast a backlog drains, and what that does to publishing

workloads:
  # The measured window gives the normal publish latency. Then the consumers stop until the backlog
  # has built up, and drain it while the producer goes on at its rate.
  # To see a broker read from disk, make the backlog larger than the machine's memory.
  - name: drain
    rate: 500
    size: 4KiB
    consumers: 2
    warmup: 2s
    duration: 8s
    drain: 60s
    sweep:
      backlog: [32MiB, 256MiB]
