/*
 * The sender's record of each segment from the first gap on. Segments in flight are chained in the
 * order last sent, and lost ones in the order lost, so no operation searches the window.
 */
#pragma once

#include <stdint.h>

enum p4t_fate { P4T_IN_FLIGHT, P4T_LOST, P4T_ARRIVED };

/* Links are the low 32 bits of segment numbers, so they hold when the ring grows. */
struct p4t_record {
    uint64_t sent_ns;
    uint32_t older, newer;
    enum p4t_fate fate;
};

struct p4t_chain {
    uint32_t oldest, newest, count;
};

struct p4t_ledger {
    uint64_t first; /* every segment before this has arrived */
    uint64_t next;  /* the first that was never sent */
    struct p4t_chain chains[P4T_ARRIVED];
    struct p4t_record *ring;
    uint32_t capacity; /* 0 or a power of two */
};

static inline struct p4t_record *p4t_ledger_at(const struct p4t_ledger *ledger, uint64_t segment) {
    return &ledger->ring[segment & (ledger->capacity - 1)];
}

static inline uint32_t p4t_ledger_count(const struct p4t_ledger *ledger, enum p4t_fate fate) {
    return ledger->chains[fate].count;
}

/* The chain must not be empty. */
static inline uint64_t p4t_ledger_oldest(const struct p4t_ledger *ledger, enum p4t_fate fate) {
    return ledger->first + (uint32_t)(ledger->chains[fate].oldest - (uint32_t)ledger->first);
}

/* Puts segment `next` in flight. Returns 0 if out of memory. */
int p4t_ledger_append(struct p4t_ledger *ledger);

/* Moves a segment that was sent to the end of a chain. One that has arrived stays so. */
void p4t_ledger_move(struct p4t_ledger *ledger, uint64_t segment, enum p4t_fate fate);

void p4t_ledger_free(struct p4t_ledger *ledger);
