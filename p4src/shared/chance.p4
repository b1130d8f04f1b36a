// Turns a level and a gain into a marking's chances: mark = 1 - exp(-gain * level).
//
// Switch chips cannot multiply two variables, so the product is a sum of logarithms. The tables
// are the same for every port and setting, and a retune never touches them.
#ifndef P4PRICE_CHANCE_P4
#define P4PRICE_CHANCE_P4

#include "marking.p4"

control Chance(in level_t level, in log_t log_gain, inout quote_h marking) {
    log_t log_price = 0;

    @id(0x10) @name(".set_log_level")
    action set_log_level(log_t log_level) {
        log_price = log_level + log_gain;
    }

    @id(0x11) @name(".set_chance")
    action set_chance(chance_t mark) {
        marking.mark = mark;
    }

    @id(0x12) @name(".set_bit_chances")
    action set_bit_chances(chance_t second, chance_t third, chance_t fourth) {
        marking.second_bit = second;
        marking.third_bit = third;
        marking.fourth_bit = fourth;
    }

    // A level of zero has no entry, and so no price.
    @id(0x10) @name(".level_to_log")
    table level_to_log {
        key = { level : lpm @name("level"); }
        actions = { set_log_level; @defaultonly NoAction; }
        const default_action = NoAction();
        size = LOOKUP_ENTRIES;
    }

    @id(0x11) @name(".price_to_chance")
    table price_to_chance {
        key = { log_price : lpm @name("log_price"); }
        actions = { set_chance; @defaultonly NoAction; }
        const default_action = NoAction();
        size = LOOKUP_ENTRIES;
    }

    // Four-bit REM's further bits, each for a higher range of prices.
    @id(0x12) @name(".price_to_bit_chances")
    table price_to_bit_chances {
        key = { log_price : lpm @name("log_price"); }
        actions = { set_bit_chances; @defaultonly NoAction; }
        const default_action = NoAction();
        size = LOOKUP_ENTRIES;
    }

    apply {
        if (level_to_log.apply().hit) {
            price_to_chance.apply();
            if (marking.signal == SIGNAL_FOUR_BITS) {
                price_to_bit_chances.apply();
            }
        }
    }
}

#endif
