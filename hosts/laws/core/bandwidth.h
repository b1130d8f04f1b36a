/*
 * The path's capacity K, and the bandwidth A that other traffic leaves, in packets a second.
 *
 * Each measurement spans a few round trips. If switches report their rate and how much of it was
 * idle, A is that idle rate plus the flow's own. Otherwise the flow measures inline, with one short
 * train of its own data at a rate R above its usual one. While a FIFO link is busy, each second of
 * that train adds (R - A) / K seconds of delay. So:
 * - where a queue stood throughout, A is the flow's own rate, and the train gives K;
 * - where packets were lost, A is that rate too, and a train would only add to the loss;
 * - elsewhere the train gives A, from the K that is known;
 * - the first train is one burst, and the rate at which it arrives is the first K.
 */
#pragma once

#include "maths.h"
#include "window.h"

#define P4P_MEASURE_ROUNDS 3
#define P4P_MEASURE_PACKETS 8
#define P4P_REPORT_SPAN_NS 64000000 /* several of a switch's periods */
#define P4P_LEAST_REPORT 0x5fff0000 /* 2^30 kbit/s. Anything under it is a price, or nothing. */
#define P4P_SHORTEST_TRAIN 8
#define P4P_USUAL_TRAIN 32

struct p4p_train {
    uint64_t start_ns, first_sent_ns, first_acked_ns;
    uint64_t sending_ns, arriving_ns; /* what `gaps` packets took */
    uint32_t length, arrived, gaps;
};

/* The measurement under way. */
struct p4p_span {
    uint64_t start_ns, least_rtt_ns;
    uint64_t reported_ns, capacity_kbps, idle_sum, idle_us;
    uint32_t acked;
    uint32_t has_lost;
    uint32_t lag; /* of the train's start, in 1/1024 of a round */
    struct p4p_train train;
};

struct p4p_bandwidth {
    p4p_fixed capacity, available;
    struct p4p_span span;
    p4p_fixed train_rate; /* 0 for a burst */
    uint64_t train_end_ns;
    uint32_t train_flight;     /* the flight limit while a train leaves, and otherwise 0 */
    uint8_t streak, was_above; /* samples in a row on one side of `capacity`, and that side */
    uint8_t is_recovering;
    uint8_t is_known; /* `available` is more than a lower bound */
};

/* Of up to 2^31 packets. */
P4P_INLINE p4p_fixed p4p_packet_rate(uint64_t packets, uint64_t nanoseconds) {
    uint64_t shortest_ns = 8 * packets + 1; /* keeps the rate under P4P_MAX_RATE */
    return p4p_divide(packets * P4P_SECOND_NS, p4p_max(nanoseconds, shortest_ns));
}

/* Half of a report: the complement of a float in kbit/s, with 5 bits of exponent. */
P4P_INLINE uint64_t p4p_reported_kbps(uint32_t half) {
    uint64_t code = ~half & 0xffff, shift = p4p_excess(code >> 11, 1);
    return p4p_min((code - (shift << 11)) << shift, 1ULL << 30);
}

P4P_INLINE p4p_fixed p4p_rate_of_kbps(const struct p4p_sender *sender, uint64_t kbps) {
    uint64_t bits = p4p_frame_bits(sender);
    return p4p_divide(p4p_min(1000 * kbps, bits * (P4P_MAX_RATE >> 32)), bits);
}

P4P_INLINE void p4p_begin_measuring(struct p4p_sender *sender, struct p4p_span *span,
                                    uint64_t now_ns) {
    __builtin_memset(span, 0, sizeof *span);
    span->start_ns = span->reported_ns = now_ns;
    span->least_rtt_ns = P4P_MAX_RTT_NS;
    /* A train leaves a gap in other flows' ACK clocks. The next must not fall into it each time. */
    span->lag = p4p_draw(&sender->random) % 1024;
}

