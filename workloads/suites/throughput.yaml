name: throughput
description: Sustained throughput by message size

workloads:
  # Small messages show the cost of each message, and large ones the cost of each byte.
  # Payloads do not compress. To model text, add compressibility: 0.7, or give your own samples.
  - name: throughput
    rate: max
    warmup: 3s
    duration: 10s
    sweep:
      size: [100B, 1KiB, 10KiB, 100KiB]
