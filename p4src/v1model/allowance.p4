// Keeps a coupled queue's account of classic traffic, on the terms in shared/constants.p4.
#ifndef P4PRICE_ALLOWANCE_P4
#define P4PRICE_ALLOWANCE_P4

#include "../shared/headers.p4"

register<bit<16>, queue_t>(QUEUES) classic_debt;

header allowance_h {
    bit<8>  is_priced;
    bit<8>  is_within;  // the allowance covers this packet
    bit<16> debt;
}

control Allowance(in place_h place, inout allowance_h now) {
    apply {
        classic_debt.read(now.debt, place.law_queue);
        if (place.length < SMALL_FRAME_BYTES) {
            if (now.is_priced == 0 && now.debt < SMALL_FRAME_LIMIT) {
                now.is_within = 1;
                classic_debt.write(place.law_queue, now.debt + SMALL_FRAME_COST);
            }
        } else if (now.is_priced == 1) {
            classic_debt.write(place.law_queue, now.debt |-| PRICED_FRAME_CREDIT);
        } else if (now.debt < LARGE_FRAME_LIMIT) {
            now.is_within = 1;
            classic_debt.write(place.law_queue, now.debt + LARGE_FRAME_COST);
        }
    }
}

#endif
