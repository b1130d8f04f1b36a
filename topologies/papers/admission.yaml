# S. Zimmermann, "Congestion Pricing as Scalable, Efficient and Stable Congestion Control for
# Future IP Networks", 7.2.3: calls of 24.36 kB/s ask for a link that 513 would fill. The aim is 460.
#
# Assumed:
# - The synthetic trace's lowest level, in place of the paper's MPEG-4 traces.
# - A mean holding time of 5 s, and a round trip of 20 ms.
# - RED's settings and the weight, which the paper does not give. They are tuned to its aim.
duration: 100s
warmup: 20s
topology:
  kind: dumbbell
  rate: 100Mbit
  rtts: 20ms
  buffer: 1s
  queue: {law: red, classic: same, min_th: 3, max_th: 9, max_p: 0.1, wq: 0.002}
flows:
  - {name: calls, from: sender1, to: receiver, traffic: calls, load: 460, holding: 5s,
     admission: passive, weight: 0.02}
