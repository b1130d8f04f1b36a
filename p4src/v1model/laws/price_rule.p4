// PC1 and PC3 (Athuraliya and Low, "Optimization Flow Control, II: Implementation", II-C.1).
// Once a period, with the price in units of gamma:
//
//     y <- (1 - delta) y + delta in          level <- [level + alpha (b - b0) + y - c]+
//
// PC1 has alpha = 0. Nothing runs while no packet leaves, so a packet settles all the periods that
// ended before it. Only the first of them had arrivals, which gives each term a closed form, and
// since the terms then only fall, clamping once at the end is exact.
#ifndef P4PRICE_PRICE_RULE_P4
#define P4PRICE_PRICE_RULE_P4

#include "arrival.p4"

header price_rule_h {
    bit<8>   period_bits;  // the period is 2^period_bits µs
    bit<32>  capacity;     // c, in 1/256 µs a period
    bit<32>  delta;        // in 2^-24ths
    bit<32>  alpha;        // in 2^-24ths, at most 16
    micros_t free_wait;    // b0
}

// Work and the level are in 1/256 µs, backlogs in µs.
header price_rule_work_h {
    clock_t  start;
    clock_t  elapsed;
    bit<64>  periods;
    work_t   arrived;
    bit<32>  share;
    bit<64>  unseen;
    bit<64>  seen;
    micros_t backlog;
    bit<64>  busy_periods;
    bit<64>  backlogs;
    bit<64>  allowance;
    bit<64>  level;
}

control PriceRule(in queue_t queue, in arrival_h arrival, inout terms_h terms) {
    const bit<64> MAX_SUM = 0xffffffff;

    Decay() decay;
    register<clock_t, queue_t>(QUEUES) period_start;
    register<work_t, queue_t>(QUEUES) arrived;      // in this period
    register<bit<64>, queue_t>(QUEUES) unseen;      // work that y has yet to pass on
    register<micros_t, queue_t>(QUEUES) busy_for;   // from the period's start until it is empty
    register<bit<64>, queue_t>(QUEUES) price_level;

    price_rule_h rule;
    price_rule_work_h now;

    @id(0x22) @name(".price_by_rule")
    action price_by_rule(micros_t drop_above, bit<32> coupling, bit<8> is_coupled, bit<8> signal,
                         log_t log_gain, bit<40> price_gain, bit<8> period_bits, bit<32> capacity,
                         bit<32> delta, bit<32> alpha, micros_t free_wait) {
        terms.drop_above = drop_above;
        terms.coupling = coupling;
        terms.is_coupled = is_coupled;
        terms.signal = signal;
        terms.log_gain = log_gain;
        terms.price_gain = price_gain;
        rule = { period_bits, capacity, delta, alpha, free_wait };
    }

    @id(0x22) @name(".price_rules")
    table settings {
        key = { queue : exact @name("queue"); }
        actions = { price_by_rule; }
        const default_action = price_by_rule(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        size = QUEUES;
    }

    // The queue drains evenly, so its backlogs at the periods' ends are an arithmetic series.
    action sum_backlogs() {
        busy_for.read(now.backlog, queue);
        now.backlog = now.backlog |-| (32w1 << rule.period_bits);
        now.busy_periods = LESSER(now.periods, (bit<64>)(now.backlog >> rule.period_bits) + 1);
        now.backlogs = now.busy_periods * (bit<64>)now.backlog -
            ((now.busy_periods * (now.busy_periods - 1)) << rule.period_bits >> 1);
        now.allowance = now.periods * (bit<64>)rule.free_wait;
    }

    apply {
        rule.setValid();
        settings.apply();
        now.setValid();
        period_start.read(now.start, queue);
        arrived.read(now.arrived, queue);
        price_level.read(now.level, queue);
        now.elapsed = SINCE(now.start, arrival.time);
        now.periods = (bit<64>)(now.elapsed >> rule.period_bits);
        now.elapsed = now.elapsed & ((48w1 << rule.period_bits) - 1);

        if (now.periods != 0) {
            period_start.write(queue, arrival.time - now.elapsed);
            now.periods = LESSER(now.periods, (bit<64>)MAX_LEVEL);

            // The sum of y over the periods is the share of the unseen work that they pass on.
            decay.apply(rule.delta, (bit<24>)now.periods, now.share);
            unseen.read(now.unseen, queue);
            now.unseen = LESSER(now.unseen + (bit<64>)(now.arrived >> 8), MAX_SUM << 6);
            now.seen = (now.unseen * (bit<64>)now.share) >> 24;  // under 2^38 * 2^24
            unseen.write(queue, now.unseen - now.seen);
            now.arrived = 0;

            sum_backlogs();
            now.backlogs = LESSER(now.backlogs, MAX_SUM);  // times alpha, under 2^32 * 2^28
            now.allowance = LESSER(now.allowance, MAX_SUM);
            now.level = (now.level + now.seen + ((now.backlogs * (bit<64>)rule.alpha) >> 16)) |-|
                (now.periods * (bit<64>)rule.capacity +
                 ((now.allowance * (bit<64>)rule.alpha) >> 16));
            now.level = LESSER(now.level, MAX_SUM);
            price_level.write(queue, now.level);
        }

        arrived.write(queue, now.arrived |+| arrival.work);
        busy_for.write(queue, (micros_t)now.elapsed + arrival.backlog);
        terms.level = (micros_t)(now.level >> 8);
    }
}

#endif
