// Keeps a queue's account of classic traffic, on the terms in shared/constants.p4. Two stages: each
// kind of frame has a step of its own, which runs in the stage that finds the kind.
#ifndef P4PRICE_TNA_ALLOWANCE_P4
#define P4PRICE_TNA_ALLOWANCE_P4

#include "../shared/constants.p4"
#include "laws/terms.p4"

// A caller that cannot tell the length gives 0, which is taken as large.
#define BY_SIZE(ecn, dscp, when_small, when_large) \
    (1, ecn, dscp, 0) : when_large(); \
    (1, ecn, dscp, 0 &&& 0x10000 - SMALL_FRAME_BYTES) : when_small(); \
    (1, ecn, dscp, _) : when_large();
#define PRICED_IF(ecn, dscp) BY_SIZE(ecn, dscp, small_priced, large_priced)

control Allowance(in queue_id_t queue, in traits_t packet, in bit<16> wire_bytes,
                  out allowance_t now) {
    bit<16> limit;

    REGISTER(debts, bit<16>, queue_id_t, QUEUE_IDS);
    STEP(look, debts, bit<16>, queue_id_t, bit<16>, {
        result = value;
    })
    STEP(pay_off, debts, bit<16>, queue_id_t, bit<16>, {
        result = value;
        value = value |-| PRICED_FRAME_CREDIT;
    })
    STEP(owe_small, debts, bit<16>, queue_id_t, bit<16>, {
        result = value;
        if (value < SMALL_FRAME_LIMIT) {
            value = value + SMALL_FRAME_COST;
        }
    })
    STEP(owe_large, debts, bit<16>, queue_id_t, bit<16>, {
        result = value;
        if (value < LARGE_FRAME_LIMIT) {
            value = value + LARGE_FRAME_COST;
        }
    })

    action small_priced() {
        now.is_priced = 1;
        RUN(look, queue, now.debt);
    }

    action large_priced() {
        now.is_priced = 1;
        RUN(pay_off, queue, now.debt);
    }

    action small_classic() {
        limit = SMALL_FRAME_LIMIT;
        RUN(owe_small, queue, now.debt);
    }

    action large_classic() {
        limit = LARGE_FRAME_LIMIT;
        RUN(owe_large, queue, now.debt);
    }

    @hidden
    table kinds {
        key = {
            packet.is_ip : ternary;
            packet.ecn : ternary;
            packet.dscp : ternary;
            wire_bytes : ternary;
        }
        actions = {
            small_priced; large_priced; small_classic; large_classic; @defaultonly NoAction;
        }
        const default_action = NoAction();
        const entries = {
            PRICED_IF(1 &&& 1, _)  // ECT(1) or CE
            PRICED_IF(ECN_ECT0, (bit<6>)DSCP_LOCAL_POOL &&& 3)
            PRICED_IF(ECN_ECT0, DSCP_PRICED_DELAY)
            BY_SIZE(_, _, small_classic, large_classic)
        }
    }

    action find_room() {
        now.room = limit |-| now.debt;
    }

    apply {
        now = { 0, 0, 0 };
        limit = 0;
        kinds.apply();
        find_room();
    }
}

#undef PRICED_IF
#undef BY_SIZE

#endif
