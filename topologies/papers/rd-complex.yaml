# M. Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", 4.6.4: the complex topology.
# Half of the flows cross provider Z's link, and then all cross provider Y's. Both have S-RD.
#
# Assumed, beyond what rd-simple.yaml lists:
# - Y's link has 200 Mb/s, for twice the flows. The paper gives it only in a drawing, but says that
#   both links are bottlenecks. At 100 Mb/s, Z's would be a third idle.
# - Five round trips on each side, evenly spaced from 64 to 300 ms.
# - 30 s in place of 60 s, of which the first 10 s are left out.
duration: 30s
warmup: 10s
mtu: 986
hosts: [h1, h2, h3, h4, h5, k1, k2, k3, k4, k5, g]
switches: [z1, y1, y2]
links:
  - {ends: [z1, y1], rate: 100Mbit, buffer: 250ms, delay: 20ms,
     queue: {service: srd, count_acks: true, k: 2, d: 10ms}}
  - {ends: [y1, y2], rate: 200Mbit, buffer: 250ms, delay: 10ms,
     queue: {service: srd, count_acks: true, k: 2, d: 15ms}}
  - {ends: [y2, g]}
  - {ends: [h1, z1], delay: 2ms}
  - {ends: [h2, z1], delay: 31.5ms}
  - {ends: [h3, z1], delay: 61ms}
  - {ends: [h4, z1], delay: 90.5ms}
  - {ends: [h5, z1], delay: 120ms}
  - {ends: [k1, y1], delay: 22ms}
  - {ends: [k2, y1], delay: 51.5ms}
  - {ends: [k3, y1], delay: 81ms}
  - {ends: [k4, y1], delay: 110.5ms}
  - {ends: [k5, y1], delay: 140ms}
flows:
  - &flow {name: r-far, from: h*, to: g, count: 50, stagger: 2s,
           sender: reno, transport: newreno, paced: false, initial_window: 1, min_window: 1}
  - {<<: *flow, name: d-far, class: delay}
  - {<<: *flow, name: r-near, from: k*}
  - {<<: *flow, name: d-near, from: k*, class: delay}
  - {<<: *flow, name: back-r-far, from: g, to: h*}
  - {<<: *flow, name: back-d-far, from: g, to: h*, class: delay}
  - {<<: *flow, name: back-r-near, from: g, to: k*}
  - {<<: *flow, name: back-d-near, from: g, to: k*, class: delay}
  - &web {<<: *flow, name: web-r, from: h3, count: 1,
          traffic: web, arrivals: 50, size: 28020B, shape: 1.3}  # 30 packets
  - {<<: *web, name: web-d, class: delay}
