name: event log
description: Events that three services each read, and can read again from the start.

rate: 5000
size: 512B
p99: 250ms
# The events can be rebuilt from their source, so a power cut may take the last few.
survives: [kill]
features: [fan-out, replay]

workload:
  subscriptions: 3
  keys: 1000
