#include "link.h"

#include <cmath>

#include <ns3/fifo-queue-disc.h>

Wire::Wire(Node &peer, uint32_t peer_port, int64_t delay_ns)
    : peer(peer), peer_port(peer_port), delay_ns(delay_ns), timer([this] { deliver(); }) {}

void Wire::carry(const FramePtr &frame, int64_t sent, int64_t now) {
    int64_t arrival = sent + delay_ns;
    if (frames.empty()) {
        if (arrival == now)
            return peer.receive(frame, peer_port, now);
        timer.ring_by(arrival, now);
    }
    frames.emplace_back(arrival, frame);
}

void Wire::deliver() {
    int64_t now = now_ns();
    while (!frames.empty() && frames.front().first <= now) {
        peer.receive(frames.front().second, peer_port, now);
        frames.pop_front();
    }
    if (!frames.empty()) {
        frames.front().second->prefetch();
        timer.ring_by(frames.front().first, now);
    }
}

Port::Port(Node &peer, uint32_t peer_port, int64_t delay_ns)
    : wire(peer, peer_port, delay_ns), timer([this] { transmit(now_ns()); }) {}

void Port::shape(double rate_bps, ns3::Ptr<ns3::QueueDisc> disc) {
    ns_per_byte = 8e9 / rate_bps;
    queue = disc;
    queue->Initialize();
}

void Port::send(const FramePtr &frame, int64_t now, int64_t lag) {
    if (!queue)
        return wire.carry(frame, now + lag, now);
    lag_ns = lag;
    if (queue->Enqueue(frame)) {
        waiting = true;
        transmit(now);
    }
}

void Port::launch(const FramePtr &frame, int64_t now) {
    double busy = frame->length * ns_per_byte - (free_at == now ? rounding : 0);
    free_at = now + int64_t(std::ceil(busy));
    rounding = (free_at - now) - busy;
    wire.carry(frame, free_at + lag_ns, now);
}

void Port::transmit(int64_t now) {
    while (free_at <= now) {
        FramePtr frame = ns3::StaticCast<Frame>(queue->Dequeue());
        waiting = frame && queue->GetNPackets();
        if (!frame)
            return;
        if (on_departure)
            on_departure(*frame, now);
        launch(frame, now);
        if (!waiting) {
            queue->Dequeue(); // RED and FQ-CoDel learn that they are idle from a vain request
            return;
        }
    }
    timer.ring_by(free_at, now);
}

void Node::shape(uint32_t port, double rate_bps, uint32_t buffer_bytes) {
    auto fifo = ns3::CreateObject<ns3::FifoQueueDisc>();
    fifo->SetMaxSize(ns3::QueueSize(ns3::BYTES, buffer_bytes));
    ports.at(port)->shape(rate_bps, fifo);
}
