name: coexistence
description: Four priced flows share a link with four Cubic flows, which get a gentler signal.
duration: 30s
warmup: 10s
topology:
  kind: dumbbell
  rate: 50Mbit
  rtts: 20ms
  hosts_per_rtt: 2
  queue: {law: sbrm}
flows:
  - {name: priced, from: sender1, to: receiver, count: 4, weight: 1}
  - {name: cubic, from: sender2, to: receiver, count: 4, sender: cubic, ecn: true}
