name: durability
description: What each durability level loses to a kill and to a power cut, and what it costs

# Every backend at every level. A level that a broker does not offer is skipped.
targets:
  - sweep:
      durability: [synced, written, none]

defaults:
  warmup: 2s

workloads:
  # The price of safety: the throughput of each level, with no fault.
  - name: throughput
    rate: max
    duration: 8s

  # A kill leaves the page cache intact, so written and synced should both lose nothing.
  - name: kill
    rate: 2000
    duration: 10s
    faults:
      - kill@4s

  # A power cut drops whatever was not synced. It needs root, or --allow-privileged with containers.
  - name: power-cut
    rate: 2000
    duration: 10s
    faults:
      - power-cut@4s
