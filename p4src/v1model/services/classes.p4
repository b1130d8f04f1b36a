// Gives a packet its class, counts its flow, and admits it (Podlesny, "Networking Mechanisms for
// Delay-Sensitive Applications", chapters 4 and 5). Class 1 is RD's class D, or TMD's slow start.
// A port has one entry, so no packet sees half of a change. A plain FIFO port has none.
#ifndef P4PRICE_CLASSES_P4
#define P4PRICE_CLASSES_P4

#include "buffer.p4"
#include "flows.p4"

const bit<8> SERVICE_FIFO = 0;
const bit<8> SERVICE_RD   = 1;
const bit<8> SERVICE_TMD  = 2;

#define IS_CLASS_D(dscp) ((meta.service.delay_dscps >> dscp) & 1 == 1)
#define IS_ACK(hdr, meta) (IS_BARE_TCP(hdr, meta) && hdr.tcp.syn == 0 || meta.is_udp_ack)

control Classify(in headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    CountFlow() count_flow;
    Admit() admit;

    action join_class_1() {
        CLASS_OF(meta.place.queue) = 1;
        meta.service.limit = meta.service.limit_1;
        meta.service.drain_time = meta.service.drain_time_1;
    }

    @id(0x41) @name(".count_flows")
    action count_flows(bit<32> epoch, bit<32> first_slot, bit<32> slots, bit<8> counts_acks) {
        meta.service = { SERVICE_FIFO, 0, epoch, first_slot, slots, counts_acks, 0, 0, 0, 0 };
    }

    @id(0x42) @name(".serve_by_class")
    action serve_by_class(bit<32> epoch, bit<32> first_slot, bit<32> slots, bit<8> counts_acks,
                          bit<32> bytes_0, micros_t drain_time_0, bit<32> bytes_1,
                          micros_t drain_time_1, bit<64> delay_dscps, micros_t deadline,
                          bit<8> generation) {
        meta.service = { SERVICE_RD, delay_dscps, epoch, first_slot, slots, counts_acks,
                         bytes_0, drain_time_0, bytes_1, drain_time_1 };
        meta.ticket = { 0, deadline, generation };
    }

    @id(0x43) @name(".split_buffer")
    action split_buffer(bit<32> epoch, bit<32> first_slot, bit<32> slots, bit<8> counts_acks,
                        bit<32> bytes_0, micros_t drain_time_0, bit<32> bytes_1,
                        micros_t drain_time_1) {
        meta.service = { SERVICE_TMD, 0, epoch, first_slot, slots, counts_acks,
                         bytes_0, drain_time_0, bytes_1, drain_time_1 };
        meta.ticket = { 0, 0xffffffff, 0 };
    }

    @id(0x41) @name(".port_services")
    table port_services {
        key = { standard.egress_spec : exact @name("port"); }
        actions = { count_flows; serve_by_class; split_buffer; @defaultonly NoAction; }
        const default_action = NoAction();
        size = PORTS;
    }

    apply {
        meta.place = { (queue_t)standard.egress_spec, (queue_t)standard.egress_spec,
                       (bit<20>)standard.packet_length };
        if (port_services.apply().hit) {
            if (meta.is_ip) {
                if (HAS_DSCP(hdr, IS_CLASS_D)) {
                    join_class_1();
                    standard.priority = 1;
                    meta.place.law_queue = meta.place.queue;
                } else if (meta.service.kind == SERVICE_TMD && IS_IN_SLOW_START(hdr)) {
                    join_class_1();
                }
                if (meta.service.counts_acks == 1 || !IS_ACK(hdr, meta)) {
                    count_flow.apply(hdr, meta.place.queue, meta.service);
                }
            }
            if (meta.service.kind != SERVICE_FIFO) {
                admit.apply(meta.place.queue, meta.service, meta.ticket, standard);
            }
        }
    }
}

#endif
