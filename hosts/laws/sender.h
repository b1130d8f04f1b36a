/*
 * The one header that a transport includes. It holds what all laws share (slow start, the response
 * to loss, pacing) and hands congestion avoidance to the chosen law.
 *
 * A transport sends a packet when fewer than p4p_flight_limit() are outstanding and the pace of
 * p4p_pacing_rate() allows it.
 */
#ifndef P4P_SENDER_H
#define P4P_SENDER_H

#include "direct.h"
#include "mcp.h"
#include "multcp.h"
#include "price.h"
#include "rem.h"
#include "reno.h"
#include "rm.h"
#include "symbiosis.h"
#include "vegas_cp.h"
#include "wtp.h"

#define P4P_DEFAULT_MIN_WINDOW P4P_RATIO(1, 20)
#define P4P_DEFAULT_INITIAL_WINDOW (10 * P4P_ONE)
#define P4P_DEFAULT_RTT_NS 100000000ULL

/*
 * A window that doubles smoothly each round sends at 2 ln 2 times window / RTT. Any faster, and
 * bursts draw a mark while the link is still half empty. The first mark arrives a round after the
 * rate reached the link's, when the window is this same factor too large.
 */
#define P4P_SLOW_START_PACE P4P_RATIO(7, 5)

/* From one packet up, ACKs set the rate, which steadies the queue. Pacing only spreads bursts. */
#define P4P_CLOCKED_PACE P4P_RATIO(6, 5)
#define P4P_UNPACED_RATE (1ULL << 60)

P4P_INLINE p4p_fixed p4p_default_gain(uint32_t law) {
    switch (law) {
    case P4P_LAW_RM:
        return P4P_RM_GAIN;
    case P4P_LAW_REM:
        return P4P_REM_GAIN;
    case P4P_LAW_WTP:
        return P4P_WTP_GAIN;
    default:
        return P4P_PRICE_GAIN;
    }
}

/* Such a law would read classic ECN's run of ECE flags as a run of marks. */
P4P_INLINE int p4p_needs_each_mark(uint32_t law) {
    return law != P4P_LAW_RM && law != P4P_LAW_RENO && law != P4P_LAW_MULTCP &&
           !p4p_takes_marks_as_loss(law);
}

/*
 * Whether a flow should name itself as priced. The others cut their window once a round, as Reno
 * does, so a coupled port must give them its classic signal. MCP's name asks for its load code.
 */
P4P_INLINE int p4p_is_named_priced(uint32_t law) {
    return p4p_needs_each_mark(law) || law == P4P_LAW_MCP;
}

P4P_INLINE void p4p_avoid_congestion(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    switch (sender->params.law) {
    case P4P_LAW_PRICE:
        p4p_price_on_ack(sender, ack);
        break;
    case P4P_LAW_RM:
        p4p_rm_on_ack(sender, ack);
        break;
    case P4P_LAW_DIRECT:
        p4p_direct_on_ack(sender, ack);
        break;
    case P4P_LAW_REM:
        p4p_rem_on_ack(sender, ack);
        break;
    case P4P_LAW_VEGAS_CP:
        p4p_vegas_cp_on_ack(sender, ack);
        break;
    case P4P_LAW_WTP:
        p4p_wtp_on_ack(sender, ack);
        break;
    case P4P_LAW_MULTCP:
        p4p_multcp_on_ack(sender, ack);
        break;
    case P4P_LAW_MCP:
        p4p_mcp_on_ack(sender, ack);
        break;
    default:
        p4p_reno_on_ack(sender, ack);
    }
}

/* Takes new parameters, and keeps the window. */
P4P_INLINE void p4p_set_params(struct p4p_sender *sender, const struct p4p_params *params) {
    struct p4p_params *own = &sender->params;
    *own = *params;
    own->marks_per_second = p4p_min(own->marks_per_second, P4P_MAX_MARKS_PER_SECOND);
    own->gain = own->gain ? p4p_min(own->gain, P4P_ONE) : p4p_default_gain(own->law);
    own->min_window = own->min_window ? p4p_clamp(own->min_window, P4P_MIN_WINDOW, P4P_MAX_WINDOW)
                                      : P4P_DEFAULT_MIN_WINDOW;
    if (!own->initial_window)
        own->initial_window = P4P_DEFAULT_INITIAL_WINDOW;
    int is_rem = own->law == P4P_LAW_REM;
    /* An explicit-price port marks other packets with the base e. */
    p4p_fixed log_phi = own->signal == P4P_SIGNAL_EXPLICIT ? P4P_ONE : P4P_DEFAULT_LOG_PHI;
    own->log_phi = p4p_setting(own->log_phi, log_phi, P4P_MIN_LOG_PHI, P4P_MAX_LOG_PHI);
    own->weight = p4p_setting(own->weight, P4P_ONE, P4P_MIN_WEIGHT, P4P_MAX_WEIGHT);
    own->ignores_loss = is_rem && own->ignores_loss;
    own->min_rate = p4p_min(own->min_rate, P4P_MAX_RATE);
    own->max_rate = p4p_min(own->max_rate, P4P_MAX_RATE);
    own->rtt_span = (uint32_t)p4p_setting(own->rtt_span, is_rem ? P4P_REM_RTT_SPAN : P4P_RTT_SPAN,
                                          1, P4P_MAX_RTT_SPAN);
    own->history = (uint32_t)p4p_setting(own->history, is_rem ? P4P_REM_HISTORY : P4P_VEGAS_HISTORY,
                                         2, P4P_MAX_HISTORY);
    if (own->law == P4P_LAW_MCP) {
        own->signal = P4P_SIGNAL_FOUR_BITS;
        sender->slow_start_until = 0;
    }
    if (own->law != P4P_LAW_SYMBIOSIS)
        p4p_symbiosis_forget(sender);
    p4p_set_window(sender, sender->window);
}

