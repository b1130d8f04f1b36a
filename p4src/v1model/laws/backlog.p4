// PC2: the price is gamma [b - b0]+. With exponential marking this is SBRM (Zimmermann, "Congestion
// Pricing as Scalable, Efficient and Stable Congestion Control for Future IP Networks", 5.4.1).
// The backlog b is the packet's waiting time, which stays right when small packets share the queue.
#ifndef P4PRICE_BACKLOG_P4
#define P4PRICE_BACKLOG_P4

#include "terms.p4"

control BacklogPrice(in queue_t queue, in micros_t wait, inout terms_h terms) {
    // b0 is `free_wait` when positive and `head_start` when negative.
    @id(0x21) @name(".price_by_backlog")
    action price_by_backlog(micros_t drop_above, bit<32> coupling, bit<8> is_coupled, bit<8> signal,
                            log_t log_gain, bit<40> price_gain, micros_t free_wait,
                            micros_t head_start) {
        terms.drop_above = drop_above;
        terms.coupling = coupling;
        terms.is_coupled = is_coupled;
        terms.signal = signal;
        terms.log_gain = log_gain;
        terms.price_gain = price_gain;
        terms.level = (wait |+| head_start) |-| free_wait;
    }

    @id(0x21) @name(".backlog_prices")
    table settings {
        key = { queue : exact @name("queue"); }
        actions = { price_by_backlog; }
        const default_action = price_by_backlog(0, 0, 0, 0, 0, 0, 0, 0);
        size = QUEUES;
    }

    apply {
        settings.apply();
    }
}

#endif
