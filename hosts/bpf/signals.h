/*
 * The signals that ECN cannot carry: the explicit price in an IP option, and the four bits in the
 * DSCP. The receiver lifts them off each packet and returns the newest in a TCP option.
 */
#pragma once

#include "dscp.h"
#include "resume.h"

struct ipv4_start {
    __u8 version_and_words, tos, others[18];
    __be32 option, price;
};

struct ipv6_start {
    __be16 version_and_class;
    __u8 others[4], next_header, more[33];
    __u8 extension[2];
    __be16 option;
    __be32 price;
};

P4P_INLINE union option echo_for(__u8 dscp, int has_price, __be32 price) {
    union option echo = {0};
    if (has_price) {
        echo = new_option(ECHO_OF_PRICE);
        echo.price = price;
    } else if ((dscp & P4P_DSCP_LOCAL_POOL) == P4P_DSCP_LOCAL_POOL) {
        echo = new_option(ECHO_OF_BITS);
        echo.bits = dscp >> 2;
    }
    return echo;
}

/* With no option, the last fields fall in the TCP header, so even a bare ACK is long enough. */
P4P_INLINE union option read_ip_header(struct __sk_buff *packet, __u8 *tos) {
    if (packet->protocol == bpf_htons(ETHERTYPE_IPV4)) {
        struct ipv4_start ip = {0};
        bpf_skb_load_bytes(packet, 0, &ip, sizeof ip);
        int has_room = (ip.version_and_words & 0x0f) * 4U >= sizeof ip;
        *tos = ip.tos;
        return echo_for(*tos >> 2, has_room && ip.option == bpf_htonl(IPV4_PRICE_OPTION), ip.price);
    }
    struct ipv6_start ip = {0};
    bpf_skb_load_bytes(packet, 0, &ip, sizeof ip);
    *tos = bpf_ntohs(ip.version_and_class) >> 4;
    return echo_for(*tos >> 2,
                    ip.next_header == IPV6_HOP_BY_HOP && ip.option == bpf_htons(IPV6_PRICE_OPTION),
                    ip.price);
}

/* TCP's own hooks see no IP header. This one sees each packet of the cgroup, and passes them all.
 */
SEC("cgroup_skb/ingress")
int p4price_arrive(struct __sk_buff *packet) {
    struct bpf_sock *sk = packet->sk;
    sk = sk ? bpf_sk_fullsock(sk) : 0;
    struct connection *connection = sk ? connection_of(sk) : 0;
    if (!connection || !connection->status.peer_is_ours)
        return 1;
    struct tcp_header tcp = read_tcp_header(packet);
    note_late_syn_ack(tcp.flags, connection);
    if (tcp.has_data)
        connection->acks.last_was_pushed = tcp.flags & TCP_FLAG_PSH;
    __u8 tos;
    union option echo = read_ip_header(packet, &tos);
    /* Most flows use the DSCP only to name themselves. They need no echo, and pay for none. */
    if (echo.length == ECHO_OF_BITS && echo.bits)
        connection->has_seen_bits = 1;
    if (echo.length == ECHO_OF_BITS && !connection->has_seen_bits)
        echo.word = 0;
    connection->data_was_not_ect = (tos & ECN_MASK) == NOT_ECT && tcp.has_data;
    if (connection->data_was_not_ect && !echo.length)
        echo = new_option(ECHO_OF_NOT_ECT);
    *(volatile __u64 *)&connection->arrived.word = echo.word;
    return 1;
}

/* Gives an ACK what it echoed. SACK can crowd the echo out, and then there is no news. */
P4P_INLINE void report_signal(struct connection *connection, struct p4p_feedback *ack) {
    union option echo = connection->heard;
    connection->heard.word = 0;
    if (echo.length == ECHO_OF_PRICE) {
        ack->has_price = 1;
        ack->price = connection->status.price = bpf_ntohl(echo.price);
        connection->status.echoes++;
    } else if (echo.length == ECHO_OF_BITS &&
               connection->status.params.signal == P4P_SIGNAL_FOUR_BITS) {
        ack->has_bits = 1;
        ack->bits = echo.bits & 0x0f;
        connection->status.echoes++;
    } else if (echo.length == ECHO_OF_BITS && echo.bits & 1) {
        /* Our DSCP met a four-bit port, which sets the first bit where it would have marked. */
        ack->marked = ack->acked;
    } else if (echo.length == ECHO_OF_NOT_ECT && connection->all_flight_is_ect) {
        ack->ecn = P4P_ECN_MANGLED;
    }
}
