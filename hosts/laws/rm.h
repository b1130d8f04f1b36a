/*
 * TCP/RM (Zimmermann, 5.6.1), for receivers that report at most one mark a round. Shares follow
 * the square root of the weight, and depend on the round trip.
 */
#pragma once

#include "core/law.h"

P4P_INLINE void p4p_rm_on_ack(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    if (ack->marked)
        p4p_cut_once_a_round(sender, ack, P4P_ONE - sender->params.gain);
    else if (!ack->hold_growth)
        p4p_step_window(sender, ack->acked * p4p_priced_increase(sender), 0);
}

P4P_LAW(rm) = {.on_ack = p4p_rm_on_ack};
