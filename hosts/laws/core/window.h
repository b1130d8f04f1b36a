/* Moves the window, with steps scaled by min(1, window). */
#pragma once

#include "state.h"

/* No law adds more for one packet, or a tiny window with a large weight would leap to a burst. */
#define P4P_MAX_STEP (16 * P4P_ONE)

#define P4P_LN2 ((p4p_fixed)2977044472)
#define P4P_LOG2_E ((p4p_fixed)6196328019)
#define P4P_OCTAVES 10 /* from P4P_MIN_WINDOW to one packet */
#define P4P_LEVEL_OF_ONE (P4P_OCTAVES * P4P_LN2)

/*
 * Multiplying each step by a window under 1 would weigh ups and downs unequally, and a flow would
 * settle well under its share. Steps are added unscaled to a level instead, so they cancel exactly
 * in equilibrium. The window follows the level one for one above a packet, and halves for each ln 2
 * below, in a straight line between halvings.
 */
P4P_INLINE p4p_fixed p4p_level_of(p4p_fixed window) {
    if (window >= P4P_ONE)
        return window - P4P_ONE + P4P_LEVEL_OF_ONE;
    uint64_t octave = 0;
    for (uint64_t bits = 8; bits; bits /= 2)
        if (window >> (octave + bits) >= P4P_MIN_WINDOW)
            octave += bits;
    p4p_fixed within = (window << P4P_OCTAVES >> octave) - P4P_ONE;
    return p4p_mul(octave * P4P_ONE + within, P4P_LN2);
}

P4P_INLINE p4p_fixed p4p_window_at(p4p_fixed level) {
    if (level >= P4P_LEVEL_OF_ONE)
        return level - P4P_LEVEL_OF_ONE + P4P_ONE;
    p4p_fixed octaves = p4p_mul(level, P4P_LOG2_E);
    p4p_fixed scaled = (P4P_ONE + octaves % P4P_ONE) << (octaves >> 32); /* under 2^43 */
    return (scaled + (1 << P4P_OCTAVES) / 2) >> P4P_OCTAVES;
}

P4P_INLINE void p4p_set_window(struct p4p_sender *sender, p4p_fixed window) {
    sender->window = p4p_clamp(window, sender->params.min_window, P4P_MAX_WINDOW);
}

P4P_INLINE int p4p_in_slow_start(const struct p4p_sender *sender) {
    return sender->window < sender->slow_start_until;
}

/* `up` is at most 2^56, and the level is under 2^59. */
P4P_INLINE void p4p_step_window(struct p4p_sender *sender, p4p_fixed up, p4p_fixed down) {
    p4p_fixed level = p4p_level_of(sender->window) + up;
    p4p_fixed window = p4p_window_at(level - p4p_min(down, level));
    /* Rounding must neither swallow a tiny rise nor turn anything else into one. */
    p4p_set_window(sender, up > down ? p4p_max(window, sender->window + 1)
                                     : p4p_min(window, sender->window));
}

/* Whether this ACK covers a packet sent since the last time that the answer was yes. */
P4P_INLINE int p4p_begins_round(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    if (ack->acked <= sender->round_left)
        return 0;
    sender->round_left = ack->in_flight + ack->acked;
    return 1;
}

/* Classic ECE stays set until the next packet that we send, which carries CWR, has arrived. */
P4P_INLINE void p4p_cut_once_a_round(struct p4p_sender *sender, const struct p4p_feedback *ack,
                                     p4p_fixed kept) {
    if (p4p_begins_round(sender, ack))
        p4p_set_window(sender, p4p_mul(sender->window, kept));
}
