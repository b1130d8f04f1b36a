/*
 * MCP (Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", 3.2). It keeps a rate,
 * and adjusts it every second period by the path's load code and the fairing bit.
 *
 * The dissertation has no loss. Here a loss or a mark counts as overload, and since the link that
 * caused it may write no code, the sender then judges that link's load by its own rate.
 */
#pragma once

#include "core/law.h"
#include "core/maths.h"

/* The four bits. */
#define P4P_MCP_CODE 0x3
#define P4P_MCP_FAIRING_BIT 0x4
#define P4P_MCP_THIS_PATH_BIT 0x8
enum p4p_load { P4P_LOAD_LOW, P4P_LOAD_MEDIUM, P4P_LOAD_HIGH, P4P_LOAD_OVER };

#define P4P_MCP_MAX_BPS (1ULL << 40)
#define P4P_MCP_REQUEST_OVERLOADS 8 /* seven cycles lie between them */
#define P4P_MCP_CAUTIOUS_STEPS 32   /* near the rate of the last loss, before it is tried again */

/* In the order of the declaration's modes. */
enum p4p_mcp_mode {
    P4P_MCP_SCALING = 1,
    P4P_MCP_OVERLOADED,
    P4P_MCP_FAIRING,
    P4P_MCP_ENHANCING,
    P4P_MCP_SMOOTHING,
    P4P_MCP_STABLE,
};

struct p4p_mcp_state {
    uint64_t rate_bps;  /* of whole frames */
    uint64_t lossy_bps; /* the rate at the last loss that no code foretold, or 0 */
    uint64_t adjusted_ns, adjust_ns, stale_until_ns, heard_ns;
    uint32_t acked; /* since the last adjustment */
    uint8_t mode;   /* enum p4p_mcp_mode */
    uint8_t bits;   /* the last echo */
    uint8_t overloads_left, cautious_steps;
    uint8_t has_lost, is_held_back;
};
P4P_STATE(mcp);

/* What the rate sends in a time of under 2^38 ns, up to 2^56 bits. */
P4P_INLINE uint64_t p4p_mcp_packets_in(const struct p4p_sender *sender, uint64_t nanoseconds) {
    return p4p_mul(p4p_mcp_state(sender)->rate_bps, p4p_seconds(nanoseconds)) /
           p4p_frame_bits(sender);
}

/* MCP has no window. This one only stops a sender that has heard nothing for a whole period. */
P4P_INLINE void p4p_mcp_limit_flight(struct p4p_sender *sender) {
    uint64_t span_ns =
        p4p_max(sender->rtt_ns, sender->latest_rtt_ns) + p4p_mcp_keys(sender)->period;
    uint64_t packets = p4p_mcp_packets_in(sender, span_ns) + 2;
    p4p_set_window(sender, p4p_min(packets, P4P_MAX_WINDOW >> 32) << 32);
}

P4P_INLINE void p4p_mcp_init(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_mcp_state *mcp = p4p_mcp_state(sender);
    mcp->rate_bps = p4p_mcp_keys(sender)->step;
    mcp->mode = P4P_MCP_SCALING;
    mcp->overloads_left = P4P_MCP_REQUEST_OVERLOADS;
    mcp->heard_ns = mcp->adjusted_ns = now_ns;
    mcp->adjust_ns = now_ns + 2 * p4p_mcp_keys(sender)->period;
    sender->slow_start_until = 0;
    p4p_mcp_limit_flight(sender);
}

P4P_INLINE uint8_t p4p_mcp_bits_to_send(const struct p4p_sender *sender) {
    const struct p4p_mcp_state *mcp = p4p_mcp_state(sender);
    return mcp->overloads_left && !mcp->is_held_back ? P4P_MCP_FAIRING_BIT | P4P_MCP_THIS_PATH_BIT
                                                     : 0;
}

/* The code that a link which writes none would give, if it was full at the last loss. */
P4P_INLINE uint8_t p4p_mcp_hidden_load(struct p4p_mcp_state *mcp) {
    if (mcp->rate_bps >= 2 * mcp->lossy_bps) {
        mcp->lossy_bps = 0;
        return P4P_LOAD_LOW;
    }
    if (100 * mcp->rate_bps < 88 * mcp->lossy_bps || !mcp->cautious_steps)
        return P4P_LOAD_MEDIUM;
    mcp->cautious_steps--;
    return P4P_LOAD_HIGH;
}

