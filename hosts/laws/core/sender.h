/*
 * The one header that a transport includes. It runs what all laws share, and calls the hooks of the
 * chosen law. p4price_hosts writes declared.h from the laws' declarations.
 *
 * A transport sends a packet when fewer than p4p_flight_limit() are outstanding and the pace of
 * p4p_pacing_rate() allows it.
 */
#pragma once

#include "law.h"
#include "option.h"
#include "path.h"
#include "recovery.h"

/* p4price_hosts/declaration.py explains these. */
struct p4p_declaration {
    p4p_fixed gain;
    uint8_t counts_marks, is_l4s, owns_dscp, outruns_pace, gain_carries_over;
};

#include "declared.h"

#define P4P_DEFAULT_MIN_WINDOW P4P_RATIO(1, 20)
#define P4P_DEFAULT_RTT_SPAN 64
#define P4P_DEFAULT_RTT_NS 100000000ULL
#define P4P_DEFAULT_LOG_PHI ((p4p_fixed)29668583012) /* ln 1000 */

/* Returns what the law's hook does, if it has one. eBPF has no indirect calls, hence the switch. */
#define P4P_CASE(number, law, hook, ...)                                                           \
    case number:                                                                                   \
        if (law.hook)                                                                              \
            return law.hook(__VA_ARGS__);                                                          \
        break;
#define P4P_RETURN_HOOK(hook, ...)                                                                 \
    switch (sender->params.law) { P4P_EACH_LAW(P4P_CASE, hook, __VA_ARGS__) }

/* Ports mark packets, whatever their size. So that w buys bytes, smaller ones get more marks. */
P4P_INLINE void p4p_scale_marks(struct p4p_sender *sender) {
    uint64_t usual_bytes = p4p_setting(sender->params.mtu, P4P_USUAL_MTU, 64, 1 << 16);
    uint64_t usual_bits = 8 * (usual_bytes + P4P_ETHERNET_BYTES);
    p4p_fixed ratio = sender->frame_bytes ? usual_bits * P4P_ONE / p4p_frame_bits(sender) : P4P_ONE;
    p4p_fixed marks = p4p_mul(sender->asked_marks_per_second, p4p_min(ratio, 16 * P4P_ONE));
    sender->params.marks_per_second = p4p_min(marks, P4P_MAX_MARKS_PER_SECOND);
}

/* The size of a full packet on an Ethernet. Call it again when that changes. */
P4P_INLINE void p4p_set_frame(struct p4p_sender *sender, uint32_t frame_bytes) {
    if (frame_bytes == sender->frame_bytes)
        return;
    sender->frame_bytes = frame_bytes;
    p4p_scale_marks(sender);
}

/* Gives a running sender the two weights of `struct p4p_params`. Its window follows by its law. */
P4P_INLINE void p4p_reweigh(struct p4p_sender *sender, p4p_fixed marks_per_second,
                            p4p_fixed weight) {
    sender->asked_marks_per_second = marks_per_second;
    sender->params.weight = weight;
    p4p_scale_marks(sender);
}

P4P_INLINE void p4p_take_params(struct p4p_sender *sender, const struct p4p_params *params) {
    struct p4p_params *own = &sender->params;
    *own = *params;
    sender->asked_marks_per_second = p4p_min(own->marks_per_second, P4P_MAX_MARKS_PER_SECOND);
    p4p_scale_marks(sender);
    own->weight = p4p_setting(own->weight, P4P_ONE, P4P_MIN_WEIGHT, P4P_MAX_WEIGHT);
    own->gain = p4p_setting(own->gain, p4p_declared(params->law).gain, 1, P4P_ONE);
    own->min_window =
        p4p_setting(own->min_window, P4P_DEFAULT_MIN_WINDOW, P4P_MIN_WINDOW, P4P_MAX_WINDOW);
    /* An explicit-price port marks other packets with the base e. */
    p4p_fixed log_phi = own->signal == P4P_SIGNAL_EXPLICIT ? P4P_ONE : P4P_DEFAULT_LOG_PHI;
    own->log_phi = p4p_setting(own->log_phi, log_phi, P4P_MIN_LOG_PHI, P4P_MAX_LOG_PHI);
    own->rtt_span = (uint32_t)p4p_setting(own->rtt_span, P4P_DEFAULT_RTT_SPAN, 1, P4P_MAX_RTT_SPAN);
    p4p_clamp_keys(own);
}

P4P_INLINE void p4p_init_law(struct p4p_sender *sender,
                             uint64_t now_ns){P4P_RETURN_HOOK(init, sender, now_ns)}

P4P_INLINE int p4p_checks_path(const struct p4p_sender *sender) {
    P4P_RETURN_HOOK(checks_path, sender)
    return 0;
}

