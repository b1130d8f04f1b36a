// Counts each queue's flows as v1model/services/flows.p4 does, and finds class D packets that have
// waited too long. It runs in egress, because each ingress pipe would have slots of its own.
#ifndef P4PRICE_TNA_FLOWS_P4
#define P4PRICE_TNA_FLOWS_P4

#include "../sizes.p4"

const bit<32> EPOCH_CELLS = 8;

// Apply it in egress, before Pricing.
//
//   flow        a hash of the packet's flow
//   is_bare     it is only an acknowledgement: in TCP, it has no data and no SYN
//   is_too_old  for Pricing's traits
control ServeClass(in queue_id_t queue, in nanos_t wait, in bit<1> is_ip, in bit<32> flow,
                   in bit<1> is_bare, inout bit<1> is_too_old) {
    @id(0x40) @name(".slots_entered") PACKET_COUNTER(entered, bit<16>, QUEUE_IDS * EPOCH_CELLS);
    @id(0x41) @name(".slots_left") PACKET_COUNTER(left, bit<16>, QUEUE_IDS * EPOCH_CELLS);

    bit<1>  is_on;
    bit<16> now;
    bit<16> before;
    bit<16> age;
    bit<32> slot;
    bit<32> base;
    bit<16> cell_now;
    bit<16> cell_before;
    bit<1>  skips_bare;
    nanos_t lateness;

#if __TARGET_TOFINO__ == 2
    // Here one register cannot hold all the slots.
#define HALF(name, visit) \
    REGISTER(name, bit<16>, bit<17>, FLOW_SLOTS / 2); \
    STEP(visit, name, bit<16>, bit<17>, bit<16>, { result = value; value = now; })
    HALF(low_slots, visit_low)
    HALF(high_slots, visit_high)
#undef HALF
#else
    @name(".flow_slots") REGISTER(last_epoch, bit<16>, bit<32>, FLOW_SLOTS);
    STEP(visit, last_epoch, bit<16>, bit<32>, bit<16>, {
        result = value;
        value = now;
    })
#endif

    // The number of slots is a power of two.
    @id(0x45) @name(".use_vector")
    action use_vector(bit<16> epoch, bit<32> first_slot, bit<32> slot_mask, bit<16> first_cell,
                      bit<16> cell, bit<1> skips_acks, nanos_t deadline) {
        is_on = 1;
        now = epoch;
        base = first_slot;
        slot = slot_mask & flow;
        cell_before = first_cell;
        cell_now = cell;
        skips_bare = skips_acks;
        lateness = deadline;
    }

    action count_nothing() {
        is_on = 0;
        now = 0;
        lateness = 0xffffffff;
    }

    @id(0x43) @name(".flow_vectors")
    table flow_vectors {
        key = { queue : exact @name("queue"); }
        actions = { use_vector; @defaultonly count_nothing; }
        const default_action = count_nothing();
        size = QUEUE_IDS;
    }

    action find_age() {
        age = now - before;
    }

    apply {
        flow_vectors.apply();
        lateness = wait |-| lateness;
        slot = slot + base;
        if (lateness != 0) {
            is_too_old = 1;
        }
        if (is_on == 1 && is_ip == 1 && (skips_bare == 0 || is_bare == 0)) {
#if __TARGET_TOFINO__ == 2
            if (slot[17:17] == 0) {
                RUN(visit_low, slot[16:0], before);
            } else {
                RUN(visit_high, slot[16:0], before);
            }
#else
            RUN(visit, slot, before);
#endif
        } else {
            before = now;
        }
        find_age();
        cell_before[2:0] = before[2:0];
        if (age != 0) {
            entered.count(cell_now);
            // The cell of the next epoch stays still, so that its start can be read.
            if (age[15:3] == 0 && age[2:0] != 7) {
                left.count(cell_before);
            }
        }
    }
}

#endif
