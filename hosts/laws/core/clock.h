/*
 * The round trip, and the time that one packet stands for.
 *
 * The laws take a packet to last RTT / window. A real sender misses that rate, by an amount
 * that depends on its window: flight is counted in whole packets, ACKs are delayed and timers fire
 * late. Left alone that would skew the shares, so each epoch measures the stretch, real time over
 * nominal time, and the next one applies it. An ideal sender has a stretch of 1.
 */
#pragma once

#include "window.h"

#define P4P_EPOCH_PACKETS 32 /* an epoch is this many packets and two windows */
#define P4P_MIN_STRETCH (P4P_ONE / 2)
#define P4P_MAX_STRETCH (P4P_ONE * 2)

/* A long average: pacing that chased the queue would act on it too late, and rock it. */
P4P_INLINE void p4p_sample_rtt(struct p4p_sender *sender, uint64_t rtt_ns) {
    if (!rtt_ns)
        return;
    uint64_t span = p4p_min(sender->rtt_samples + 1, sender->params.rtt_span);
    sender->rtt_samples = (uint32_t)span;
    sender->latest_rtt_ns = p4p_clamp(rtt_ns, P4P_MIN_RTT_NS, P4P_MAX_RTT_NS);
    sender->min_rtt_ns = p4p_min(sender->min_rtt_ns, sender->latest_rtt_ns);
    sender->rtt_ns = (sender->rtt_ns * (span - 1) + sender->latest_rtt_ns + span / 2) / span;
}

P4P_INLINE void p4p_start_epoch(struct p4p_sender *sender, uint64_t now_ns) {
    sender->epoch_start_ns = now_ns;
    sender->epoch_nominal = 0;
    sender->epoch_acked = 0;
}

P4P_INLINE void p4p_measure_stretch(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    /* At most 2^10 rounds of 2^42 are added at a time, and the epoch ends at 2^57. */
    p4p_fixed rounds = p4p_min(ack->acked * p4p_reciprocal(sender->window), P4P_ONE << 10);
    sender->epoch_nominal += p4p_mul(sender->rtt_ns << 8, rounds);
    sender->epoch_acked += ack->acked;
    if (sender->epoch_acked < P4P_EPOCH_PACKETS + (sender->window >> 31) &&
        sender->epoch_nominal >> 57 == 0)
        return;
    uint64_t elapsed_ns = ack->now_ns - p4p_min(sender->epoch_start_ns, ack->now_ns);
    elapsed_ns = p4p_min(elapsed_ns, (1ULL << 44) - 1);
    uint64_t ratio = (elapsed_ns << 20) / p4p_max(sender->epoch_nominal >> 8, 1);
    sender->stretch = p4p_clamp(ratio, P4P_MIN_STRETCH >> 12, P4P_MAX_STRETCH >> 12) << 12;
    p4p_start_epoch(sender, ack->now_ns);
}

/* w RTT. At most 2^27 marks a second for under 2^4 s, which is under 2^63. */
P4P_INLINE p4p_fixed p4p_marks_per_round(const struct p4p_sender *sender) {
    return p4p_mul(sender->params.marks_per_second, p4p_seconds(sender->rtt_ns));
}

/* k w RTT / window: what one unmarked packet adds. Never 0, and at most P4P_MAX_STEP. */
P4P_INLINE p4p_fixed p4p_priced_increase(const struct p4p_sender *sender) {
    p4p_fixed per_round = p4p_mul(p4p_marks_per_round(sender), sender->params.gain);
    /* Capped first, at 2^62, so that a small window cannot make the quotient overflow. */
    per_round = p4p_min(per_round, sender->window * (P4P_MAX_STEP >> 32));
    p4p_fixed step = p4p_mul(p4p_mul(per_round, sender->stretch), p4p_reciprocal(sender->window));
    return p4p_clamp(step, 1, P4P_MAX_STEP);
}
