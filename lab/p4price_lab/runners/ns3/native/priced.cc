// The ns-3 shell of hosts/transport: it supplies the time, and moves the datagrams.
#include <cstring>
#include <utility>

#include <ns3/rng-seed-manager.h>

#include "transfer.h"

extern "C" {
#include "transport/transport.h"
}

namespace {
// Any token will do where nobody forges packets.
constexpr uint32_t TOKEN = 1;
constexpr uint64_t MAX_WINDOW = 1 << 24;

class PricedTransfer : public Transfer {
  public:
    explicit PricedTransfer(const TransferSpec &spec)
        : spec(spec), protocol(spec.marking.slow_start_bit ? TCP : UDP),
          carrier_bytes(protocol == TCP ? TCP_BYTES : UDP_BYTES),
          client(spec.source, spec.destination, protocol, spec.marking, nullptr),
          server(spec.destination, spec.source, protocol, spec.marking, &client),
          timer([this] { wake(); }) {
        p4t_config config = {
            spec.sender.law,           spec.bytes, uint16_t(spec.sender.segment_bytes), 0, 0, 0,
            uint8_t(spec.marking.dscp)};
        if (config.law.signal == P4P_SIGNAL_EXPLICIT)
            client.add_price_option();
        config.frame_bytes =
            client.overhead_bytes() + carrier_bytes + P4T_HEADER_BYTES + config.segment_bytes;
        config.seed = uint32_t(ns3::RngSeedManager::GetRun() << 16) + client.serial;
        p4t_sender_init(&sender, &config);
        if (!p4t_receiver_init(&receiver, TOKEN, std::min(sender.segments, MAX_WINDOW)))
            throw std::bad_alloc();
        tos = p4t_data_tos(&config.law);
        if (!spec.marking.dscp)
            client.set_traffic_class(tos);
        client.receive = [this](Frame &frame, int64_t now) { take_reply(frame, now); };
        server.receive = [this](Frame &frame, int64_t now) { take_data(frame, now); };
        wake();
    }

    ~PricedTransfer() override {
        spec.progress.window = spec.progress.view.fallback = 0;
        p4t_sender_free(&sender);
        p4t_receiver_free(&receiver);
    }

    void stop() override {
        p4t_sender_finish(&sender);
        wake();
    }

  private:
    void send(Endpoint &from, const uint8_t *header, uint32_t header_bytes, uint32_t payload_bytes,
              int64_t now) {
        uint32_t captured = carrier_bytes + header_bytes;
        Ecn ecn = &from == &client ? Ecn(p4t_sender_ecn(&sender)) : ECT_1;
        FramePtr frame = from.frame(captured + payload_bytes, captured, ecn);
        if (protocol == TCP)
            fill_tcp_header(frame->transport(), header[0]);
        std::memcpy(frame->transport() + carrier_bytes, header, header_bytes);
        from.host.send(frame, now);
    }

    void fill_tcp_header(uint8_t *tcp, uint8_t type) const {
        bool handshake = type == P4T_OPEN || type == P4T_ACCEPT;
        bool starting = type == P4T_DATA && p4p_in_slow_start(&sender.law) && !sender.recovering;
        std::memset(tcp + 4, 0, TCP_BYTES - 4);
        tcp[12] = client.tcp_offset_byte(TCP_BYTES, handshake || starting);
        tcp[13] = (handshake ? SYN : 0) | (type == P4T_OPEN ? 0 : ACK);
    }

    size_t datagram_bytes(const Frame &frame) const {
        return frame.length - frame.transport_offset() - carrier_bytes;
    }

    void wake() {
        if (p4t_sender_done(&sender))
            delete this;
        else
            pump(now_ns());
    }

    void pump(int64_t now) {
        uint64_t deadline;
        while ((deadline = p4t_sender_deadline(&sender)) <= uint64_t(now)) {
            uint8_t header[P4T_HEADER_BYTES];
            p4t_chunk chunk;
            if (p4t_sender_poll(&sender, now, header, &chunk))
                send(client, header, sizeof header, chunk.length, now);
        }
        // With no deadline it is done, and the timer deletes it from outside any delivery.
        timer.ring_by(deadline == P4T_NEVER ? now : deadline, now);
    }

    void take_reply(Frame &frame, int64_t now) {
        p4t_sender_receive(&sender, now, frame.transport() + carrier_bytes, datagram_bytes(frame));
        spec.progress.rtt_ns = sender.smoothed_rtt_ns;
        spec.progress.window = double(sender.law.window) / P4P_ONE;
        p4t_sender_describe(&sender, &spec.progress.view);
        if (spec.progress.view.fallback)
            spec.progress.unread_fallback = spec.progress.view.fallback;
        if (!spec.marking.dscp)
            client.set_traffic_class(tos | p4t_sender_tos_bits(&sender));
        pump(now);
    }

    void take_data(Frame &frame, int64_t now) {
        uint8_t reply[P4T_ACK_BYTES];
        p4t_chunk fresh;
        const uint8_t *price = frame.price();
        p4t_signals signals = {frame.traffic_class(), price != nullptr,
                               price ? p4t_get32(price) : 0};
        uint64_t had_bytes = receiver.received_bytes;
        size_t reply_bytes = p4t_receiver_receive(&receiver, frame.transport() + carrier_bytes,
                                                  datagram_bytes(frame), &signals, &fresh, reply);
        if (reply_bytes)
            send(server, reply, reply_bytes, 0, now);
        spec.progress.received_bytes += receiver.received_bytes - had_bytes;
        spec.progress.marks += (signals.tos & CE) == CE;
        if (spec.on_arrival && p4t_receiver_done(&receiver))
            std::exchange(spec.on_arrival, nullptr)(now);
    }

    TransferSpec spec;
    // The slow-start bit is TCP's, so a flow that sets it carries its datagrams in TCP headers.
    const Protocol protocol;
    const uint32_t carrier_bytes;
    Endpoint client, server;
    uint8_t tos; // of DATA, but for the law's four bits
    p4t_sender sender;
    p4t_receiver receiver;
    Timer timer;
};
} // namespace

Transfer *start_priced(const TransferSpec &spec) {
    return new PricedTransfer(spec);
}
