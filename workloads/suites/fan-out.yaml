name: fan-out
description: The cost of giving each message to several subscriptions, and of routing it

# A broker that lacks fan-out or patterns skips the workloads that need them.
defaults:
  warmup: 2s
  duration: 8s

workloads:
  # Deliveries are summed over subscriptions, and each subscription has a ledger of its own.
  - name: throughput
    rate: max
    sweep:
      subscriptions: [1, 4, 16]

  - name: latency
    rate: 250
    subscriptions: 4

  # Messages take the routes by turns. Each binding is one subscription.
  - name: exact-routing
    rate: 500
    routes: [orders, payments, refunds]
    bindings: [orders, payments, refunds]

  - name: pattern-routing
    rate: 500
    routes: [orders.eu, orders.us, payments.eu]
    bindings: ["orders.*", "*.eu"]