/* `rtt_ns` is the handshake's round trip, or 0 if there was none. */
P4P_INLINE void p4p_init(struct p4p_sender *sender, const struct p4p_params *params,
                         uint64_t now_ns, uint64_t rtt_ns) {
    __builtin_memset(sender, 0, sizeof *sender);
    sender->slow_start_until = params->slow_start ? P4P_MAX_WINDOW : 0;
    p4p_take_params(sender, params);
    p4p_set_window(sender, p4p_initial_window(params));
    sender->option.packets_left = P4P_FIRST_ECHO_WITHIN;
    sender->rtt_ns = sender->latest_rtt_ns = P4P_DEFAULT_RTT_NS;
    sender->min_rtt_ns = P4P_MAX_RTT_NS;
    p4p_sample_rtt(sender, rtt_ns);
    sender->stretch = P4P_ONE;
    p4p_start_epoch(sender, now_ns + sender->rtt_ns); /* no ACK can come sooner */
    sender->random = 1;
    sender->path.is_checked = (uint8_t)p4p_checks_path(sender);
    p4p_init_law(sender, now_ns);
}

/* Starts another law from the window and the round trip that the last one left. */
P4P_INLINE void p4p_change_law(struct p4p_sender *sender, const struct p4p_params *params,
                               uint64_t now_ns) {
    __builtin_memset(sender->state, 0, sizeof sender->state);
    p4p_take_params(sender, params);
    __builtin_memset(&sender->path, 0, sizeof sender->path);
    sender->path.is_checked = (uint8_t)p4p_checks_path(sender);
    p4p_set_window(sender, sender->window);
    p4p_init_law(sender, now_ns);
}

/* Gives a sender noise of its own. Near seeds give unrelated noise. */
P4P_INLINE void p4p_seed(struct p4p_sender *sender, uint32_t seed) {
    uint64_t mixed = seed * 2654435761ULL;
    sender->random = (uint32_t)((mixed ^ mixed >> 29) % (P4P_RANDOM_MODULUS - 1) + 1);
}

/*
 * Defines a part of an ACK's work. In eBPF it is a global function, which the verifier checks once
 * and by itself. Inlined, the parts' paths would multiply far past what Linux 6.1 will follow.
 */
#define P4P_STAGE(name)                                                                            \
    P4P_INLINE void name##_body(struct p4p_sender *, struct p4p_feedback *);                       \
    P4P_APART int name(struct p4p_sender *sender, struct p4p_feedback *ack) {                      \
        if (sender && ack)                                                                         \
            name##_body(sender, ack);                                                              \
        return 0;                                                                                  \
    }                                                                                              \
    P4P_INLINE void name##_body(struct p4p_sender *sender, struct p4p_feedback *ack)

P4P_STAGE(p4p_follow_path) {
    if (p4p_check_path(sender, ack)) {
        __builtin_memset(sender->state, 0, sizeof sender->state);
        p4p_init_law(sender, ack->now_ns);
    }
}

P4P_STAGE(p4p_keep_time) {
    if (ack->hold_growth || p4p_in_slow_start(sender))
        p4p_start_epoch(sender, ack->now_ns);
    else
        p4p_measure_stretch(sender, ack);
}

P4P_STAGE(p4p_observe) {
    P4P_RETURN_HOOK(observe, sender, ack);
}

P4P_STAGE(p4p_run_cubic) {
    p4p_cubic_on_ack(sender, ack);
}

P4P_STAGE(p4p_move_window) {
    if (p4p_in_slow_start(sender)) {
        P4P_RETURN_HOOK(slow_start, sender, ack)
        p4p_slow_start(sender, ack, P4P_ONE);
    } else {
        P4P_RETURN_HOOK(on_ack, sender, ack)
    }
}

/* Drops the echoes that the sender did not ask for, and keeps the rest. */
P4P_STAGE(p4p_listen) {
    p4p_resume(sender, ack);
    if (!ack->has_price || sender->params.signal != P4P_SIGNAL_EXPLICIT)
        ack->price = ack->has_price = 0;
    if (!ack->has_bits || sender->params.signal != P4P_SIGNAL_FOUR_BITS)
        ack->bits = ack->has_bits = 0;
    p4p_take_echo(sender, ack);
    p4p_follow_option(sender, ack);
}

