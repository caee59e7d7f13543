name: database-queue
description: A PostgreSQL queue over time, tuned or textbook, with and without a long transaction

# An open transaction keeps vacuum from removing dead rows, which every claim must then step over.
targets:
  - backend: postgres
    sweep:
      design: [tuned, textbook]
      long-transaction: [false, true]

workloads:
  # Dead rows take minutes to tell. Read the timelines of latency, dead rows and table size.
  # A queue that falls behind the rate makes its trial invalid, and its timeline shows when it did.
  - name: steady
    rate: 1000
    consumers: 4
    warmup: 5s
    duration: 3m
    drain: 60s
