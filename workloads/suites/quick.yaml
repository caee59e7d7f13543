name: quick
description: Latency at a fixed rate, sustained throughput, and a kill under load

# Without targets, every backend that can run here takes part, each at its strongest level.
# To choose:
#
# targets:
#   - postgres
#   - backend: rabbitmq
#     durability: written

# One trial gives figures. It takes several to name a winner.
trials: 1

workloads:
  - name: latency
    rate: 1000
    warmup: 2s
    duration: 6s

  # The backlog is bounded, so this is a rate that the broker sustains.
  - name: throughput
    rate: max
    warmup: 2s
    duration: 6s

  # The broker is killed 3 s after warm-up, and restarted on the same data.
  - name: kill
    rate: 1000
    warmup: 1s
    duration: 8s
    faults:
      - kill@3s

# A threshold that is breached makes the run exit with 3:
#
# thresholds:
#   - rule: p99<50ms
#     workloads: [latency]
