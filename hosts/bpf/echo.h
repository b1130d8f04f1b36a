/*
 * The receiver's side. Our senders get an ACK for each segment, because a window of a packet or
 * less would otherwise wait on the delayed-ACK timer. Without AccECN, ECE on an ACK says whether
 * the segments that it covers were marked (RFC 8257, 3.2). Other senders get RFC 3168 unchanged.
 */
#pragma once

#include "signals.h"

P4P_INLINE void set_ece(struct tcp_sock *tp, int on) {
    tp->ecn_flags = (tp->ecn_flags & ~TCP_ECN_DEMAND_CWR) | (on ? TCP_ECN_DEMAND_CWR : 0);
}

P4P_INLINE void echo_segment(struct sock *sk, struct connection *connection, int marked) {
    struct tcp_sock *tp = (void *)sk;
    if (!connection->status.peer_is_ours)
        return;
    if (connection->status.feedback == FEEDBACK_ECHO) {
        /* The kernel puts off even an urgent ACK while the application holds the socket. */
        int ack_is_owed = connection->last_segs_out == tp->segs_out;
        if (ack_is_owed && marked != connection->last_was_marked) {
            set_ece(tp, connection->last_was_marked);
            bpf_tcp_send_ack(tp, connection->last_rcv_nxt);
        }
        set_ece(tp, marked);
        connection->last_was_marked = marked;
        connection->last_rcv_nxt = tp->rcv_nxt;
        connection->last_segs_out = tp->segs_out;
    }
    accept_signal(connection);
    ((struct inet_connection_sock *)sk)->icsk_ack.pending |= ICSK_ACK_NOW;
}
