// Reads as far as the TCP header or UDP's first byte. On v1model a parser error drops nothing: what
// was not extracted stays in the payload, so a wire passes any frame as it came.
#ifndef P4PRICE_PARSER_P4
#define P4PRICE_PARSER_P4

#include "../shared/headers.p4"

error { MalformedIp }

// In another program, it takes over behind that program's Ethernet header.
parser Parse(packet_in packet, out headers_t hdr, inout metadata_t meta,
#ifdef P4PRICE_BEHIND_ETHERNET
             in standard_metadata_t standard, in bit<16> ethertype) {
#else
             inout standard_metadata_t standard) {
#endif
    bit<16> options_bytes = 0;

    state start {
        meta.link_header_bytes = 14;
#ifdef P4PRICE_BEHIND_ETHERNET
        transition select(ethertype) {
#else
        packet.extract(hdr.ethernet);
        transition select(hdr.ethernet.ethertype) {
#endif
            ETHERTYPE_CTAG: outer_vlan;
            ETHERTYPE_STAG: outer_vlan;
            ETHERTYPE_IPV4: ipv4;
            ETHERTYPE_IPV6: ipv6;
            default: accept;
        }
    }

    state outer_vlan {
        packet.extract(hdr.outer_vlan);
        meta.link_header_bytes = 18;
        transition select(hdr.outer_vlan.ethertype) {
            ETHERTYPE_CTAG: inner_vlan;
            ETHERTYPE_IPV4: ipv4;
            ETHERTYPE_IPV6: ipv6;
            default: accept;
        }
    }

    state inner_vlan {
        packet.extract(hdr.inner_vlan);
        meta.link_header_bytes = 22;
        transition select(hdr.inner_vlan.ethertype) {
            ETHERTYPE_IPV4: ipv4;
            ETHERTYPE_IPV6: ipv6;
            default: accept;
        }
    }

    state ipv4 {
        packet.extract(hdr.ipv4);
        options_bytes = ((bit<16>)hdr.ipv4.ihl << 2) - 20;
        meta.transport_bytes = hdr.ipv4.total_length - 20 - options_bytes;
        verify(hdr.ipv4.version == 4 && hdr.ipv4.ihl >= 5 &&
               hdr.ipv4.total_length >= 20 + options_bytes &&
               meta.link_header_bytes + (bit<32>)hdr.ipv4.total_length <= standard.packet_length,
               error.MalformedIp);
        transition select(hdr.ipv4.ihl) {
            5: ipv4_options;
            6: ipv4_options;
            default: ipv4_first_option;
        }
    }

    state ipv4_first_option {
        transition select(packet.lookahead<bit<32>>()) {
            IPV4_PRICE_OPTION: ipv4_price;
            default: ipv4_options;
        }
    }

    state ipv4_price {
        packet.extract(hdr.ipv4_price);
        options_bytes = options_bytes - 8;
        transition ipv4_options;
    }

    state ipv4_options {
        packet.extract(hdr.ipv4_options, (bit<32>)options_bytes << 3);
        meta.is_ip = true;
        // Only the first fragment has a transport header.
        transition select(hdr.ipv4.fragment_offset, hdr.ipv4.protocol) {
            (0, PROTOCOL_TCP): tcp;
            (0, PROTOCOL_UDP): udp;
            (_, PROTOCOL_IGMP): network_control;
            (_, PROTOCOL_OSPF): network_control;
            (_, PROTOCOL_PIM): network_control;
            (_, PROTOCOL_VRRP): network_control;
            default: accept;
        }
    }

    state ipv6 {
        packet.extract(hdr.ipv6);
        verify(hdr.ipv6.version == 6 &&
               meta.link_header_bytes + 40 + (bit<32>)hdr.ipv6.payload_length <=
                   standard.packet_length,
               error.MalformedIp);
        meta.is_ip = true;
        meta.transport_bytes = hdr.ipv6.payload_length;
        transition select(hdr.ipv6.next_header) {
            PROTOCOL_HOP_BY_HOP: ipv6_extension;
            PROTOCOL_ROUTING: ipv6_extension;
            PROTOCOL_DEST_OPTIONS: ipv6_extension;
            PROTOCOL_TCP: tcp;
            PROTOCOL_UDP: udp;
            PROTOCOL_ICMPV6: icmpv6;
            PROTOCOL_OSPF: network_control;
            PROTOCOL_PIM: network_control;
            PROTOCOL_VRRP: network_control;
            default: accept;
        }
    }

    // One extension header of up to 128 bytes. Behind more, the transport is unknown.
    state ipv6_extension {
        packet.extract(hdr.ipv6_extension);
        packet.extract(hdr.ipv6_extension_rest, (bit<32>)hdr.ipv6_extension.more_words << 6);
        meta.transport_bytes =
            hdr.ipv6.payload_length - 8 - ((bit<16>)hdr.ipv6_extension.more_words << 3);
        transition select(hdr.ipv6_extension.next_header) {
            PROTOCOL_TCP: tcp;
            PROTOCOL_UDP: udp;
            PROTOCOL_ICMPV6: icmpv6;
            PROTOCOL_OSPF: network_control;
            PROTOCOL_PIM: network_control;
            PROTOCOL_VRRP: network_control;
            default: accept;
        }
    }

    // Types 130 to 137 and 143: multicast listeners and neighbour discovery.
    state icmpv6 {
        transition select(packet.lookahead<bit<8>>()) {
            130 &&& 0xfe: network_control;
            132 &&& 0xfc: network_control;
            136 &&& 0xfe: network_control;
            143: network_control;
            default: accept;
        }
    }

    state network_control {
        meta.is_control = true;
        transition accept;
    }

    state tcp {
        packet.extract(hdr.tcp);
        transition accept;
    }

    state udp {
        packet.extract(hdr.udp_ports);
        transition select(meta.transport_bytes) {
            16 &&& 0xfff0: short_udp;
            32 &&& 0xffe0: short_udp;
            64 &&& 0xffc0: short_udp;
            default: accept;
        }
    }

    state short_udp {
        transition select(packet.lookahead<bit<40>>()[7:0]) {
            UDP_ACK: udp_ack;
            UDP_MEDIA_REPORT: udp_ack;
            UDP_PROBE_ECHO: udp_ack;
            QUIC_SHORT_HEADER &&& 0xc0: udp_ack;
            default: accept;
        }
    }

    state udp_ack {
        meta.is_udp_ack = true;
        transition accept;
    }
}

#endif
