/*
 * The path's price, from an explicit echo, from four bits or from the share of marked packets.
 *
 * A port marks with 1 - phi^-price (Athuraliya and Low, "Optimization Flow Control, II"). A
 * four-bit port sets each bit in that way with a base of its own (Zimmermann, 5.2.3).
 */
#pragma once

#include "law.h"

#define P4P_LANES 4

/* ln 1.06 over the logarithms of 1.007, 1.001 and 1.00015. */
#define P4P_SECOND_BASE P4P_RATIO(835323, 100000)
#define P4P_THIRD_BASE P4P_RATIO(582980, 10000)
#define P4P_FOURTH_BASE P4P_RATIO(388489, 1000)

/* The last 128 samples of one bit. The newest is the top bit of `newer`. */
struct p4p_lane {
    uint64_t newer, older;
};

struct p4p_history {
    struct p4p_lane lanes[P4P_LANES];
    uint32_t length; /* 2 to 128: the samples that a price is decoded from */
    uint32_t samples;
};

/* Adds 1 to 32 samples, of which `ones` are set. */
P4P_INLINE void p4p_push(struct p4p_lane *lane, uint64_t samples, uint64_t ones) {
    lane->older = lane->older >> samples | (lane->newer & ((1ULL << samples) - 1))
                                               << (64 - samples);
    lane->newer = lane->newer >> samples | ((1ULL << ones) - 1) << (64 - samples);
}

/* How many of the newest 1 to 128 samples are set. */
P4P_INLINE uint64_t p4p_ones_in(const struct p4p_lane *lane, uint64_t samples) {
    if (samples <= 64)
        return p4p_count_ones(lane->newer >> (64 - samples));
    return p4p_count_ones(lane->newer) + p4p_count_ones(lane->older >> (128 - samples));
}

/* Marks share the first bit's lane, as they share its base. */
P4P_INLINE void p4p_remember(const struct p4p_sender *sender, struct p4p_history *history,
                             const struct p4p_feedback *ack) {
    uint64_t samples = 1;
    if (ack->has_bits) {
        p4p_push(&history->lanes[0], 1,
                 (ack->bits | (ack->marked + ack->acked / 2) / ack->acked) & 1);
        for (int lane = 1; lane < P4P_LANES; lane++)
            p4p_push(&history->lanes[lane], 1, ack->bits >> lane & 1);
    } else if (p4p_hears_echo(sender, P4P_SIGNAL_FOUR_BITS)) {
        return;
    } else {
        samples = p4p_min(ack->acked, 32);
        p4p_push(&history->lanes[0], samples,
                 (ack->marked * samples + ack->acked / 2) / ack->acked);
    }
    history->samples = (uint32_t)p4p_min(history->samples + samples, history->length);
}

/* ln(a / b), to within 2e-5, for 1 <= b <= a < 2^16. */
P4P_INLINE p4p_fixed p4p_log_ratio(uint64_t a, uint64_t b) {
    uint64_t spread = a / b; /* with every bit below its highest set, it counts the octaves */
    for (int shift = 1; shift < 16; shift *= 2)
        spread |= spread >> shift;
    uint64_t octaves = p4p_count_ones(spread >> 1);
    b <<= octaves;
    /* The rest is 2 artanh z, with z under 1/3. */
    p4p_fixed z = P4P_RATIO(a - b, a + b), square = p4p_mul(z, z);
    p4p_fixed series = P4P_ONE / 5 + square / 7;
    series = P4P_ONE + p4p_mul(P4P_ONE / 3 + p4p_mul(series, square), square);
    return octaves * P4P_LN2 + 2 * p4p_mul(z, series);
}

/* -ln(1 - share) / ln phi, under 2^21. A full history is read as twice the price of one miss. */
P4P_INLINE p4p_fixed p4p_decode(const struct p4p_sender *sender, const struct p4p_history *history,
                                uint64_t ones, uint64_t samples) {
    uint64_t length = history->length;
    p4p_fixed exponent = p4p_log_ratio(ones < samples ? samples : length * length,
                                       ones < samples ? samples - ones : 1);
    return p4p_mul(exponent, p4p_reciprocal(sender->params.log_phi));
}

/* Under 2^30. If every sample was set it is `saturated`: the price may be any higher. */
P4P_INLINE p4p_fixed p4p_path_price(const struct p4p_sender *sender,
                                    const struct p4p_history *history, int *saturated) {
    uint64_t samples = p4p_max(history->samples, 1),
             ones = p4p_ones_in(&history->lanes[0], samples);
    p4p_fixed base = P4P_ONE;
    if (p4p_hears_echo(sender, P4P_SIGNAL_FOUR_BITS)) {
        /* The bit that is set nearest half the time; on a tie above a half, the smaller base. */
        for (int lane = 1; lane < P4P_LANES; lane++) {
            uint64_t other = p4p_ones_in(&history->lanes[lane], samples);
            uint64_t merit = other * (samples - other), best = ones * (samples - ones);
            if (merit + (2 * other > samples) > best) {
                ones = other;
                base = lane == 1 ? P4P_SECOND_BASE : lane == 2 ? P4P_THIRD_BASE : P4P_FOURTH_BASE;
            }
        }
    }
    *saturated = ones == samples;
    return p4p_mul(p4p_decode(sender, history, ones, samples), base) + p4p_echoed_price(sender);
}

/* The window that `marks` a round pay for, up to the largest. */
P4P_INLINE p4p_fixed p4p_window_bought(p4p_fixed marks, p4p_fixed price) {
    if (marks / (P4P_MAX_WINDOW >> 32) >= price)
        return P4P_MAX_WINDOW;
    return p4p_mul(marks, p4p_reciprocal(price));
}
