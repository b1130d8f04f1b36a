/*
 * Vegas/CP (Zimmermann, eq. 5.2.7): once a round, one packet more if the charge, price times rate,
 * is under w, and one fewer if it is over. It settles at w / price packets a second.
 */
#pragma once

#include "core/history.h"

/* Vegas's slow start doubles in two rounds: each packet adds the root of 2, less 1. */
#define P4P_VEGAS_SLOW_START_STEP P4P_RATIO(41421, 100000)

struct p4p_vegas_cp_state {
    struct p4p_history history;
};
P4P_STATE(vegas_cp);

P4P_INLINE void p4p_vegas_cp_init(struct p4p_sender *sender, uint64_t now_ns) {
    (void)now_ns;
    p4p_vegas_cp_state(sender)->history.length = (uint32_t)p4p_vegas_cp_keys(sender)->history;
}

P4P_INLINE void p4p_vegas_cp_observe(struct p4p_sender *sender, struct p4p_feedback *ack) {
    p4p_remember(sender, &p4p_vegas_cp_state(sender)->history, ack);
}

P4P_INLINE void p4p_vegas_cp_slow_start(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    p4p_slow_start(sender, ack, P4P_VEGAS_SLOW_START_STEP);
}

P4P_INLINE void p4p_vegas_cp_on_ack(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    if (!p4p_begins_round(sender, ack))
        return;
    p4p_fixed marks = p4p_mul(p4p_marks_per_round(sender), sender->stretch);
    if (p4p_vegas_cp_keys(sender)->min_rtt)
        marks = p4p_mul(sender->params.marks_per_second, p4p_seconds(sender->min_rtt_ns));
    int saturated;
    p4p_fixed price = p4p_path_price(sender, &p4p_vegas_cp_state(sender)->history, &saturated);
    p4p_fixed bought = p4p_window_bought(marks, price);
    p4p_fixed window = sender->window;
    if (saturated || bought < window)
        window -= p4p_min(window, P4P_ONE);
    else if (bought > window)
        window += P4P_ONE;
    /* Whole steps end at one packet. Below that the window is the one bought. */
    window = bought < P4P_ONE && sender->window < 2 * P4P_ONE ? bought : p4p_max(window, P4P_ONE);
    p4p_set_window(sender, ack->hold_growth ? p4p_min(window, sender->window) : window);
}

P4P_LAW(vegas_cp) = {
    .init = p4p_vegas_cp_init,
    .observe = p4p_vegas_cp_observe,
    .slow_start = p4p_vegas_cp_slow_start,
    .on_ack = p4p_vegas_cp_on_ack,
};
