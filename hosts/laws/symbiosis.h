/*
 * TCP Symbiosis (Kodama, "Increasing robustness to environmental changes for congestion control
 * mechanisms"). The window grows like a species that competes with all other traffic, K - A, and
 * comes to rest at tau (K - gamma (K - A)), where tau is the least round trip.
 */
#pragma once

#include "core/bandwidth.h"
#include "core/law.h"

#define P4P_SYMBIOSIS_LEAST_GAMMA (P4P_ONE / 2) /* that noise can bring it down to */
#define P4P_SYMBIOSIS_MIN_WINDOW (2 * P4P_ONE)
#define P4P_SYMBIOSIS_PACE P4P_RATIO(17, 16) /* any faster, and flows bunch and mislead trains */
#define P4P_MAX_EXPONENT (8 * P4P_ONE)

struct p4p_symbiosis_state {
    p4p_fixed capacity, available; /* the last measurement, with any noise */
    p4p_fixed mean, deviation;
    p4p_fixed gamma; /* 0 until the first measurement */
    p4p_fixed share; /* the resting window over K tau */
    uint64_t acked_ns;
    struct p4p_bandwidth path;
};
P4P_STATE(symbiosis);

/*
 * Eq. 15, with the gains of 3.3, from the mean and the mean deviation of K - A. It follows A, so
 * that a better estimate of K does not pass for noise.
 */
P4P_INLINE p4p_fixed p4p_noise_aware_gamma(struct p4p_symbiosis_state *own, p4p_fixed target) {
    p4p_fixed available = own->available, mean = own->gamma ? own->mean : available;
    p4p_fixed error = p4p_max(available, mean) - p4p_min(available, mean);
    own->mean = mean - mean / 8 + available / 8;
    own->deviation = own->deviation - own->deviation / 4 + error / 4;
    /* A lone flow sees next to no other traffic. */
    p4p_fixed scale = p4p_max(p4p_excess(own->capacity, own->mean), own->capacity / 100 + 1);
    p4p_fixed gamma = p4p_mul(target, p4p_divide(scale, scale + 4 * own->deviation));
    return p4p_max(gamma, p4p_min(target, P4P_SYMBIOSIS_LEAST_GAMMA));
}

P4P_INLINE void p4p_symbiosis_take(struct p4p_sender *sender, p4p_fixed capacity,
                                   p4p_fixed available) {
    const struct p4p_symbiosis_keys *keys = p4p_symbiosis_keys(sender);
    struct p4p_symbiosis_state *own = p4p_symbiosis_state(sender);
    p4p_fixed noise = p4p_mul(capacity, keys->noise);
    own->capacity = capacity;
    own->available = p4p_min(p4p_jitter(available, noise, &sender->random), capacity);
    p4p_fixed others = capacity - own->available;
    p4p_fixed adapted = p4p_noise_aware_gamma(own, keys->gamma);
    own->gamma = keys->adaptive ? adapted : keys->gamma;
    own->share = P4P_ONE - p4p_mul(p4p_divide(others, capacity), own->gamma);
    sender->slow_start_until = 0;
}

/* Eq. 10, the exact solution over `elapsed_ns`, and then the jitter of Eq. 17. */
P4P_INLINE void p4p_symbiosis_step(struct p4p_sender *sender, uint64_t elapsed_ns) {
    const struct p4p_symbiosis_keys *keys = p4p_symbiosis_keys(sender);
    const struct p4p_symbiosis_state *own = p4p_symbiosis_state(sender);
    uint64_t tau_ns = p4p_min(sender->min_rtt_ns, sender->rtt_ns);
    uint64_t unit_ns = p4p_setting(keys->period, tau_ns, P4P_MIN_RTT_NS, P4P_MAX_RTT_NS);
    p4p_fixed time = p4p_divide(p4p_min(elapsed_ns, p4p_min(tau_ns, 64 * unit_ns)), unit_ns);
    p4p_fixed exponent = p4p_mul(p4p_mul(keys->epsilon, time), own->share);
    p4p_fixed decay = p4p_decay(p4p_min(exponent, P4P_MAX_EXPONENT));

    /* Under 2^27 packets a second for under 2^4 s. */
    p4p_fixed rest = p4p_mul(p4p_mul(own->capacity, own->share), p4p_seconds(tau_ns));
    rest = p4p_min(rest, P4P_MAX_WINDOW);
    /* 1 / w closes on 1 / rest by that decay, so w covers this part of the way. */
    p4p_fixed window = sender->window, pull = p4p_mul(window, decay);
    p4p_fixed part = p4p_divide(pull, pull + p4p_mul(rest, P4P_ONE - decay) + 1);
    p4p_fixed next =
        window + p4p_mul(p4p_excess(rest, window), part) - p4p_mul(p4p_excess(window, rest), part);

    /* Eq. 18 as printed adds a whole random walk at each ACK. This adds its increment. */
    if (keys->oscillation) {
        p4p_fixed swing = p4p_mul(keys->oscillation, p4p_root(time));
        next = p4p_jitter(next, p4p_mul(window, p4p_min(swing, P4P_ONE)), &sender->random);
    }
    p4p_set_window(sender, p4p_max(next, P4P_SYMBIOSIS_MIN_WINDOW));
}

