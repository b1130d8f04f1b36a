# S. Athuraliya and S. H. Low, "Optimization Flow Control, II: Implementation", IV-A: four REM sources
# come and go on a link of 12 packets a millisecond.
#
# Assumed:
# - Packets of 1000 bytes, a price update each millisecond, and a buffer that never fills.
# - The smoothed source of II-D, with steps of one packet. Like Fig. 4, it ignores loss.
# - The round trips in the order that the ideal windows of Table II imply.
# - The first source has 2 s to itself, so the paper's time 0 is 2 s here.
duration: 12s
warmup: 2s
mtu: 986
topology:
  kind: dumbbell
  rate: 96Mbit
  rtts: [7ms, 13ms, 11ms, 9ms]
  buffer: 1s
  queue: {law: rem, classic: same, phi: 1.4, rule: pc3, gamma: 0.005, alpha: 0.1, delta: 0.1, b0: 0}
flows:  # a weight of 600 is 12 packets a millisecond, and 800kbit is 0.1
  - &flow {name: S1, from: sender1, to: receiver, sender: rem, weight: 600, smoothed: true, k: 0.001,
           history: 100, beta: 0.01, x_min: 800kbit,
           paced: false, ignore_loss: true, min_window: 1}
  - {<<: *flow, name: S2, from: sender2, start: 2s}
  - {<<: *flow, name: S3, from: sender3, start: 4s, stop: 10s}
  - {<<: *flow, name: S4, from: sender4, start: 6s, stop: 8s}
