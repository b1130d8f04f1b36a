/* The event loop of the switch and of the standalone delay line.
 *
 * Each round reads what has arrived, dated by the kernel, lets `advance` replay everything up to
 * the present in the order in which it should have happened, and sends what is due. A late wake-up
 * therefore delays frames once, and takes no time from any link. */
#pragma once

#include <poll.h>
#include <pthread.h>
#include <stdbool.h>

#include "endpoint.h"

#define MAX_ENDPOINTS 1024

struct loop {
    struct endpoint endpoints[MAX_ENDPOINTS];
    unsigned count;
    int stop_fd; /* the loop ends when this is readable */

    /* Optional. Handles events up to `until`, and returns the time of the next. */
    uint64_t (*advance)(void *context, uint64_t until);
    void *context;

    pthread_mutex_t lock; /* held for each round */
    uint64_t epoch_ns;
    struct inbox *inbox;
    struct pollfd watched[MAX_ENDPOINTS + 1];
};

/* For a zeroed loop. False without memory. */
bool loop_init(struct loop *loop, int stop_fd);

/* Nanoseconds since `loop_init`. */
uint64_t loop_now(const struct loop *loop);

void loop_run(struct loop *loop);

/* Asks for the lowest real-time priority, and says whether it was granted. */
bool make_realtime(pthread_t thread);

double cpu_seconds(pthread_t thread);
