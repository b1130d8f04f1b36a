// The p4price pipeline for v1model. Ingress forwards and admits; egress prices, signals and counts.
#include <core.p4>
#define V1MODEL_VERSION 20200408  // counters and registers take a port as their index
#include <v1model.p4>

#include "parser.p4"
#include "checksum.p4"
#include "forwarding.p4"
#include "ingress.p4"
#include "egress.p4"

control Incoming(inout headers_t hdr, inout metadata_t meta, inout standard_metadata_t standard) {
    Forwarding() forwarding;
    Enqueue() enqueue;

    apply {
        if (standard.checksum_error == 1) {
            meta.is_ip = false;
        }
        bool forwarded;
        forwarding.apply(hdr, meta, standard, forwarded);
        if (forwarded) {
            enqueue.apply(hdr, meta, standard);
        } else {
            mark_to_drop(standard);
        }
    }
}

control Deparse(packet_out packet, in headers_t hdr) {
    apply {
        packet.emit(hdr);
    }
}

@pkginfo(name="p4price")
V1Switch(Parse(), VerifyIpv4(), Incoming(), Dequeue(), UpdateIpv4(), Deparse()) main;
