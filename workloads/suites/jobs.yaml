name: jobs
description: A few slow jobs among fast ones, and who makes the fast ones wait

workloads:
  # The jobs keep eight workers about 30% busy, so one is nearly always free. A fast job waits only
  # where it is stuck behind a slow one: in a worker's prefetched messages, or in its partition.
  # Compare the p99 of the class fast.
  - name: jobs
    rate: 200
    arrival: poisson
    consumers: 8
    warmup: 2s
    duration: 20s
    classes:
      - name: fast
        share: 98
        handler: 2ms
      - name: slow
        share: 2
        handler: 500ms
    client:
      # Long enough that no prefetched job is delivered again while it waits.
      lease: 30s
    sweep:
      client.prefetch: [1, 10, 100]
