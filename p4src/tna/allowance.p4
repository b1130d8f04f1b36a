// Keeps a queue's account of classic traffic, on the terms in shared/constants.p4. Three stages.
#ifndef P4PRICE_TNA_ALLOWANCE_P4
#define P4PRICE_TNA_ALLOWANCE_P4

#include "../shared/constants.p4"
#include "laws/terms.p4"

// A caller that cannot tell the length gives 0, which is taken as large.
#define BY_SIZE(ecn, dscp, when_small, when_large) \
    (1, ecn, dscp, 0) : when_large; \
    (1, ecn, dscp, 0 &&& 0x10000 - SMALL_FRAME_BYTES) : when_small; \
    (1, ecn, dscp, _) : when_large;
#define PRICED_IF(ecn, dscp) \
    BY_SIZE(ecn, dscp, book(1, 0, 0), book(1, -PRICED_FRAME_CREDIT, 0x7fff))

control Allowance(in queue_id_t queue, in traits_t packet, in bit<16> wire_bytes,
                  out allowance_t now) {
    bit<16> change = 0;
    bit<16> limit = 0;

    REGISTER(debts, bit<16>, queue_id_t, QUEUE_IDS);
    STEP(settle, debts, bit<16>, queue_id_t, bit<16>, {
        result = value;
        if ((int<16>)value + (int<16>)change < 0) {
            value = 0;
        } else if ((int<16>)value < (int<16>)limit) {
            value = value + change;
        }
    })

    action book(bit<1> is_priced, bit<16> cost, bit<16> most) {
        now.is_priced = is_priced;
        change = cost;
        limit = most;
    }

    @hidden
    table kinds {
        key = {
            packet.is_ip : ternary;
            packet.ecn : ternary;
            packet.dscp : ternary;
            wire_bytes : ternary;
        }
        actions = { book; }
        const default_action = book(0, 0, 0);
        const entries = {
            PRICED_IF(1 &&& 1, _)  // ECT(1) or CE
            PRICED_IF(ECN_ECT0, (bit<6>)DSCP_LOCAL_POOL &&& 3)
            PRICED_IF(ECN_ECT0, DSCP_PRICED_DELAY)
            BY_SIZE(_, _, book(0, SMALL_FRAME_COST, SMALL_FRAME_LIMIT),
                    book(0, LARGE_FRAME_COST, LARGE_FRAME_LIMIT))
        }
    }

    action find_room() {
        now.room = limit |-| now.debt;
    }

    apply {
        kinds.apply();
        RUN(settle, queue, now.debt);
        find_room();
    }
}

#undef PRICED_IF
#undef BY_SIZE

#endif
