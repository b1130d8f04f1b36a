// The ns-3 shell of hosts/media: it supplies the time, and moves the datagrams.
#include <cstring>

#include "traffic.h"

extern "C" {
#include "media/media.h"
#include "transport/wire.h"
}

namespace {
class MediaFlow : public Flow {
  public:
    MediaFlow(const Placement &at, p4m_plan *plan)
        : Flow(at), client(at.source, at.destination, UDP, at.marking, nullptr),
          server(at.destination, at.source, UDP, at.marking, &client) {
        if (!p4m_source_init(&source, plan))
            throw std::bad_alloc();
        client.receive = [this](Frame &frame, int64_t now) {
            p4m_source_receive(&source, now, frame.transport() + UDP_BYTES, P4T_HEADER_BYTES);
            progress.rtt_ns = source.rtt_ns;
            wake(now);
        };
        server.receive = [this](Frame &frame, int64_t now) { answer(frame, now); };
        timer.ring_by(at.start_ns, 0);
    }

  private:
    static void send(Endpoint &from, const uint8_t *header, uint32_t payload_bytes, int64_t now) {
        constexpr uint32_t CAPTURED = UDP_BYTES + P4T_HEADER_BYTES;
        FramePtr frame = from.frame(CAPTURED + payload_bytes, CAPTURED, ECT_1);
        std::memcpy(frame->transport() + UDP_BYTES, header, P4T_HEADER_BYTES);
        from.host.send(frame, now);
    }

    void wake(int64_t now) override {
        uint8_t header[P4T_HEADER_BYTES];
        uint32_t payload_bytes;
        while (p4m_source_poll(&source, now, header, &payload_bytes))
            send(client, header, payload_bytes, now);
        if (uint64_t deadline = p4m_source_deadline(&source); deadline != P4M_NEVER)
            timer.ring_by(deadline, now);
    }

    void answer(Frame &frame, int64_t now) {
        uint8_t reply[P4T_HEADER_BYTES];
        size_t bytes = frame.length - frame.transport_offset() - UDP_BYTES;
        if (p4m_sink_receive(&sink, frame.transport() + UDP_BYTES, bytes, frame.traffic_class(),
                             reply) > 0)
            send(server, reply, 0, now);
        progress.received_bytes = sink.received_bytes;
    }

    Endpoint client, server;
    p4m_source source;
    p4m_sink sink = {};
};
} // namespace

Flow *new_media_flow(const Placement &at, p4m_plan *plan) {
    return new MediaFlow(at, plan);
}