/* Fig. 3.2, short of overload. */
P4P_INLINE enum p4p_mcp_mode p4p_mcp_next_mode(struct p4p_mcp_state *mcp) {
    uint64_t load = p4p_max(mcp->bits & P4P_MCP_CODE, p4p_mcp_hidden_load(mcp));
    if (load == P4P_LOAD_LOW)
        return P4P_MCP_SCALING;
    if (mcp->bits & P4P_MCP_FAIRING_BIT && mcp->bits & P4P_MCP_CODE)
        return P4P_MCP_FAIRING;
    if (load == P4P_LOAD_MEDIUM)
        return P4P_MCP_ENHANCING;
    return mcp->mode == P4P_MCP_STABLE ? P4P_MCP_STABLE : P4P_MCP_SMOOTHING;
}

/* A flow that leaves its rate unused gains no more, and asks for fairness once it is back. */
P4P_INLINE void p4p_mcp_check_use(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_mcp_state *mcp = p4p_mcp_state(sender);
    uint64_t elapsed_ns = p4p_min(p4p_excess(now_ns, mcp->adjusted_ns), 4 * P4P_MAX_RTT_NS);
    uint64_t allowed = p4p_mcp_packets_in(sender, elapsed_ns), used = mcp->acked + 1;
    /* Just after a doubling, ACKs may still come at half the rate. */
    if (8 * used < 3 * allowed) {
        mcp->is_held_back = 1;
    } else if (mcp->is_held_back && 8 * used >= 7 * allowed) {
        mcp->is_held_back = 0;
        mcp->overloads_left = P4P_MCP_REQUEST_OVERLOADS;
    }
}

P4P_INLINE void p4p_mcp_set_rate(struct p4p_sender *sender, uint64_t rate_bps, uint64_t now_ns) {
    p4p_mcp_state(sender)->rate_bps =
        p4p_clamp(rate_bps, p4p_mcp_keys(sender)->step, P4P_MCP_MAX_BPS);
    p4p_mcp_state(sender)->adjusted_ns = now_ns;
    p4p_mcp_state(sender)->acked = 0;
}

P4P_INLINE void p4p_mcp_increase(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_mcp_state *mcp = p4p_mcp_state(sender);
    uint64_t rise = 0, interval_ns = 2 * p4p_mcp_keys(sender)->period;
    p4p_mcp_check_use(sender, ack->now_ns);
    mcp->mode = p4p_mcp_next_mode(mcp);
    if (mcp->mode == P4P_MCP_SCALING)
        rise = mcp->rate_bps;
    else if (mcp->mode == P4P_MCP_ENHANCING)
        rise = (mcp->rate_bps + 9) / 10;
    else if (mcp->mode != P4P_MCP_STABLE)
        rise = p4p_mcp_keys(sender)->step;
    if (mcp->is_held_back | ack->hold_growth)
        rise = 0;
    p4p_mcp_set_rate(sender, mcp->rate_bps + rise, ack->now_ns);
    /* The timer keeps its beat, so that a flow whose ACKs are sparse is not slower to rise. */
    mcp->adjust_ns = ack->now_ns + interval_ns - (ack->now_ns - mcp->adjust_ns) % interval_ns;
}

P4P_INLINE void p4p_mcp_decrease(struct p4p_sender *sender, uint64_t now_ns, int is_loss) {
    struct p4p_mcp_state *mcp = p4p_mcp_state(sender);
    uint64_t period_ns = p4p_mcp_keys(sender)->period, rate_bps = mcp->rate_bps / 2;
    if (mcp->mode == P4P_MCP_SMOOTHING && !is_loss && !(mcp->bits & P4P_MCP_FAIRING_BIT)) {
        rate_bps = p4p_excess(mcp->rate_bps, p4p_mcp_keys(sender)->step);
        mcp->mode = P4P_MCP_STABLE;
    } else {
        if (mcp->mode != P4P_MCP_OVERLOADED && mcp->overloads_left)
            mcp->overloads_left--;
        mcp->mode = P4P_MCP_OVERLOADED;
    }
    p4p_mcp_set_rate(sender, rate_bps, now_ns);
    mcp->adjust_ns = now_ns + 2 * period_ns;
    /* Until the code of a period wholly after this decrease has come, with a margin for jitter. */
    mcp->stale_until_ns = mcp->adjust_ns + sender->rtt_ns / period_ns * period_ns + period_ns / 8;
}