P4P_INLINE void p4p_take_report(struct p4p_span *span, const struct p4p_feedback *ack) {
    /* Weighed by time. A sum stays under 2^30 kbit/s x 2^32 us. */
    uint64_t weight_us = p4p_min(p4p_excess(ack->now_ns, span->reported_ns) / 1000 + 1, 1U << 24);
    span->reported_ns = ack->now_ns;
    span->capacity_kbps = p4p_reported_kbps(ack->price >> 16);
    if (span->idle_us >> 31)
        return;
    span->idle_sum += p4p_reported_kbps(ack->price) * weight_us;
    span->idle_us += weight_us;
}

/* Lets the next packets go at twice the flow's rate, or at once if nothing is known of K. */
P4P_INLINE void p4p_start_train(const struct p4p_sender *sender, struct p4p_bandwidth *path,
                                const struct p4p_feedback *ack) {
    struct p4p_train *train = &path->span.train;
    uint64_t window = sender->window >> 32;
    /* A large window means a fast link, where a short train would be lost in the clocks' noise. */
    train->length =
        (uint32_t)p4p_clamp(window / 2, P4P_SHORTEST_TRAIN, p4p_max(window / 16, P4P_USUAL_TRAIN));
    train->start_ns = ack->now_ns;
    path->train_flight = ack->in_flight + train->length;
    path->train_rate = 0;
    path->train_end_ns = ack->now_ns;
    if (!path->capacity)
        return;
    p4p_fixed rate = p4p_max(path->available, p4p_packet_rate(window, sender->rtt_ns));
    /* Not much above K, or the train would queue at the sender's own link and measure that. */
    path->train_rate = p4p_max(p4p_min(2 * rate, path->capacity + path->capacity / 2), P4P_ONE);
    path->train_end_ns += train->length * P4P_SECOND_NS / (path->train_rate >> 32);
}

/* A train is known by when its packets left, which is each ACK's time less its round trip. */
P4P_INLINE void p4p_follow_train(struct p4p_train *train, const struct p4p_feedback *ack) {
    uint64_t sent_ns = p4p_excess(ack->now_ns, ack->rtt_ns);
    if (train->arrived >= train->length || (!train->arrived && sent_ns < train->start_ns))
        return;
    if (!ack->rtt_ns) {
        train->arrived += train->arrived ? (uint32_t)p4p_min(ack->acked, 1U << 16) : 0;
        return;
    }
    if (!train->arrived) {
        train->first_sent_ns = sent_ns;
        train->first_acked_ns = ack->now_ns;
    }
    train->arrived += train->arrived ? ack->acked : 1;
    train->gaps = train->arrived - 1;
    train->sending_ns = p4p_excess(sent_ns, train->first_sent_ns);
    train->arriving_ns = p4p_excess(ack->now_ns, train->first_acked_ns);
}

/* Others' bursts make samples wild, so K heeds them only as they keep falling on one side. */
P4P_INLINE p4p_fixed p4p_track_capacity(struct p4p_bandwidth *path, p4p_fixed sample) {
    p4p_fixed capacity = path->capacity;
    uint8_t is_above = sample > capacity;
    path->streak = is_above == path->was_above ? (uint8_t)p4p_min(path->streak + 1U, 16) : 1;
    path->was_above = is_above;
    sample = p4p_clamp(sample, capacity - capacity / 4, capacity + capacity / 4);
    return capacity / 32 * (32U - path->streak) + sample / 32 * path->streak;
}

