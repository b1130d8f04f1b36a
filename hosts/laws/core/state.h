/* What every sender keeps. It is the same whichever laws are declared. */
#pragma once

#include "fixed.h"

/* Inputs are clamped to these limits, on which every overflow bound in the laws rests. */
#define P4P_MAX_MARKS_PER_SECOND (P4P_ONE << 27) /* 134 million */
#define P4P_MIN_WINDOW (P4P_ONE >> 10)
#define P4P_MAX_WINDOW (P4P_ONE << 26) /* 2 s of 1500-byte packets at 400 Gb/s */
#define P4P_MIN_RTT_NS 1000ULL
#define P4P_MAX_RTT_NS 16000000000ULL /* under 2^34 ns, and 2^4 s */
#define P4P_MAX_ACKED (1U << 20)
#define P4P_MIN_WEIGHT (P4P_ONE >> 10)
#define P4P_MAX_WEIGHT (P4P_ONE << 20)
#define P4P_MIN_LOG_PHI (P4P_ONE >> 17)
#define P4P_MAX_LOG_PHI (P4P_ONE << 5)
#define P4P_MAX_RATE (P4P_ONE << 27) /* packets a second */
#define P4P_MAX_RTT_SPAN (1U << 16)
#define P4P_ETHERNET_BYTES 14
#define P4P_STATE_BYTES 256

struct p4p_sender {
    struct p4p_params params;
    p4p_fixed window;
    p4p_fixed slow_start_until; /* slow start runs while the window is under this */
    uint64_t rtt_ns;            /* smoothed */
    uint64_t latest_rtt_ns, min_rtt_ns;
    uint32_t rtt_samples;

    /* See clock.h. */
    p4p_fixed stretch;
    uint64_t epoch_start_ns;
    uint64_t epoch_nominal; /* in 1/256 ns */
    uint32_t epoch_acked;

    uint32_t round_left; /* packets to be acknowledged before a once-a-round law may act again */

    uint32_t echoed_price, echo_life; /* see law.h */

    uint32_t frame_bytes; /* of a full packet, with every header that a link's rate counts */
    uint32_t random;      /* see maths.h */
    uint32_t timeouts;

    /* The law's own: see P4P_STATE. */
    unsigned char state[P4P_STATE_BYTES] __attribute__((aligned(8)));
};

P4P_INLINE uint64_t p4p_setting(uint64_t given, uint64_t usual, uint64_t low, uint64_t high) {
    return p4p_clamp(given ? given : usual, low, high);
}

P4P_INLINE uint64_t p4p_frame_bits(const struct p4p_sender *sender) {
    return 8 * p4p_setting(sender->frame_bytes, 1500 + P4P_ETHERNET_BYTES, 64, 1 << 17);
}