/* `rtt_ns` is the handshake's round trip, or 0 if there was none. */
P4P_INLINE void p4p_init(struct p4p_sender *sender, const struct p4p_params *params,
                         uint64_t now_ns, uint64_t rtt_ns) {
    __builtin_memset(sender, 0, sizeof *sender);
    sender->slow_start_until = params->slow_start ? P4P_MAX_WINDOW : 0;
    p4p_set_params(sender, params);
    p4p_set_window(sender, sender->params.initial_window);
    sender->rtt_ns = sender->latest_rtt_ns = P4P_DEFAULT_RTT_NS;
    sender->min_rtt_ns = P4P_MAX_RTT_NS;
    p4p_sample_rtt(sender, rtt_ns);
    sender->stretch = P4P_ONE;
    p4p_start_epoch(sender, now_ns + sender->rtt_ns); /* no ACK can come sooner */
    sender->ceiling = P4P_MAX_WINDOW;
    sender->random = 1;
    p4p_mcp_open(sender, now_ns);
    if (params->law == P4P_LAW_REM)
        p4p_rem_open(sender, params->initial_window != 0);
    if (params->law == P4P_LAW_MCP)
        p4p_mcp_limit_flight(sender);
}

/* Gives a sender noise of its own. Near seeds give unrelated noise. */
P4P_INLINE void p4p_seed(struct p4p_sender *sender, uint32_t seed) {
    uint64_t mixed = seed * 2654435761ULL;
    sender->random = (uint32_t)((mixed ^ mixed >> 29) % (P4P_RANDOM_MODULUS - 1) + 1);
}

P4P_INLINE void p4p_slow_start(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    /* Symbiosis finds a report of bandwidth in the price's place. */
    uint32_t price = sender->params.law == P4P_LAW_SYMBIOSIS ? 0 : ack->price;
    if (ack->marked | price | ack->bits) {
        p4p_cut_once_a_round(sender, ack, p4p_reciprocal(P4P_SLOW_START_PACE));
        sender->slow_start_until = 0;
    } else if (!ack->hold_growth) {
        int is_vegas = sender->params.law == P4P_LAW_VEGAS_CP;
        p4p_step_window(sender, ack->acked * (is_vegas ? P4P_VEGAS_SLOW_START_STEP : P4P_ONE), 0);
        if (!p4p_in_slow_start(sender)) {
            p4p_set_window(sender, sender->slow_start_until);
            sender->slow_start_until = 0;
        }
    }
}

/* Drops the echoes that the sender did not ask for, and keeps the rest. */
P4P_INLINE void p4p_listen(struct p4p_sender *sender, struct p4p_feedback *ack) {
    if (!ack->has_price || sender->params.signal != P4P_SIGNAL_EXPLICIT)
        ack->price = ack->has_price = 0;
    if (!ack->has_bits || sender->params.signal != P4P_SIGNAL_FOUR_BITS)
        ack->bits = ack->has_bits = 0;
    p4p_take_echo(sender, ack);
    if (sender->params.law == P4P_LAW_REM || sender->params.law == P4P_LAW_VEGAS_CP)
        p4p_remember(sender, ack);
}

P4P_INLINE void p4p_on_ack(struct p4p_sender *sender, const struct p4p_feedback *feedback) {
    struct p4p_feedback ack = *feedback;
    ack.acked = (uint32_t)p4p_min(ack.acked, P4P_MAX_ACKED);
    ack.marked = (uint32_t)p4p_min(ack.marked, ack.acked);
    ack.in_flight = (uint32_t)p4p_min(ack.in_flight, 2 * (P4P_MAX_WINDOW >> 32));
    if (ack.acked) {
        p4p_listen(sender, &ack);
        if (ack.hold_growth || p4p_in_slow_start(sender))
            p4p_start_epoch(sender, ack.now_ns);
        else
            p4p_measure_stretch(sender, &ack);
        if (sender->params.law == P4P_LAW_SYMBIOSIS && p4p_symbiosis_measure(sender, &ack))
            p4p_symbiosis_on_ack(sender, &ack);
        else if (p4p_in_slow_start(sender))
            p4p_slow_start(sender, &ack);
        else
            p4p_avoid_congestion(sender, &ack);
        sender->deaf_for -= (uint32_t)p4p_min(sender->deaf_for, ack.acked);
    }
    /* Last, so that the step above used the round trip that these packets were paced by. */
    p4p_sample_rtt(sender, ack.rtt_ns);
}

