/*
 * Writes what Linux lets no algorithm put in an IP header: the ECN codepoint and the price option.
 * It runs as packets leave an interface, so a tunnel copies the codepoint to its outer header.
 */
#include "dscp.h"
#include "segment.h"

#define IPV4_BYTES 20
#define IPV4_LENGTH_AT 2
#define IPV4_CHECKSUM_AT 10
#define IPV6_BYTES 40
#define IPV6_LENGTH_AT 4
#define IPV6_NEXT_HEADER_AT 6
#define TCP_ACCECN_FLAGS 0x0180 /* AE and CWR */

char licence[] SEC("license") = "Dual MIT/GPL";

P4P_INLINE int is_ipv4(const struct __sk_buff *packet) {
    return packet->protocol == bpf_htons(ETHERTYPE_IPV4);
}

/* `at` counts from the start of the IP header. */
P4P_INLINE __u16 read_word(struct __sk_buff *packet, const struct segment *segment, __u32 at) {
    __be16 word = 0;
    bpf_skb_load_bytes(packet, segment->ip_start + at, &word, sizeof word);
    return bpf_ntohs(word);
}

P4P_INLINE void add_to_word(struct __sk_buff *packet, const struct segment *segment, __u32 at,
                            int change) {
    __u16 value = read_word(packet, segment, at);
    __be16 old = bpf_htons(value), new = bpf_htons(value + change);
    if (!bpf_skb_store_bytes(packet, segment->ip_start + at, &new, sizeof new, 0) &&
        is_ipv4(packet))
        bpf_l3_csum_replace(packet, segment->ip_start + IPV4_CHECKSUM_AT, old, new, sizeof new);
}

P4P_INLINE __u8 read_tos(struct __sk_buff *packet, const struct segment *segment) {
    return read_word(packet, segment, 0) >> (is_ipv4(packet) ? 0 : 4);
}

P4P_INLINE void write_tos(struct __sk_buff *packet, const struct segment *segment, __u8 tos) {
    int change = tos - read_tos(packet, segment);
    if (change)
        add_to_word(packet, segment, 0, is_ipv4(packet) ? change : change * 16);
}

/* The socket's DSCP is only for packets that miss this program. ECT(1) says the same. */
P4P_INLINE __u8 tos_for(const struct connection *connection, __u8 tos, int is_mapped) {
    __u8 dscp = tos >> 2, ecn = tos & ECN_MASK;
    if (is_mapped && !dscp) /* older kernels let no eBPF set IPv4's on an IPv6 socket */
        dscp = connection->unset_class ? connection->unset_class : connection->dscp;
    int asks_for_bits = connection->status.params.signal == P4P_SIGNAL_FOUR_BITS &&
                        (dscp & P4P_DSCP_LOCAL_POOL) == P4P_DSCP_LOCAL_POOL;
    if (ecn == ECT_0 && connection->status.window && !asks_for_bits) {
        ecn = connection->codepoint;
        if (dscp == connection->dscp)
            dscp = 0;
    }
    return dscp << 2 | ecn;
}

/* handshake.h has lowered the MSS for it, unless TCP's own options left no way to say so. */
P4P_INLINE int has_room_for_option(struct __sk_buff *packet, const struct segment *segment,
                                   const struct tcp_sock *tp, __u32 tcp_bytes) {
    __u32 ip_bytes = segment->start - segment->ip_start;
    __u32 longest = packet->gso_size ? tcp_bytes + packet->gso_size : segment->length;
    return ip_bytes == (is_ipv4(packet) ? IPV4_BYTES : IPV6_BYTES) &&
           longest + PRICE_OPTION_BYTES <= tp->mss_cache + tp->tcp_header_len &&
           ip_bytes + segment->length + PRICE_OPTION_BYTES <= 0xffff;
}

P4P_INLINE void add_price_option(struct __sk_buff *packet, const struct segment *segment) {
    if (bpf_skb_adjust_room(packet, PRICE_OPTION_BYTES, BPF_ADJ_ROOM_NET, BPF_F_ADJ_ROOM_FIXED_GSO))
        return;
    if (is_ipv4(packet)) {
        add_to_word(packet, segment, 0, PRICE_OPTION_BYTES / 4 << 8);
        add_to_word(packet, segment, IPV4_LENGTH_AT, PRICE_OPTION_BYTES);
        add_to_word(packet, segment, IPV4_BYTES, IPV4_PRICE_OPTION >> 16);
        add_to_word(packet, segment, IPV4_BYTES + 2, IPV4_PRICE_OPTION & 0xffff);
    } else {
        add_to_word(packet, segment, IPV6_LENGTH_AT, PRICE_OPTION_BYTES);
        add_to_word(packet, segment, IPV6_NEXT_HEADER_AT, (IPV6_HOP_BY_HOP - IPPROTO_TCP) * 256);
        add_to_word(packet, segment, IPV6_BYTES, IPPROTO_TCP << 8);
        add_to_word(packet, segment, IPV6_BYTES + 2, IPV6_PRICE_OPTION);
    }
}

SEC("tc")
int p4price_headers(struct __sk_buff *packet) {
    struct bpf_sock *sk = packet->sk;
    if (!sk)
        return NEXT_PROGRAM;
    struct bpf_sock *full =
        sk->state == BPF_TCP_NEW_SYN_RECV ? bpf_get_listener_sock(sk) : bpf_sk_fullsock(sk);
    struct connection *connection = full ? connection_of(full) : 0;
    struct segment segment;
    if (!connection || !find_payload(packet, &segment))
        return NEXT_PROGRAM;
    struct tcp_sock *tp = bpf_skc_to_tcp_sock(full);
    if (tp && segment.protocol != IPPROTO_TCP)
        return NEXT_PROGRAM; /* in a tunnel by now, or under IPsec */
    int is_mapped = is_ipv4(packet) && full->family == AF_INET6;
    __u8 tos = tos_for(connection, read_tos(packet, &segment), is_mapped);
    __u16 flags =
        tp ? read_word(packet, &segment, segment.start - segment.ip_start + TCP_OFFSET_AT) : 0;
    /* Linux makes our SYN-ACK ECT even to a client without ECN. Only AccECN allows that. */
    if (flags & TCP_FLAG_SYN && !(flags & TCP_ACCECN_FLAGS))
        tos &= ~ECN_MASK;
    write_tos(packet, &segment, tos);
    if (!tp || flags & TCP_FLAG_SYN)
        return NEXT_PROGRAM;

    connection->has_edited_headers = 1;
    __u32 tcp_bytes = (flags >> 12) * 4;
    if (segment.length > tcp_bytes && wants_price(connection) && connection->status.window &&
        connection->status.law == connection->status.params.law &&
        has_room_for_option(packet, &segment, tp, tcp_bytes) &&
        p4p_carries_option(&connection->sender))
        add_price_option(packet, &segment);
    return NEXT_PROGRAM;
}
