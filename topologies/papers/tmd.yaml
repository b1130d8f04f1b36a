# M. Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", 5.4.2 and 5.4.3: 100 web
# transfers a second, beside 100 long flows.
#
# Assumed:
# - Flows start with two packets, as ns-2's do, and no receiver limits their windows.
# - 25 round trips, evenly spaced from 104 to 300 ms, and starts spread over the first second.
# - Four long flows share each access link, and no traffic flows the other way.
# - No transfer starts in the last 5 s, so that nearly all can finish.
duration: 60s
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
  - {<<: *long, name: web, from: server, count: 1, stop: 55s,
     traffic: web, arrivals: 100, size: 30000B, shape: 1.3}
