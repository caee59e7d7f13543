name: payments
description: Payments that may lose nothing, even when a server dies or the whole site loses power.

rate: 200
size: 1KiB
p99: 250ms
nodes: 3
survives: [node-loss, power-cut]
outage: 60s
