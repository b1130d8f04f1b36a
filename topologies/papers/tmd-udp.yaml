# M. Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", 5.4.6: three UDP flows of
# 10 Mbit/s come and go beside the traffic of tmd.yaml, whose assumptions these share.
duration: 130s
warmup: 5s
mtu: 986
topology:
  kind: dumbbell
  rate: 100Mbit
  rtts: 202ms
  hosts_per_rtt: 25
  spread: 48.5%
  access: {rate: 200Mbit}
  buffer: 250ms
  queue: {service: tmd, count_acks: true, k: 0.5}
hosts: [server]
links:
  - {ends: [server, s1], rate: 200Mbit, delay: 50ms}
flows:
  - &long {name: long, from: sender*, to: receiver, count: 100, stagger: 1s,
           sender: reno, transport: newreno, paced: false, initial_window: 2, min_window: 1}
  - {<<: *long, name: web, from: server, count: 1, stop: 125s,
     traffic: web, arrivals: 100, size: 30000B, shape: 1.3}
  - &udp {name: udp1, from: server, to: receiver, traffic: constant, rate: 10Mbit, size: 958B,
          start: 20s, stop: 80s}
  - {<<: *udp, name: udp2, start: 40s, stop: 100s}
  - {<<: *udp, name: udp3, start: 60s, stop: 120s}
