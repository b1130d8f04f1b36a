// MCP's router (Podlesny, "Networking Mechanisms for Delay-Sensitive Applications", 3.2). A
// period's load is what arrived in it, plus the least backlog that an arrival found. It starts with
// the first packet after the end of the last one, so it needs no division.
#ifndef P4PRICE_TNA_MCP_P4
#define P4PRICE_TNA_MCP_P4

#include "../../shared/constants.p4"
#include "../arithmetic.p4"
#include "terms.p4"

// `bits` becomes the fairing bit and the code, or stays 0 where the packet needs no change.
// Loads count words of four bytes, so that 32 bits hold a period at 400 Gb/s.
control LoadCode(in queue_id_t queue, in nanos_t wait, in nanos_t arrived_at,
                 in ticks_t arrived_tick, in bit<16> wire_bytes, in traits_t packet,
                 inout bit<3> bits) {
    @name("backlog") AddProduct() add_backlog;

    ticks_t next_end;
    ticks_t end;
    ticks_t late;           // negative while the period lasts
    ticks_t very_late;      // negative unless a whole period was empty
    log_t   log_words;
    bit<1>  is_on;
    bit<32> bytes;
    bit<32> words;
    bit<32> load;
    bit<32> backlog = 0;
    bit<32> least;
    bit<32> below_1;
    bit<32> below_2;
    bit<32> below_3;
    bit<8>  ended = 0;
    bit<8>  measured = 0;
    bit<8>  link_code;
    bit<8>  fairing;

    REGISTER(period_end, ticks_t, queue_id_t, QUEUE_IDS);
    STEP(roll, period_end, ticks_t, queue_id_t, ticks_t, {
        result = value;
        if (value <= arrived_tick || value > next_end) {
            value = next_end;
        }
    })

    REGISTER(arrived, bit<32>, queue_id_t, QUEUE_IDS);
    STEP(add_arrival, arrived, bit<32>, queue_id_t, bit<32>, {
        value = value |+| words;
        result = 0;
    })
    STEP(take_arrivals, arrived, bit<32>, queue_id_t, bit<32>, {
        result = value;
        value = words;
    })

    REGISTER(least_backlog, bit<32>, queue_id_t, QUEUE_IDS);
    STEP(note_backlog, least_backlog, bit<32>, queue_id_t, bit<32>, {
        if (backlog < value) {
            value = backlog;
        }
        result = 0;
    })
    STEP(take_backlog, least_backlog, bit<32>, queue_id_t, bit<32>, {
        result = value;
        value = backlog;
    })

    REGISTER(code, bit<8>, queue_id_t, QUEUE_IDS);
    STEP(keep_code, code, bit<8>, queue_id_t, bit<8>, {
        if (ended != 0) {
            value = measured;
        }
        result = value;
    })

    // The periods, this one included, in which the link still passes on a request for fairness.
    REGISTER(fairing_for, bit<8>, queue_id_t, QUEUE_IDS);
    STEP(arm, fairing_for, bit<8>, queue_id_t, bit<8>, {
        value = 2;
        result = value;
    })
    STEP(age, fairing_for, bit<8>, queue_id_t, bit<8>, {
        value = value |-| ended;
        result = value;
    })

    // The thresholds are the words in a period at which codes 1, 2 and 3 begin.
    @id(0x26) @name(".code_load")
    action code_load(ticks_t window, log_t log_rate, bit<32> moderate, bit<32> high,
                     bit<32> overload, NOTE) {
        is_on = 1;
        next_end = window + arrived_tick;
        very_late = window;
        log_words = log_rate;
        below_1 = moderate;
        below_2 = high;
        below_3 = overload;
    }

    action stay_off() {
        is_on = 0;
        next_end = arrived_tick;  // so that the first period under MCP starts at once
    }

    // It heads the longest chain, and must not wait for the other laws' branches.
    @id(0x26) @name(".load_codes") @placement_priority(1)
    table settings {
        key = { queue : exact @name("queue"); }
        actions = { code_load; @defaultonly stay_off; }
        const default_action = stay_off();
        size = PORTS;
    }

    action measure(bit<8> periods, bit<8> level) {
        ended = periods;
        measured = level;
    }

    @hidden
    table measures {
        key = {
            very_late[31:31] : ternary; below_3 : ternary; below_2 : ternary; below_1 : ternary;
        }
        actions = { measure; }
        const default_action = measure(1, 0);
        const entries = {
            (0, _, _, _) : measure(2, 0);
            (_, 0, _, _) : measure(1, 3);
            (_, _, 0, _) : measure(1, 2);
            (_, _, _, 0) : measure(1, 1);
        }
    }

    action stamp(bit<3> fairing_and_code) {
        bits = fairing_and_code;
    }

    // The code becomes the path's maximum. The fairing bit stays, and an armed link sets it at
    // codes 1 and 2. A DSCP reads: this path, fairing, code, 11.
    @hidden
    table stamps {
        key = { link_code : ternary; fairing : ternary; packet.dscp : ternary; }
        actions = { stamp; NoAction; }
        const default_action = NoAction();
        const entries = {
            (_, _, 0x0f &&& 0x0f) : NoAction();
            (3, _, 0x13 &&& 0x13) : stamp(7);
            (3, _, 0x03 &&& 0x13) : stamp(3);
            (_, 0, 0x0b &&& 0x0f) : NoAction();
            (_, _, 0x0b &&& 0x0f) : stamp(6);
            (2, 0, 0x03 &&& 0x13) : stamp(2);
            (2, _, 0x03 &&& 0x03) : stamp(6);
            (_, 0, 0x07 &&& 0x0f) : NoAction();
            (_, _, 0x07 &&& 0x0f) : stamp(5);
            (1, 0, 0x03 &&& 0x13) : stamp(1);
            (1, _, 0x03 &&& 0x03) : stamp(5);
        }
    }

    action count_words() {
        words = bytes >> 2;
    }

    action compare_with_end() {
        late = arrived_tick - end;
    }

    action widen() {
        WIDEN(bytes, wire_bytes)
    }

    apply {
        settings.apply();
        widen();
        RUN(roll, queue, end);
        count_words();
        add_backlog.apply(wait, log_words, backlog);
        compare_with_end();
        if (late[31:31] == 1) {
            RUN(add_arrival, queue, load);
            RUN(note_backlog, queue, least);
        } else {
            RUN(take_arrivals, queue, load);
            RUN(take_backlog, queue, least);
        }
        very_late = late - very_late;
        load = load |+| least;
        below_1 = below_1 |-| load;
        below_2 = below_2 |-| load;
        below_3 = below_3 |-| load;
        if (late[31:31] == 0) {
            measures.apply();
        }
        RUN(keep_code, queue, link_code);
        if (packet.is_ip == 1 && packet.dscp & 0x33 == 0x33) {
            RUN(arm, queue, fairing);
        } else {
            RUN(age, queue, fairing);
        }
        if (is_on == 1 && packet.is_ip == 1) {
            stamps.apply();
        }
    }
}

#endif