P4P_INLINE void p4p_on_ack(struct p4p_sender *sender, const struct p4p_feedback *feedback) {
    struct p4p_feedback ack = *feedback;
    ack.acked = (uint32_t)p4p_min(ack.acked, P4P_MAX_ACKED);
    ack.marked = (uint32_t)p4p_min(ack.marked, ack.acked);
    ack.in_flight = (uint32_t)p4p_min(ack.in_flight, 2 * (P4P_MAX_WINDOW >> 32));
    if (ack.acked) {
        p4p_listen(sender, &ack);
        if (sender->path.is_checked)
            p4p_follow_path(sender, &ack);
        p4p_keep_time(sender, &ack);
        p4p_observe(sender, &ack);
        if (sender->path.fallback)
            p4p_run_cubic(sender, &ack);
        else if (!p4p_is_of_trial(sender, &ack)) /* whose marks are no price */
            p4p_move_window(sender, &ack);
        sender->round_left -= (uint32_t)p4p_min(sender->round_left, ack.acked);
    }
    /* Last, so that the step above used the round trip that these packets were paced by. */
    p4p_sample_rtt(sender, ack.rtt_ns);
}

/* Call once for each round in which packets were lost, as recovery starts. */
P4P_INLINE void p4p_on_loss(struct p4p_sender *sender) {
    sender->is_timed_out = 0;
    p4p_remember_window(sender);
    if (p4p_blame_option(sender, 0))
        return;
    if (sender->path.is_checked)
        p4p_check_loss(sender);
    if (sender->path.fallback) {
        p4p_cubic_cut(sender);
        return;
    }
    P4P_RETURN_HOOK(on_loss, sender)
    p4p_cut(sender, P4P_ONE / 2);
}

P4P_INLINE void p4p_time_out_law(struct p4p_sender *sender) {
    p4p_check_timeout(&sender->path);
    if (sender->path.fallback) {
        p4p_cubic_restart(sender);
        return;
    }
    P4P_RETURN_HOOK(on_timeout, sender)
    p4p_restart(sender);
}

/* Call at each retransmission timeout. */
P4P_INLINE void p4p_on_timeout(struct p4p_sender *sender) {
    p4p_fixed slow_start_until = sender->slow_start_until;
    p4p_remember_window(sender);
    p4p_time_out_law(sender);
    if (p4p_blame_option(sender, 1))
        sender->slow_start_until = p4p_max(sender->slow_start_until, slow_start_until);
    sender->is_timed_out = 1;
}

/* Call if the last loss or timeout turns out to have been only reordering or delay. */
P4P_INLINE void p4p_undo(struct p4p_sender *sender) {
    if (!sender->window_before_loss)
        return;
    p4p_take_back_cut(sender);
    p4p_check_undo(&sender->path);
    P4P_RETURN_HOOK(on_undo, sender)
}

P4P_INLINE uint32_t p4p_flight_limit(const struct p4p_sender *sender) {
    if (!sender->path.fallback)
        P4P_RETURN_HOOK(flight_limit, sender)
    return p4p_whole_window(sender);
}

/* Bytes a second, at least 1, for packets of `packet_bytes` (up to 2^16). */
P4P_INLINE uint64_t p4p_pacing_rate(const struct p4p_sender *sender, uint32_t packet_bytes) {
    packet_bytes = (uint32_t)p4p_min(packet_bytes, 1 << 16);
    if (!sender->path.fallback)
        P4P_RETURN_HOOK(pacing_rate, sender, packet_bytes)
    return p4p_window_rate(sender, packet_bytes, P4P_CLOCKED_PACE);
}

/* A receiver must still report each mark at once. */
P4P_INLINE uint32_t p4p_packets_per_ack(const struct p4p_sender *sender) {
    /* Bursts would give Cubic a share of a full buffer's drops that depends on their phase. */
    if (!sender->path.fallback)
        P4P_RETURN_HOOK(packets_per_ack, sender)
    return 1;
}

/* 0 for a law that keeps a window. */
P4P_INLINE uint64_t p4p_rate_bps(const struct p4p_sender *sender) {
    P4P_RETURN_HOOK(rate_bps, sender)
    return 0;
}

/* Call before sending again after a pause. `timeout_ns` is the transport's, and above 0. */
P4P_INLINE void p4p_on_idle(struct p4p_sender *sender, uint64_t idle_ns, uint64_t timeout_ns) {
    if (!p4p_rate_bps(sender)) /* a rate makes no burst */
        p4p_decay_window(sender, idle_ns / timeout_ns);
}

P4P_INLINE uint8_t p4p_bits_to_send(const struct p4p_sender *sender) {
    P4P_RETURN_HOOK(bits_to_send, sender)
    return 0;
}

P4P_INLINE void p4p_describe(const struct p4p_sender *sender, struct p4p_view *view) {
    *view = (struct p4p_view){.least_rtt_ns = sender->min_rtt_ns,
                              .timeouts = sender->timeouts,
                              .law = sender->params.law,
                              .fallback = (uint8_t)p4p_settled_fallback(sender)};
    P4P_RETURN_HOOK(describe, sender, view)
}