P4P_INLINE void p4p_symbiosis_halve(struct p4p_sender *sender) {
    p4p_fixed least = p4p_min(sender->window, P4P_SYMBIOSIS_MIN_WINDOW);
    p4p_set_window(sender, p4p_max(sender->window / 2, least));
    sender->slow_start_until = 0;
}

P4P_INLINE void p4p_symbiosis_observe(struct p4p_sender *sender, struct p4p_feedback *ack) {
    struct p4p_bandwidth *path = &p4p_symbiosis_state(sender)->path;
    if (p4p_measure_bandwidth(sender, path, ack))
        p4p_symbiosis_take(sender, path->capacity, path->available);
    ack->price = 0; /* it was a report, which must not end slow start */
}

P4P_INLINE void p4p_symbiosis_on_ack(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_symbiosis_state *own = p4p_symbiosis_state(sender);
    if (!own->gamma) {
        p4p_aimd(sender, ack);
        return;
    }
    uint64_t elapsed_ns = own->acked_ns ? p4p_excess(ack->now_ns, own->acked_ns) : 0;
    own->acked_ns = ack->now_ns;
    /* A mark is a loss, and the window then rests for a round as it does in recovery. */
    if (ack->marked && p4p_begins_round(sender, ack))
        p4p_symbiosis_halve(sender);
    else if (!ack->hold_growth && !sender->round_left)
        p4p_symbiosis_step(sender, elapsed_ns);
}

P4P_INLINE void p4p_symbiosis_on_loss(struct p4p_sender *sender) {
    p4p_symbiosis_state(sender)->path.is_recovering = 1;
    p4p_symbiosis_halve(sender);
}

P4P_INLINE void p4p_symbiosis_on_timeout(struct p4p_sender *sender) {
    __builtin_memset(sender->state, 0, sizeof(struct p4p_symbiosis_state));
    p4p_restart(sender);
}

P4P_INLINE uint32_t p4p_symbiosis_flight_limit(const struct p4p_sender *sender) {
    uint32_t train = p4p_symbiosis_state(sender)->path.train_flight;
    return (uint32_t)p4p_max(p4p_whole_window(sender), train);
}

P4P_INLINE uint64_t p4p_symbiosis_pacing_rate(const struct p4p_sender *sender, uint32_t bytes) {
    const struct p4p_symbiosis_state *own = p4p_symbiosis_state(sender);
    if (!own->path.train_flight)
        return p4p_window_rate(sender, bytes, own->gamma ? P4P_SYMBIOSIS_PACE : P4P_CLOCKED_PACE);
    p4p_fixed rate = own->path.train_rate;
    return rate ? p4p_max(p4p_mul(bytes, rate), 1) : P4P_UNPACED_RATE;
}

P4P_INLINE void p4p_symbiosis_describe(const struct p4p_sender *sender, struct p4p_view *view) {
    const struct p4p_symbiosis_state *own = p4p_symbiosis_state(sender);
    view->capacity_bps = p4p_mul(p4p_frame_bits(sender), own->capacity);
    view->available_bps = p4p_mul(p4p_frame_bits(sender), own->available);
    view->gamma = own->gamma;
}

P4P_LAW(symbiosis) = {
    .observe = p4p_symbiosis_observe,
    .on_ack = p4p_symbiosis_on_ack,
    .on_loss = p4p_symbiosis_on_loss,
    .on_timeout = p4p_symbiosis_on_timeout,
    .flight_limit = p4p_symbiosis_flight_limit,
    .pacing_rate = p4p_symbiosis_pacing_rate,
    .describe = p4p_symbiosis_describe,
};
