name: job queue
description: Background jobs, where urgent ones overtake the rest and failing ones are set aside.

rate: 300
size: 2KiB
p99: 500ms
survives: [kill, power-cut]
features: [priority, retry, dead-letter]

workload:
  arrival: poisson
  consumers: 8
  handler: 5ms
  classes:
    - {name: urgent, share: 10, priority: 1}
    - {name: normal, share: 90}
  client:
    # A job that a worker has fetched can no longer be overtaken.
    prefetch: 10
