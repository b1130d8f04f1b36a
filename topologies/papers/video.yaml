# S. Zimmermann, "Congestion Pricing as Scalable, Efficient and Stable Congestion Control for
# Future IP Networks", 7.3.3: rate-adaptive video streams over three round trips, through RED.
#
# Assumed:
# - The synthetic trace, with levels of about 25, 50 and 100 kB/s. The paper gives no rates.
# - 18 Mbit/s, so that a fair share lies midway between the two lower levels.
# - Packets of 1000 bytes, which makes weight 1 the paper's 20000 bytes a second.
# - The gain of 0.005 is for each frame.
duration: 100s
warmup: 30s
mtu: 986
topology:
  kind: dumbbell
  rate: 18Mbit
  rtts: [20ms, 36ms, 56ms]
  buffer: 1s
  queue: {law: red, classic: same, min_th: 6, max_th: 60, max_p: 0.4, wq: 0.01}
flows:
  - {name: video, from: sender*, to: receiver, count: 60, traffic: video, weight: 1}
