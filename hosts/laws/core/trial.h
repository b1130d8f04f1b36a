/* A spell of packets with another codepoint, and the count of what they met. */
#pragma once

#include "maths.h"
#include "state.h"

#define P4P_MILLISECOND_NS (P4P_SECOND_NS / 1000)

P4P_INLINE uint64_t p4p_rtt_of(const struct p4p_sender *sender, const struct p4p_feedback *ack) {
    return ack->rtt_ns ? p4p_min(ack->rtt_ns, P4P_MAX_RTT_NS) : sender->latest_rtt_ns;
}

/* At most a second. */
P4P_INLINE uint64_t p4p_queue_us(const struct p4p_sender *sender, const struct p4p_feedback *ack) {
    return p4p_min(p4p_excess(p4p_rtt_of(sender, ack), sender->min_rtt_ns) / 1000, 1 << 20);
}

/* It stops at 2^23 packets, so no sum passes 2^63. */
P4P_INLINE void p4p_count(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_tally *tally = &sender->path.tally;
    if (tally->packets >> 22)
        return;
    tally->packets += ack->acked;
    tally->marks += ack->marked;
    tally->queue_us += ack->acked * p4p_queue_us(sender, ack);
}

P4P_INLINE void p4p_end_trial(struct p4p_path *path) {
    path->trial = P4P_NO_TRIAL;
    path->tally = (struct p4p_tally){0};
}

P4P_INLINE void p4p_begin_trial(struct p4p_path *path, uint64_t now_ns, uint64_t length_ns) {
    path->trial = P4P_TRIAL_SENDING;
    path->trial_from_ns = now_ns;
    path->trial_until_ns = now_ns + length_ns;
}

P4P_INLINE int p4p_is_of_trial(const struct p4p_sender *sender, const struct p4p_feedback *ack) {
    return sender->path.trial &&
           ack->now_ns >= sender->path.trial_from_ns + p4p_rtt_of(sender, ack);
}

/* Returns whether all of the trial's packets have been heard of. */
P4P_INLINE int p4p_follow_trial(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    if (path->trial == P4P_TRIAL_SENDING && ack->now_ns >= path->trial_until_ns) {
        path->trial = P4P_TRIAL_AWAITED;
        path->trial_until_ns = ack->now_ns;
    }
    return ack->now_ns >= path->trial_until_ns + p4p_rtt_of(sender, ack);
}
