/* A ring that holds the bytes between a file, which is read or written in order, and segments. */
#pragma once

#include <stdint.h>

struct p4u_spool {
    int file;
    uint8_t *ring;
    uint64_t capacity; /* a whole number of segments, so that none wraps */
    uint64_t moved;    /* bytes read or written */
    int at_end;
};

/* Returns 0 if out of memory. Free `ring` afterwards. */
int p4u_spool_init(struct p4u_spool *spool, int file, uint64_t capacity);

static inline uint8_t *p4u_spool_at(const struct p4u_spool *spool, uint64_t offset) {
    return spool->ring + offset % spool->capacity;
}

/* Reads up to offset `until` without waiting. Returns 0, EAGAIN if it ran dry, or the error. */
int p4u_spool_read(struct p4u_spool *spool, uint64_t until);

/* Writes up to offset `until`. Returns 0, EAGAIN if the file takes no more now, or the error. */
int p4u_spool_write(struct p4u_spool *spool, uint64_t until);
