# M. Kodama, "Increasing robustness to environmental changes for congestion control mechanisms",
# 4.1 and 4.3: ten Symbiosis flows join one by one, and the later ones meet a standing queue.
#
# Assumed:
# - An eighth of the thesis's rate and buffer, to save time. No flow leaves, and access links have no
#   limit.
# - The oscillation of the thesis's other runs, as it gives none for this one.
# - The measurements come from the switch, so that only the least round trip can be wrong.
# - Packets of 1500 bytes, a fixed gamma of 0.95, and a growth rate of 1.95 a round trip.
duration: 2000s
warmup: 1800s  # as the last flow joins
topology:
  kind: dumbbell
  rate: 12.5Mbit
  rtts: 120ms
  buffer: 125p
  queue: {law: bandwidth}
flows:
  - {name: flow, from: sender1, to: receiver, count: 10, stagger: 2000s,
     sender: symbiosis, adaptive: false, oscillation: 0.3}
