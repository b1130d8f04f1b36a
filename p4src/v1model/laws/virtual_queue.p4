// The virtual queue (Zimmermann, 5.1.1): the real arrivals feed a counter that drains at theta
// times the port's rate. From an arrival that does not fit until it is empty, it marks them all.
#ifndef P4PRICE_VIRTUAL_QUEUE_P4
#define P4PRICE_VIRTUAL_QUEUE_P4

#include "../allowance.p4"
#include "arrival.p4"

header virtual_queue_h {
    bit<24> theta;  // in 1/65536ths
    work_t  limit;
}

header virtual_queue_work_h {
    clock_t  last;
    clock_t  elapsed;
    bit<64>  backlog;
    bit<16>  debt;
}

control VirtualQueue(in queue_t queue, in arrival_h arrival, inout terms_h terms,
                     inout chance_t mark) {
    register<clock_t, queue_t>(QUEUES) last_time;
    register<bit<64>, queue_t>(QUEUES) backlog;
    register<chance_t, queue_t>(QUEUES) marking;

    virtual_queue_h vq;

    @id(0x23) @name(".mark_by_virtual_queue")
    action mark_by_virtual_queue(micros_t drop_above, bit<32> coupling, bit<8> is_coupled,
                                 bit<24> theta, work_t limit) {
        terms.drop_above = drop_above;
        terms.coupling = coupling;
        terms.is_coupled = is_coupled;
        vq = { theta, limit };
    }

    @id(0x23) @name(".virtual_queues")
    table settings {
        key = { queue : exact @name("queue"); }
        actions = { mark_by_virtual_queue; }
        const default_action = mark_by_virtual_queue(0, 0, 0, 0, 0);
        size = QUEUES;
    }

    apply {
        vq.setValid();
        settings.apply();
        virtual_queue_work_h now;
        now.setValid();
        last_time.read(now.last, queue);
        now.elapsed = SINCE(now.last, arrival.time);
        last_time.write(queue, now.last + now.elapsed);

        backlog.read(now.backlog, queue);
        marking.read(mark, queue);
        now.backlog = now.backlog |-| (bit<64>)now.elapsed * (bit<64>)vq.theta;  // 2^48 * 2^16
        if (now.backlog == 0) {
            mark = 0;
        }
        if (now.backlog + (bit<64>)arrival.work > (bit<64>)vq.limit) {
            mark = CERTAIN;
        } else {
            now.backlog = now.backlog + (bit<64>)arrival.work;
        }
        backlog.write(queue, now.backlog);
        marking.write(queue, mark);

        classic_debt.read(now.debt, queue);
        if (terms.is_coupled == 1 && IS_SHARED_WITH_CLASSIC(now.debt)) {
            mark = mark & SHARED_EPISODE_MARK;
        }
    }
}

#endif
