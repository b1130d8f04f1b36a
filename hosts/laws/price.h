/*
 * The per-mark source (Zimmermann, "Congestion Pricing as Scalable, Efficient and Stable Congestion
 * Control for Future IP Networks", 5.1.2). It settles at w (1 - p) / p packets a second.
 */
#pragma once

#include "core/law.h"

/* One step for the whole ACK, so the order of its marks cannot matter. At most 2^20 x 2^36. */
P4P_INLINE void p4p_price_on_ack(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    uint64_t unmarked = ack->hold_growth ? 0 : ack->acked - ack->marked;
    p4p_step_window(sender, unmarked * p4p_priced_increase(sender),
                    ack->marked * sender->params.gain);
}

P4P_LAW(price) = {.on_ack = p4p_price_on_ack};
