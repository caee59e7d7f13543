name: soak
description: Thirty minutes of steady load with a fault every minute

# The seed fixes when each fault comes.
seed: 1

workloads:
  - name: soak
    rate: 500
    arrival: poisson
    producers: 2
    consumers: 2
    keys: 1000
    warmup: 5s
    duration: 30m
    drain: 60s
    # Each comes every five minutes, up to 15 s late.
    faults:
      - kill@30s,every=5m,jitter=15s
      - consumer-crash@1m30s,every=5m,jitter=15s
      - pause@2m30s,for=5s,every=5m,jitter=15s
      - restart@3m30s,every=5m,jitter=15s
      - consumer-outage@4m15s,for=10s,every=5m,jitter=15s
