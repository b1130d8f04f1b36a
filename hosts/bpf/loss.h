/*
 * With `cong_control`, Linux still finds and repairs losses, but leaves the window to us. This
 * tells the law what net/ipv4/tcp_input.c would have told Cubic.
 */
#pragma once

#include "connection.h"

#define UNDO_WITHIN_US 1000000

P4P_INLINE __u32 in_flight(const struct tcp_sock *tp) {
    return tp->packets_out - tp->sacked_out - tp->lost_out + tp->retrans_out;
}

/*
 * Proportional rate reduction (RFC 6937): the flight comes down by half a packet for each that
 * arrives. A cut made at once would hold even the first retransmission back for half a round.
 */
P4P_INLINE void reduce_surplus(const struct tcp_sock *tp, struct connection *connection,
                               __u32 acked) {
    struct loss *loss = &connection->loss;
    __u64 most = p4p_excess(in_flight(tp) + acked + 1, connection->flight_limit);
    loss->surplus_halves = p4p_min(p4p_excess(loss->surplus_halves, acked), 2 * most);
}

P4P_INLINE void follow_state(struct tcp_sock *tp, struct connection *connection, __u8 state) {
    struct p4p_sender *sender = &connection->sender;
    struct loss *loss = &connection->loss;
    int was_repairing = loss->ca_state >= TCP_CA_RECOVERY;
    if (state >= TCP_CA_RECOVERY && !was_repairing) {
        loss->began_us = tp->tcp_mstamp;
        loss->retransmissions_before = tp->total_retrans - tp->retrans_out;
        loss->duplicates_before = tp->dsack_dups;
    }
    if (state != TCP_CA_CWR) /* which can follow an undo, on the same ACK */
        loss->surplus_halves = 0;
    if (state == TCP_CA_LOSS && tp->snd_cwnd_cnt) {
        /* Only a timeout clears that count. This is a smaller MTU, which says nothing of load. */
        sender->window_before_loss = 0;
    } else if (state == TCP_CA_LOSS) {
        p4p_on_timeout(sender);
    } else if (state == TCP_CA_RECOVERY) {
        p4p_on_loss(sender);
        loss->surplus_halves = 2 * p4p_excess(in_flight(tp) + 1, p4p_flight_limit(sender)) +
                               tp->delivered - connection->seen_delivered;
    } else if (was_repairing && !tp->undo_marker) {
        p4p_undo(sender); /* Linux does not call `undo_cwnd` once it has seen ECE */
        /*
         * After an outage, the packets that now count as in flight again may all be lost. Only a
         * new one can show that, so it must fit, even if the window has shrunk since they left.
         */
        if (loss->ca_state == TCP_CA_LOSS)
            loss->surplus_halves =
                2 * (in_flight(tp) + 1) + tp->delivered - connection->seen_delivered;
    } else if (state < TCP_CA_CWR && loss->has_entered_cwr) {
        p4p_on_loss(sender); /* in and out on one ACK: a tail loss probe has repaired a loss */
        sender->window_before_loss = 0;
    }
    loss->has_entered_cwr = state == TCP_CA_CWR;
    loss->ca_state = state;
    tp->snd_cwnd_cnt = 1;
}

/* The late packet may come after its repair (RFC 3708). Linux stops waiting for that at a mark. */
P4P_INLINE void undo_if_all_were_duplicates(const struct tcp_sock *tp,
                                            struct connection *connection) {
    const struct loss *loss = &connection->loss;
    if (!connection->sender.window_before_loss || loss->ca_state >= TCP_CA_RECOVERY)
        return;
    __u32 resent = tp->total_retrans - loss->retransmissions_before;
    int path_duplicates = tp->dsack_dups > tp->total_retrans;
    if (tp->tcp_mstamp - loss->began_us > UNDO_WITHIN_US + tp->srtt_us / 2)
        connection->sender.window_before_loss = 0;
    else if (resent && tp->dsack_dups - loss->duplicates_before >= resent && !path_duplicates)
        p4p_undo(&connection->sender);
}
