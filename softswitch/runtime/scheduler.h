/* Which of a port's queues sends next. The built-in target and the ns-3 switch both include this.
 *
 * Without weights the highest queue that holds a frame is served. With them it is the one that is
 * least ahead of its share, so that none gets more than one frame ahead of another that waits. For
 * two queues, the higher being class D, this is the S-RD rule of Podlesny, "Networking Mechanisms
 * for Delay-Sensitive Applications", 4.5.2.
 *
 * The caller keeps the frames. `occupied` has bit i set if queue i holds one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "share.h"

#define MAX_QUEUES 8

struct scheduler {
    bool weighted;
    struct share shares[MAX_QUEUES];
    double lead[MAX_QUEUES]; /* bytes sent beyond the share, over the weight */
};

/* Strict priority, with the whole buffer for each queue. */
static inline void scheduler_init(struct scheduler *self, uint64_t buffer_bytes) {
    self->weighted = false;
    for (unsigned i = 0; i < MAX_QUEUES; i++) {
        self->shares[i].weight = 1;
        self->shares[i].buffer_bytes = buffer_bytes;
        self->lead[i] = 0;
    }
}

/* Each queue keeps its lead in bytes. Queues beyond `count` drain, and have no buffer. */
static inline void scheduler_divide(struct scheduler *self, const struct share *shares,
                                    unsigned count) {
    self->weighted = true;
    for (unsigned i = 0; i < MAX_QUEUES; i++) {
        struct share none = {shares[0].weight, 0}, share = i < count ? shares[i] : none;
        self->lead[i] *= self->shares[i].weight / share.weight;
        self->shares[i] = share;
    }
}

/* For a frame that has to wait. */
static inline bool scheduler_admits(const struct scheduler *self, unsigned queue,
                                    uint64_t queued_bytes, uint32_t length) {
    return queued_bytes + length <= self->shares[queue].buffer_bytes;
}

/* A frame found the link idle, so no queue has lost anything to another. */
static inline void scheduler_rest(struct scheduler *self) {
    for (unsigned i = 0; self->weighted && i < MAX_QUEUES; i++)
        self->lead[i] = 0;
}

/* `occupied` is not 0. A tie goes to the higher queue. */
static inline unsigned scheduler_pick(const struct scheduler *self, unsigned occupied) {
    unsigned best = 31 - (unsigned)__builtin_clz(occupied);
    for (unsigned i = best; self->weighted && i-- > 0;)
        if (occupied >> i & 1 && self->lead[i] < self->lead[best])
            best = i;
    return best;
}

/* Charges a frame that goes onto the link, and never one that egress drops. `occupied` is as it
 * was for `scheduler_pick`. */
static inline void scheduler_charge(struct scheduler *self, unsigned queue, uint32_t length,
                                    unsigned occupied) {
    if (!self->weighted)
        return;
    self->lead[queue] += length / self->shares[queue].weight;
    /* An empty queue cannot save up: its lead runs down to 0 and no further. A higher one loses its
     * lead at once, or under a small weight its next frame would wait for many others. */
    double least = self->lead[scheduler_pick(self, occupied)];
    for (unsigned i = 0; i < MAX_QUEUES; i++) {
        bool forgiven = i > queue && !(occupied >> i & 1);
        self->lead[i] = self->lead[i] > least && !forgiven ? self->lead[i] - least : 0;
    }
}
