// Gentle RED. The chance rises from 0 to max_p as the average backlog goes from min_th to max_th,
// and on to 1 at twice max_th. An idle spell counts as the packets that could have been sent in it.
// As in ns-2, a packet with at most two ahead is spared: the average lags behind an empty queue.
#ifndef P4PRICE_RED_P4
#define P4PRICE_RED_P4

#include "arrival.p4"

// Thresholds are in 1/256 µs, and slopes in 2^-24ths of a chance_t for each of those.
header red_h {
    bit<32>  weight;       // in 2^-24ths
    bit<32>  min_th;
    bit<32>  max_th;
    chance_t max_p;
    bit<40>  low_slope;
    bit<40>  high_slope;
    bit<32>  packet_rate;  // full-size packets a µs, in 2^-24ths
}

header red_work_h {
    clock_t  last;
    clock_t  elapsed;
    micros_t backlog;
    bit<64>  steps;
    bit<32>  share;
    bit<64>  average;
    bit<64>  chance;
}

control Red(in queue_t queue, in arrival_h arrival, inout terms_h terms, inout chance_t mark) {
    Decay() decay;
    register<clock_t, queue_t>(QUEUES) last_time;
    register<micros_t, queue_t>(QUEUES) last_backlog;
    register<bit<64>, queue_t>(QUEUES) average;  // in 2^-15 µs, so under 2^39

    red_h red;

    @id(0x24) @name(".mark_by_red")
    action mark_by_red(micros_t drop_above, bit<32> coupling, bit<8> is_coupled, bit<32> weight,
                       bit<32> min_th, bit<32> max_th, chance_t max_p, bit<40> low_slope,
                       bit<40> high_slope, bit<32> packet_rate, bit<8> is_spaced) {
        terms.drop_above = drop_above;
        terms.coupling = coupling;
        terms.is_coupled = is_coupled;
        terms.is_spaced = is_spaced;
        red = { weight, min_th, max_th, max_p, low_slope, high_slope, packet_rate };
    }

    @id(0x24) @name(".red_queues")
    table settings {
        key = { queue : exact @name("queue"); }
        actions = { mark_by_red; }
        const default_action = mark_by_red(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
        size = QUEUES;
    }

    apply {
        red.setValid();
        settings.apply();
        red_work_h now;
        now.setValid();
        last_time.read(now.last, queue);
        last_backlog.read(now.backlog, queue);
        now.elapsed = SINCE(now.last, arrival.time);
        last_time.write(queue, now.last + now.elapsed);
        last_backlog.write(queue, arrival.backlog);

        now.steps = (bit<64>)(now.elapsed |-| (clock_t)now.backlog);
        now.steps = LESSER(now.steps, 0xffffffff);  // times a rate under 2^32
        now.steps = ((now.steps * (bit<64>)red.packet_rate) >> 24) + (bit<64>)arrival.packets;
        now.steps = LESSER(now.steps, (bit<64>)MAX_LEVEL);
        decay.apply(red.weight, (bit<24>)now.steps, now.share);

        average.read(now.average, queue);
        now.average = (now.average * (bit<64>)((32w1 << 24) - now.share) +
                       ((bit<64>)arrival.wait << 15) * (bit<64>)now.share) >> 24;
        average.write(queue, now.average);

        now.average = now.average >> 7;
        if ((bit<64>)arrival.wait * (bit<64>)red.packet_rate <= 2 << 24) {
            now.chance = 0;
        } else if (now.average >= (bit<64>)red.max_th << 1) {
            now.chance = (bit<64>)CERTAIN;
        } else if (now.average >= (bit<64>)red.max_th) {
            now.chance = (bit<64>)red.max_p +
                (((now.average - (bit<64>)red.max_th) * (bit<64>)red.high_slope) >> 24);
        } else {
            now.chance = ((now.average |-| (bit<64>)red.min_th) * (bit<64>)red.low_slope) >> 24;
        }
        mark = (chance_t)LESSER(now.chance, (bit<64>)CERTAIN);
    }
}

header spacing_work_h {
    bit<32> unmarked;
    bit<64> draw;
}

// Spreads marks evenly, by drawing with p / (1 - count p) after `count` unmarked packets.
control SpaceMarks(in queue_t queue, inout chance_t mark) {
    register<bit<32>, queue_t>(QUEUES) unmarked;

    apply {
        spacing_work_h now;
        now.setValid();
        unmarked.read(now.unmarked, queue);
        random(now.draw, 0, (bit<64>)CERTAIN - 1);
        if (mark == 0) {
            now.unmarked = 0;
        } else if (now.draw * ((bit<64>)CERTAIN |-| (bit<64>)now.unmarked * (bit<64>)mark) <
                   (bit<64>)mark * (bit<64>)CERTAIN) {
            mark = CERTAIN;
            now.unmarked = 0;
        } else {
            mark = 0;
            now.unmarked = now.unmarked + 1;
        }
        unmarked.write(queue, now.unmarked);
    }
}

#endif
