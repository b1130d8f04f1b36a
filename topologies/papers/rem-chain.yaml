# S. Athuraliya and S. H. Low, "Optimization Flow Control, II: Implementation", IV-B and V-A.4: one long
# flow over n links, and a short one on each. Round trips are 2n + 3 and 7 ms. Here n is 3.
#
# Assumed:
# - Links of 12 packets a millisecond, as in IV-A, and access links with no limit.
# - Packets of 1000 bytes, a price update each millisecond, and buffers that never fill.
# - phi is 1.2327. With 20 links that gives the marking range of Fig. 13, 0.1972 to 0.9876.
# - The smoothed source of II-D, with steps of one packet.
# - "Equilibrium" is the last 6 s of 10.
duration: 10s
warmup: 4s
mtu: 986
topology:
  kind: parking-lot
  rate: 96Mbit
  delays: [1ms, 1ms, 1ms]
  access: {rate: null, delay: 1.25ms}
  buffer: 1s
  queue: {law: rem, classic: same, phi: 1.2327, rule: pc3, gamma: 0.005, alpha: 0.1, delta: 0.1,
          b0: 0}
hosts: [first, last]
links:
  - {ends: [first, s1], delay: 0.75ms}
  - {ends: [last, s4], delay: 0.75ms}
flows:  # a weight of 600 is 12 packets a millisecond, and 800kbit is 0.1
  - &flow {name: long, from: first, to: last, sender: rem, weight: 600, smoothed: true, k: 0.001,
           history: 100, beta: 0.01, x_min: 800kbit,
           paced: false, ignore_loss: true, min_window: 1}
  - {<<: *flow, name: short, from: in*, to: out*}
