/*
 * Willingness to pay (Siris, Courcoubetis and Margetis, "Service Differentiation in ECN Networks
 * using Weighted Window-Based Congestion Control", eq. 2 and 5). The weight is in marks a round,
 * and the window settles at weight / p. It scales the increase, or else divides the decrease.
 */
#pragma once

#include "core/law.h"

P4P_INLINE void p4p_wtp_on_ack(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    p4p_fixed per_round = sender->params.gain, per_mark = sender->params.gain;
    if (p4p_wtp_keys(sender)->form == P4P_WTP_FORM_DECREASE)
        per_mark = p4p_mul(per_mark, p4p_reciprocal(sender->params.weight));
    else
        per_round = p4p_mul(per_round, sender->params.weight);
    p4p_fixed step = p4p_clamp(p4p_mul(per_round, p4p_reciprocal(sender->window)), 1, P4P_MAX_STEP);
    p4p_step_window(sender, ack->hold_growth ? 0 : ack->acked * step, ack->marked * per_mark);
}

P4P_LAW(wtp) = {.on_ack = p4p_wtp_on_ack};
