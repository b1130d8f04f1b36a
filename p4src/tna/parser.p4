// Parser states from `ethernet` on, for inclusion inside a parser that has `packet`, `hdr` and
// `meta`. The includer defines:
//
//   CHECK(header)  what to do with each part of the IPv4 header
//
// and, unless parsing is to end with IP:
//
//   CHECKED        what to do after the last part
//   SET_FIRST(n)   keeps 0 for a packet or its first fragment, and 1 for the rest
//   IS_FIRST       tells which it was: the match registers cannot hold that across the options
//   AT_TCP         what to do with the TCP header

state ethernet {
    packet.extract(hdr.ethernet);
    transition select(hdr.ethernet.ethertype) {
        ETHERTYPE_CTAG: outer_vlan;
        ETHERTYPE_STAG: outer_vlan;
        ETHERTYPE_IPV4: ipv4;
        ETHERTYPE_IPV6: ipv6;
        default: accept;
    }
}

state outer_vlan {
    packet.extract(hdr.outer_vlan);
    transition select(hdr.outer_vlan.ethertype) {
        ETHERTYPE_CTAG: inner_vlan;
        ETHERTYPE_IPV4: ipv4;
        ETHERTYPE_IPV6: ipv6;
        default: accept;
    }
}

state inner_vlan {
    packet.extract(hdr.inner_vlan);
    transition select(hdr.inner_vlan.ethertype) {
        ETHERTYPE_IPV4: ipv4;
        ETHERTYPE_IPV6: ipv6;
        default: accept;
    }
}

state ipv4 {
    packet.extract(hdr.ipv4);
    CHECK(hdr.ipv4)
#ifdef AT_TCP
    transition select(hdr.ipv4.fragment_offset) {
        0: first_fragment;
        default: later_fragment;
    }
}

state first_fragment {
    SET_FIRST(0)
    transition ipv4_length;
}

state later_fragment {
    SET_FIRST(1)
    transition ipv4_length;
}

state ipv4_length {
#endif
    transition select(hdr.ipv4.version, hdr.ipv4.ihl) {
        (4, 5): ipv4_end;
        (4, 6): option_1;
        (4, 7): first_option;
        (4, 8 &&& 8): first_option;
        default: accept;
    }
}

// Tofino 1 matches at most 32 bits in one state, so the option is told in two steps.
state first_option {
    transition select(packet.lookahead<bit<16>>()) {
        IPV4_PRICE_OPTION[31:16]: likely_price;
        default: other_options;
    }
}

state likely_price {
    transition select(packet.lookahead<bit<32>>()[15:0]) {
        IPV4_PRICE_OPTION[15:0]: ipv4_price;
        default: other_options;
    }
}

state ipv4_price {
    packet.extract(hdr.ipv4_price);
    CHECK(hdr.ipv4_price)
    meta.has_price = 1;
    transition select(hdr.ipv4.ihl) {
        8: option_1;  9: option_2;  10: option_3;  11: option_4;
        12: option_5;  13: option_6;  14: option_7;  15: option_8;
        default: ipv4_end;
    }
}

state other_options {
    transition select(hdr.ipv4.ihl) {
        7: option_2;  8: option_3;  9: option_4;  10: option_5;
        11: option_6;  12: option_7;  13: option_8;  14: option_9;
        default: option_10;
    }
}

#define OPTION_STATE(this, next) \
    state this { packet.extract(hdr.this); CHECK(hdr.this) transition next; }
OPTION_STATE(option_10, option_9)
OPTION_STATE(option_9, option_8)
OPTION_STATE(option_8, option_7)
OPTION_STATE(option_7, option_6)
OPTION_STATE(option_6, option_5)
OPTION_STATE(option_5, option_4)
OPTION_STATE(option_4, option_3)
OPTION_STATE(option_3, option_2)
OPTION_STATE(option_2, option_1)
OPTION_STATE(option_1, ipv4_end)

state ipv6 {
    packet.extract(hdr.ipv6);
    transition select(hdr.ipv6.version, hdr.ipv6.next_header) {
        (6, PROTOCOL_HOP_BY_HOP): hop_by_hop;
        (6, _): ipv6_end;
        default: accept;
    }
}

state hop_by_hop {
    packet.extract(hdr.ipv6_extension);
    transition select(hdr.ipv6_extension.option) {
        IPV6_PRICE_OPTION: ipv6_price;
        default: hop_by_hop_end;
    }
}

state ipv6_price {
    meta.has_price = 1;
    transition hop_by_hop_end;
}

#ifndef AT_TCP

state ipv4_end { transition accept; }
state ipv6_end { transition accept; }
state hop_by_hop_end { transition accept; }

#else

// Only the first fragment has a transport header.
state ipv4_end {
    CHECKED
    meta.is_ip = 1;
    transition select(IS_FIRST, hdr.ipv4.protocol) {
        (true, PROTOCOL_TCP): tcp;
        (true, PROTOCOL_UDP): udp;
        (_, PROTOCOL_IGMP): network_control;
        (_, PROTOCOL_OSPF): network_control;
        (_, PROTOCOL_PIM): network_control;
        (_, PROTOCOL_VRRP): network_control;
        default: accept;
    }
}

state ipv6_end {
    meta.is_ip = 1;
    transition select(hdr.ipv6.next_header) {
        PROTOCOL_TCP: tcp;
        PROTOCOL_UDP: udp;
        PROTOCOL_ICMPV6: icmpv6;
        PROTOCOL_OSPF: network_control;
        PROTOCOL_PIM: network_control;
        PROTOCOL_VRRP: network_control;
        default: accept;
    }
}

// Behind more than eight bytes of options, the transport is unknown.
state hop_by_hop_end {
    meta.is_ip = 1;
    transition select(hdr.ipv6_extension.more_words, hdr.ipv6_extension.next_header) {
        (0, PROTOCOL_TCP): tcp;
        (0, PROTOCOL_UDP): udp;
        (0, PROTOCOL_ICMPV6): icmpv6;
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
    meta.is_control = 1;
    transition accept;
}

state tcp {
    packet.extract(hdr.tcp);
    AT_TCP
    transition accept;
}

state udp {
    packet.extract(hdr.udp_ports);
#ifdef P4PRICE_WITH_CLASSES
    transition select(packet.lookahead<bit<16>>()) {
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
    meta.is_udp_ack = 1;
#endif
    transition accept;
}

#endif

#undef OPTION_STATE
#undef CHECK
#undef CHECKED
#undef AT_TCP
