/*
 * DSCP 000011 asks for the four bits. It also tells a coupled port that the flow is priced, where
 * headers.bpf.c is not there to turn it into ECT(1).
 */
#pragma once

#include "connection.h"

P4P_INLINE void replace_dscp(void *context, int level, int name, int old_dscp, int new_dscp) {
    int tos = 0, priority = 0;
    if (bpf_getsockopt(context, level, name, &tos, sizeof tos) || tos >> 2 != old_dscp)
        return; /* the other family's, or the application chose one */
    tos = new_dscp << 2 | (tos & 3);
    /* Linux would read the bits as RFC 1349's, and move the socket to a lower band. */
    int has_priority =
        !bpf_getsockopt(context, SOL_SOCKET, SO_PRIORITY, &priority, sizeof priority);
    bpf_setsockopt(context, level, name, &tos, sizeof tos);
    if (has_priority)
        bpf_setsockopt(context, SOL_SOCKET, SO_PRIORITY, &priority, sizeof priority);
}

/* Returns whether IPv4 has it. The call for the other family fails, and does no harm. */
P4P_INLINE int give_class(void *context, int dscp) {
    int tos = dscp << 2;
    if (!tos)
        return 1;
    bpf_setsockopt(context, IPPROTO_IPV6, IPV6_TCLASS, &tos, sizeof tos);
    return !bpf_setsockopt(context, IPPROTO_IP, IP_TOS, &tos, sizeof tos);
}

P4P_INLINE void set_dscp(void *context, struct connection *connection, __u8 dscp) {
    if (dscp == connection->dscp)
        return;
    replace_dscp(context, IPPROTO_IP, IP_TOS, connection->dscp, dscp);
    replace_dscp(context, IPPROTO_IPV6, IPV6_TCLASS, connection->dscp, dscp);
    connection->dscp = dscp;
}

/*
 * A law that cuts its window once a round goes without, so that a coupled port treats it as
 * classic, and an L4S law has ECT(1). The DSCP is the socket's, so pure ACKs carry it too: a
 * connection with nothing to send must set no bits, or its ACKs would keep up the law's request for
 * ever.
 */
P4P_INLINE __u8 dscp_for(const struct connection *connection, int has_data) {
    struct p4p_declaration law = p4p_declared(connection->status.law);
    if (law.is_l4s || p4p_codepoint(&connection->sender) != P4P_AS_PRICED ||
        (!law.counts_marks && !law.owns_dscp))
        return 0;
    return (has_data ? p4p_bits_to_send(&connection->sender) << 2 : 0) | P4P_DSCP_LOCAL_POOL;
}

/* Has the next packets ask for the signal that the law expects. */
P4P_INLINE void name_packets(struct sock *sk, struct connection *connection, int has_data) {
    const struct tcp_sock *tp = (void *)sk;
    enum p4p_codepoint wanted = p4p_codepoint(&connection->sender);
    int is_priced = wanted == P4P_AS_PRICED && p4p_declared(connection->status.law).counts_marks;
    if (connection->codepoint == NOT_ECT)
        connection->not_ect_until = tp->snd_nxt;
    connection->codepoint = is_priced ? ECT_1 : wanted == P4P_AS_NOT_ECT ? NOT_ECT : ECT_0;
    connection->all_flight_is_ect =
        connection->codepoint != NOT_ECT &&
        (connection->all_flight_is_ect || (__s32)(tp->snd_una - connection->not_ect_until) >= 0);
    set_dscp(sk, connection, dscp_for(connection, has_data));
}

/* The socket's DSCP may be the program's own, and change at any time. */
P4P_INLINE void check_dscp(struct sock *sk, struct connection *connection) {
    int tos = 0;
    if (((struct inet_connection_sock *)sk)->icsk_af_ops->net_header_len == 20)
        bpf_getsockopt(sk, IPPROTO_IP, IP_TOS, &tos, sizeof tos);
    else
        bpf_getsockopt(sk, IPPROTO_IPV6, IPV6_TCLASS, &tos, sizeof tos);
    __u8 dscp = tos >> 2;
    if (connection->dscp && !connection->has_edited_headers)
        connection->is_unnamed = !p4p_is_priced_dscp(dscp);
    p4p_keep_dscp(&connection->sender,
                  dscp && dscp != connection->dscp ? dscp : connection->unset_class);
}
