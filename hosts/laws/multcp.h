/* MulTCP, after Crowcroft and Oechslin: one flow that rises and falls as `weight` Reno flows do. */
#pragma once

#include "core/law.h"

/* What is left when one of the flows halves. */
P4P_INLINE p4p_fixed p4p_multcp_kept(const struct p4p_sender *sender) {
    return P4P_ONE - p4p_reciprocal(2 * p4p_max(sender->params.weight, P4P_ONE));
}

P4P_INLINE void p4p_multcp_on_ack(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    p4p_fixed step = p4p_mul(sender->params.weight, p4p_reciprocal(sender->window));
    if (ack->marked)
        p4p_cut_once_a_round(sender, ack, p4p_multcp_kept(sender));
    else if (!ack->hold_growth)
        p4p_step_window(sender, ack->acked * p4p_clamp(step, 1, P4P_ONE), 0);
}

P4P_INLINE void p4p_multcp_on_loss(struct p4p_sender *sender) {
    p4p_cut(sender, p4p_multcp_kept(sender));
}

P4P_LAW(multcp) = {
    .on_ack = p4p_multcp_on_ack,
    .on_loss = p4p_multcp_on_loss,
};