/* Returns 1 if the train has told K and A, and 0 if it has only shown that A is no less. */
P4P_INLINE int p4p_read_train(const struct p4p_sender *sender, struct p4p_bandwidth *path,
                              p4p_fixed own) {
    const struct p4p_train *train = &path->span.train;
    p4p_fixed in = p4p_packet_rate(train->gaps, train->sending_ns);
    p4p_fixed out = p4p_packet_rate(train->gaps, train->arriving_ns);
    p4p_fixed capacity = path->capacity, passed = p4p_max(p4p_min(in, out), own);
    path->available = own;
    if (!capacity) {
        path->capacity = p4p_max(passed, P4P_ONE);
        return 0;
    }
    /* The delay added for each second of the train, up to 8. */
    p4p_fixed stretch = p4p_divide(p4p_min(p4p_excess(in, out), 8 * out), out + 1);
    uint64_t queue_ns = p4p_excess(path->span.least_rtt_ns, sender->min_rtt_ns);
    uint64_t two_packets_ns = 2 * P4P_SECOND_NS / p4p_max(capacity >> 32, 1);
    int was_busy = queue_ns > two_packets_ns + sender->min_rtt_ns / 128;
    int was_slowed = stretch > P4P_ONE / 32;
    if (!was_busy) {
        path->available = p4p_max(p4p_excess(in, p4p_mul(capacity, stretch)), own);
    } else if (was_slowed && in > own + own / 4) {
        p4p_fixed extra = p4p_min(in - own, p4p_mul(2 * capacity, stretch));
        capacity = p4p_track_capacity(path, p4p_mul(extra, p4p_reciprocal(stretch)));
    }
    path->capacity = p4p_clamp(p4p_max(capacity, passed), P4P_ONE, P4P_MAX_RATE);
    return was_busy | was_slowed;
}

/* Returns 1 if this ACK has completed a measurement. */
P4P_INLINE int p4p_measure_bandwidth(struct p4p_sender *sender, struct p4p_bandwidth *path,
                                     const struct p4p_feedback *ack) {
    struct p4p_span *span = &path->span;
    if (ack->now_ns >= path->train_end_ns)
        path->train_flight = 0;
    path->is_recovering = path->is_recovering && ack->hold_growth && path->capacity;
    /* A flow that is short of data does not show what the path can carry. */
    if ((ack->hold_growth && !path->is_recovering) || !span->start_ns) {
        path->train_flight = 0;
        p4p_begin_measuring(sender, span, ack->now_ns);
        return 0;
    }
    span->acked = (uint32_t)p4p_min((uint64_t)span->acked + ack->acked, 1U << 31);
    if (ack->rtt_ns)
        span->least_rtt_ns = p4p_min(span->least_rtt_ns, ack->rtt_ns);
    span->has_lost |= path->is_recovering;
    uint64_t elapsed_ns = p4p_excess(ack->now_ns, span->start_ns);
    uint64_t wanted_ns = sender->rtt_ns * (path->is_known ? P4P_MEASURE_ROUNDS : 1);
    if (ack->price >= P4P_LEAST_REPORT)
        p4p_take_report(span, ack);
    if (span->idle_us) {
        wanted_ns = p4p_max(wanted_ns, path->is_known ? P4P_REPORT_SPAN_NS : 0);
    } else if (span->has_lost) {
        path->train_flight = 0;
    } else if (!span->train.length) {
        /* In the last round, so that the train's news is fresh. */
        uint64_t lag_ns = path->is_known ? sender->rtt_ns * span->lag / 1024 : 0;
        if (elapsed_ns + sender->rtt_ns >= wanted_ns + lag_ns)
            p4p_start_train(sender, path, ack);
        return 0;
    } else {
        p4p_follow_train(&span->train, ack);
        if (span->train.arrived < span->train.length)
            return 0;
    }
    if (elapsed_ns < wanted_ns || span->acked < P4P_MEASURE_PACKETS)
        return 0;

    p4p_fixed own = p4p_packet_rate(span->acked, elapsed_ns);
    int is_measured = 1;
    if (span->idle_us) {
        path->capacity = p4p_max(p4p_rate_of_kbps(sender, span->capacity_kbps), P4P_ONE);
        path->available = own + p4p_rate_of_kbps(sender, span->idle_sum / span->idle_us);
        path->is_known = 1;
    } else if (span->has_lost) {
        path->available = own;
        path->is_known = 1;
    } else {
        int was_measured = path->is_known | !p4p_in_slow_start(sender);
        path->is_known = (uint8_t)p4p_read_train(sender, path, own);
        is_measured = path->is_known | was_measured;
    }
    path->available = p4p_min(path->available, path->capacity);
    p4p_begin_measuring(sender, span, ack->now_ns);
    return is_measured;
}
