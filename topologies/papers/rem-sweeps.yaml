# S. Athuraliya and S. H. Low, "Optimization Flow Control, II: Implementation", V-A.1 to V-A.3: equal
# REM sources on one link. This is the sweep over the load, at 20 sources.
#
# Assumed:
# - Packets of 1000 bytes, and a price update each millisecond.
# - The smoothed source of II-D, with steps of one packet. Like Fig. 4, it ignores loss.
# - The first sweep's weight, 12.5 packets a millisecond, holds in the other two.
# - "Equilibrium" is the last 5 s of 20. Under a full buffer the price needs 10 s to reach 50.
duration: 20s
warmup: 15s
mtu: 986
topology:
  kind: dumbbell
  rate: 200Mbit
  rtts: 10ms
  buffer: 50 packets
  queue: {law: rem, classic: same, phi: 1.05, rule: pc3, gamma: 0.001, alpha: 0.1, delta: 0.1,
          b0: 0}
flows:
  - {name: sources, from: sender1, to: receiver, count: 20, sender: rem, weight: 625,
     smoothed: true, k: 0.001, history: 100, beta: 0.01, x_min: 800kbit,
     paced: false, ignore_loss: true, min_window: 1}
