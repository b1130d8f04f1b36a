// Load-based marking (Siris, Courcoubetis and Margetis, "Service Differentiation in ECN Networks
// using Weighted Window-Based Congestion Control for various Packet Marking Algorithms", 4.3):
// min(a [rho - rho0]+, 1), where rho is the load that arrived in the last whole window.
#ifndef P4PRICE_LOAD_P4
#define P4PRICE_LOAD_P4

#include "arrival.p4"

header load_h {
    micros_t window;
    micros_t free_work;  // rho0 times the window
    bit<32>  slope;      // 1/65536ths of a chance_t for each µs of work above that
}

header load_work_h {
    clock_t start;
    clock_t elapsed;
    bit<48> arrived;
    bit<64> chance;
}

control LoadMarking(in queue_t queue, in arrival_h arrival, inout terms_h terms,
                    inout chance_t mark) {
    register<clock_t, queue_t>(QUEUES) window_start;
    register<bit<48>, queue_t>(QUEUES) arrived;  // as work_t, with room for an overload
    register<chance_t, queue_t>(QUEUES) chance;

    load_h load;

    @id(0x25) @name(".mark_by_load")
    action mark_by_load(micros_t drop_above, bit<32> coupling, bit<8> is_coupled, micros_t window,
                        micros_t free_work, bit<32> slope) {
        terms.drop_above = drop_above;
        terms.coupling = coupling;
        terms.is_coupled = is_coupled;
        load = { window, free_work, slope };
    }

    @id(0x25) @name(".load_markers")
    table settings {
        key = { queue : exact @name("queue"); }
        actions = { mark_by_load; }
        const default_action = mark_by_load(0, 0, 0, 0, 0, 0);
        size = QUEUES;
    }

    apply {
        load.setValid();
        settings.apply();
        load_work_h now;
        now.setValid();
        window_start.read(now.start, queue);
        arrived.read(now.arrived, queue);
        now.elapsed = SINCE(now.start, arrival.time);

        if (now.elapsed >= (clock_t)load.window) {
            if (now.elapsed >= (clock_t)load.window << 1) {
                now.start = arrival.time;
                now.arrived = 0;  // the last window was empty
            } else {
                now.start = now.start + (clock_t)load.window;
            }
            now.chance = (bit<64>)((micros_t)(now.arrived >> 16) |-| load.free_work);
            now.chance = (now.chance * (bit<64>)load.slope) >> 16;
            now.chance = LESSER(now.chance, (bit<64>)CERTAIN);
            chance.write(queue, (chance_t)now.chance);
            window_start.write(queue, now.start);
            now.arrived = 0;
        }
        arrived.write(queue, now.arrived |+| (bit<48>)arrival.work);
        chance.read(mark, queue);
    }
}

#endif