/* Call once for each round in which packets were lost, as recovery starts. */
P4P_INLINE void p4p_on_loss(struct p4p_sender *sender) {
    if (sender->params.ignores_loss)
        return;
    p4p_fixed kept = sender->params.law == P4P_LAW_MULTCP ? p4p_multcp_kept(sender) : P4P_ONE / 2;
    sender->mcp.has_lost = sender->bandwidth.is_recovering = 1;
    if (sender->params.law == P4P_LAW_SYMBIOSIS)
        p4p_symbiosis_halve(sender);
    else
        p4p_set_window(sender, p4p_mul(sender->window, kept));
    sender->ceiling = sender->window;
    sender->slow_start_until = 0;
}

/* Call at each retransmission timeout. Slow start then runs back to half the old window. */
P4P_INLINE void p4p_on_timeout(struct p4p_sender *sender) {
    if (sender->params.ignores_loss)
        return;
    sender->timeouts += sender->timeouts < UINT32_MAX;
    sender->mcp.has_lost = 1;
    p4p_symbiosis_forget(sender);
    p4p_fixed half = sender->window / 2;
    if (half > P4P_ONE && sender->params.law != P4P_LAW_MCP)
        sender->slow_start_until = half;
    sender->ceiling = half;
    p4p_set_window(sender, p4p_min(half, P4P_ONE));
    sender->deaf_for = 0;
}

/* The nearest whole number of packets, and at least one. */
P4P_INLINE uint32_t p4p_flight_limit(const struct p4p_sender *sender) {
    uint64_t least = p4p_max(sender->bandwidth.train_flight, 1);
    return (uint32_t)p4p_max((sender->window + P4P_ONE / 2) >> 32, least);
}

/* Bytes a second, at least 1, for packets of `packet_bytes` (up to 2^16). */
P4P_INLINE uint64_t p4p_pacing_rate(const struct p4p_sender *sender, uint32_t packet_bytes) {
    p4p_fixed window = sender->window;
    uint64_t rtt_ns = sender->rtt_ns;
    packet_bytes = (uint32_t)p4p_min(packet_bytes, 1 << 16);
    if (sender->params.law == P4P_LAW_MCP)
        return p4p_mcp_pacing_rate(sender, packet_bytes);
    if (sender->bandwidth.train_flight && sender->bandwidth.train_rate)
        return p4p_max(p4p_mul(packet_bytes, sender->bandwidth.train_rate), 1);
    if (sender->bandwidth.train_flight || (window >= P4P_ONE && sender->params.unpaced))
        return P4P_UNPACED_RATE;
    if (window >= P4P_ONE) {
        p4p_fixed pace = sender->symbiosis.gamma ? P4P_SYMBIOSIS_PACE : P4P_CLOCKED_PACE;
        window = p4p_mul(window, p4p_in_slow_start(sender) ? P4P_SLOW_START_PACE : pace);
    } else {
        /* In place of an ACK clock, the gap grows by half of the last packet's extra delay. */
        rtt_ns = rtt_ns + p4p_mul(sender->latest_rtt_ns, window / 2) - p4p_mul(rtt_ns, window / 2);
    }
    p4p_fixed rounds_per_second = (1000000000 * P4P_ONE) / rtt_ns; /* under 2^52 */
    /* Under 2^27 packets x 2^16 bytes x 2^20 rounds. Taking 12 bits off keeps 20 of fraction. */
    uint64_t bytes = (window >> 12) * packet_bytes;
    if (bytes >> 43)
        return p4p_mul(bytes >> 20, rounds_per_second);
    return p4p_max(p4p_mul(bytes, rounds_per_second) >> 20, 1);
}

/* The four bits that data packets should leave with, if the sender asks for that signal. */
P4P_INLINE uint8_t p4p_bits_to_send(const struct p4p_sender *sender) {
    return sender->params.law == P4P_LAW_MCP ? p4p_mcp_request(&sender->mcp) : 0;
}

P4P_INLINE void p4p_describe(const struct p4p_sender *sender, struct p4p_view *view) {
    view->capacity_bps = p4p_mul(p4p_frame_bits(sender), sender->symbiosis.capacity);
    view->available_bps = p4p_mul(p4p_frame_bits(sender), sender->symbiosis.available);
    view->least_rtt_ns = sender->min_rtt_ns;
    view->gamma = sender->symbiosis.gamma;
    view->mode = sender->params.law == P4P_LAW_MCP ? sender->mcp.mode : 0;
    view->timeouts = sender->timeouts;
}

#endif
