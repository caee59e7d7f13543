name: scaling
description: How throughput grows with more producers, and with more consumers

defaults:
  rate: max
  warmup: 2s
  duration: 6s

workloads:
  # Each producer waits for its confirm before it sends again, as a request handler does.
  # The gain comes from the broker sharing one write among many producers.
  - name: producers
    consumers: 2
    client:
      window: 1
    sweep:
      producers: [1, 4, 16, 64]

  # A handler of 2 ms limits one consumer to 500 msg/s, so eight can reach 4,000 at best.
  # Where the broker has partitions, there is one for each consumer.
  - name: consumers
    handler: 2ms
    client:
      prefetch: 50
      # A small backlog, which a single consumer soon drains.
      window: 200
    sweep:
      consumers: [1, 2, 4, 8]