/* Halves the rate for each second, or two round trips, that passed with no ACK when one was due. */
P4P_INLINE void p4p_mcp_age(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_mcp_state *mcp = p4p_mcp_state(sender);
    uint64_t gap_ns = p4p_frame_bits(sender) * P4P_SECOND_NS / mcp->rate_bps;
    uint64_t silence_ns = p4p_excess(now_ns, mcp->heard_ns + gap_ns);
    uint64_t halvings = silence_ns / p4p_max(P4P_SECOND_NS, 2 * sender->rtt_ns);
    mcp->rate_bps = p4p_max(mcp->rate_bps >> p4p_min(halvings, 63), p4p_mcp_keys(sender)->step);
    mcp->heard_ns = now_ns;
}

P4P_INLINE void p4p_mcp_on_ack(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_mcp_state *mcp = p4p_mcp_state(sender);
    p4p_mcp_age(sender, ack->now_ns);
    mcp->acked = (uint32_t)p4p_min((uint64_t)mcp->acked + ack->acked, 1U << 31);
    if (ack->has_bits || !sender->echo_life)
        mcp->bits = ack->bits;
    int is_over = (mcp->bits & P4P_MCP_CODE) == P4P_LOAD_OVER;
    int is_fresh = ack->now_ns >= mcp->stale_until_ns;
    if (mcp->has_lost | ack->marked) {
        /* A step back is no answer to a loss, so only a halving excuses one. */
        if (is_fresh || mcp->mode != P4P_MCP_OVERLOADED) {
            mcp->lossy_bps = is_over ? 0 : mcp->rate_bps;
            mcp->cautious_steps = P4P_MCP_CAUTIOUS_STEPS;
            p4p_mcp_decrease(sender, ack->now_ns, 1);
        }
        mcp->has_lost = 0;
    } else if (is_over) {
        if (is_fresh)
            p4p_mcp_decrease(sender, ack->now_ns, 0);
    } else if (ack->now_ns >= mcp->adjust_ns) {
        p4p_mcp_increase(sender, ack);
    }
    p4p_mcp_limit_flight(sender);
}

/* Bytes a second of `packet_bytes` (up to 2^16) in each frame. */
P4P_INLINE uint64_t p4p_mcp_pacing_rate(const struct p4p_sender *sender, uint32_t packet_bytes) {
    return p4p_max(p4p_mcp_state(sender)->rate_bps * packet_bytes / p4p_frame_bits(sender), 1);
}

P4P_INLINE void p4p_mcp_on_loss(struct p4p_sender *sender) {
    p4p_mcp_state(sender)->has_lost = 1;
    p4p_cut(sender, P4P_ONE / 2);
}

P4P_INLINE void p4p_mcp_on_timeout(struct p4p_sender *sender) {
    p4p_mcp_state(sender)->has_lost = 1;
    p4p_restart(sender);
    sender->slow_start_until = 0;
}

P4P_INLINE uint64_t p4p_mcp_rate_bps(const struct p4p_sender *sender) {
    return p4p_mcp_state(sender)->rate_bps;
}

P4P_INLINE void p4p_mcp_describe(const struct p4p_sender *sender, struct p4p_view *view) {
    view->mode = p4p_mcp_state(sender)->mode;
}

P4P_LAW(mcp) = {
    .init = p4p_mcp_init,
    .on_ack = p4p_mcp_on_ack,
    .on_loss = p4p_mcp_on_loss,
    .on_timeout = p4p_mcp_on_timeout,
    .pacing_rate = p4p_mcp_pacing_rate,
    .rate_bps = p4p_mcp_rate_bps,
    .bits_to_send = p4p_mcp_bits_to_send,
    .describe = p4p_mcp_describe,
};
