#include "spool.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "../laws/core/fixed.h"

int p4u_spool_init(struct p4u_spool *spool, int file, uint64_t capacity) {
    *spool = (struct p4u_spool){.file = file, .ring = malloc(capacity), .capacity = capacity};
    return spool->ring != NULL;
}

static size_t next_run(const struct p4u_spool *spool, uint64_t until) {
    return p4p_min(until - spool->moved, spool->capacity - spool->moved % spool->capacity);
}

int p4u_spool_read(struct p4u_spool *spool, uint64_t until) {
    while (spool->moved < until && !spool->at_end) {
        /* O_NONBLOCK would also change the file for whoever else has it open. */
        if (poll(&(struct pollfd){.fd = spool->file, .events = POLLIN}, 1, 0) < 1)
            return EAGAIN;
        ssize_t got = read(spool->file, p4u_spool_at(spool, spool->moved), next_run(spool, until));
        if (got < 0)
            return errno;
        spool->moved += (uint64_t)got;
        spool->at_end = !got;
    }
    return 0;
}

int p4u_spool_write(struct p4u_spool *spool, uint64_t until) {
    while (spool->moved < until) {
        ssize_t put = write(spool->file, p4u_spool_at(spool, spool->moved), next_run(spool, until));
        if (put < 0)
            return errno;
        spool->moved += (uint64_t)put;
    }
    return 0;
}
