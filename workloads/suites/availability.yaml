name: availability
description: Outage and loss when a cluster of three loses a node

# Every backend that can run as a cluster.
targets:
  - nodes: 3

# A failover can take 10 to 15 s. Each fault lasts longer than that, so that the cluster has to
# act, and the load goes on afterwards, so that the recovery is measured.
defaults:
  rate: 500
  warmup: 2s
  duration: 35s
  drain: 60s

workloads:
  - name: leader-killed
    faults:
      - kill@4s,node=leader,for=20s

  - name: leader-lost
    duration: 30s
    faults:
      - kill@4s,node=leader,for=ever

  # Clients should hardly notice this one.
  - name: follower-killed
    faults:
      - kill@4s,node=follower,for=20s

  # Each node in turn is stopped gracefully and started again, as in an upgrade.
  - name: rolling-restart
    duration: 50s
    faults:
      - restart@4s,node=all

  # A frozen leader keeps its connections open, so only timeouts reveal it.
  - name: leader-paused
    faults:
      - pause@4s,node=leader,for=20s

  # Clients still reach the leader, but its peers do not. This needs containers.
  - name: leader-partitioned
    faults:
      - partition@4s,node=leader,for=20s
