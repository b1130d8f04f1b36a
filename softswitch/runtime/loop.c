#include "loop.h"

#include <sys/prctl.h>
#include <time.h>

/* Events this close together share a wake-up, which costs more than the frames do. */
#define TICK_NS 100000
#define MAX_UNWATCHED_NS 1000000
#define SECOND_NS 1000000000

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND_NS + (uint64_t)now.tv_nsec;
}

bool loop_init(struct loop *loop, int stop_fd) {
    pthread_mutexattr_t inherit;
    pthread_mutexattr_init(&inherit);
    pthread_mutexattr_setprotocol(&inherit, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&loop->lock, &inherit);
    pthread_mutexattr_destroy(&inherit);
    loop->stop_fd = stop_fd;
    loop->epoch_ns = read_clock(CLOCK_MONOTONIC);
    loop->inbox = inbox_new();
    return loop->inbox != NULL;
}

uint64_t loop_now(const struct loop *loop) {
    return read_clock(CLOCK_MONOTONIC) - loop->epoch_ns;
}

/* Tries again if the thread lost the CPU between the two clocks. */
static struct instant read_both_clocks(const struct loop *loop) {
    for (int attempts = 1;; attempts++) {
        struct instant now = {.ns = loop_now(loop)};
        now.realtime_ns = read_clock(CLOCK_REALTIME);
        if (loop_now(loop) - now.ns < TICK_NS / 10 || attempts == 3)
            return now;
    }
}

/* Waits up to `wait` for a frame or for the order to stop. A socket whose frames would still be in
 * their delay line by then need not wake us. */
static void watch(struct loop *loop, uint64_t wait) {
    for (unsigned i = 0; i < loop->count; i++) {
        const struct endpoint *endpoint = &loop->endpoints[i];
        uint64_t slack = TICK_NS + (endpoint->in ? endpoint->in->delay_ns : 0);
        bool can_wait = wait > 0 && wait <= earlier(slack, MAX_UNWATCHED_NS);
        loop->watched[i] = (struct pollfd){.fd = can_wait ? -1 : endpoint->fd, .events = POLLIN};
    }
    loop->watched[loop->count] = (struct pollfd){.fd = loop->stop_fd, .events = POLLIN};
    struct timespec timeout = {(time_t)(wait / SECOND_NS), (long)(wait % SECOND_NS)};
    ppoll(loop->watched, loop->count + 1, wait == NEVER ? NULL : &timeout, NULL);
}

/* Moves `*settled`, the time up to which all arrivals are known, and returns the next event's. */
static uint64_t run_round(struct loop *loop, struct instant now, uint64_t *settled) {
    uint64_t known = now.ns;
    for (unsigned i = 0; i < loop->count; i++)
        if (loop->watched[i].revents)
            known =
                earlier(known, endpoint_receive(&loop->endpoints[i], loop->inbox, now, *settled));
    *settled = known;
    uint64_t next = loop->advance ? loop->advance(loop->context, known) : NEVER;
    for (unsigned i = 0; i < loop->count; i++) {
        struct endpoint *endpoint = &loop->endpoints[i];
        if (endpoint->out && endpoint->out->flying.head) {
            endpoint_send(endpoint, loop_now(loop));
            next = earlier(next, line_due(endpoint->out));
        }
    }
    return next;
}

void loop_run(struct loop *loop) {
    prctl(PR_SET_TIMERSLACK, 1L);
    uint64_t settled = 0;
    struct instant emptied = read_both_clocks(loop);
    for (;;) {
        /* The clock comes first: a socket that is empty afterwards was empty up to that time. */
        struct instant start = read_both_clocks(loop);
        start.unstepped_ns = emptied.realtime_ns + (start.ns - emptied.ns);
        watch(loop, 0);
        if (loop->watched[loop->count].revents)
            return;
        pthread_mutex_lock(&loop->lock);
        uint64_t next = run_round(loop, start, &settled);
        pthread_mutex_unlock(&loop->lock);
        if (settled == start.ns)
            emptied = start;

        uint64_t wake = later(next, start.ns + TICK_NS), now = loop_now(loop);
        if (settled == start.ns && wake > now)
            watch(loop, wake == NEVER ? NEVER : wake - now);
    }
}

bool make_realtime(pthread_t thread) {
    struct sched_param lowest = {.sched_priority = 1};
    return pthread_setschedparam(thread, SCHED_FIFO, &lowest) == 0;
}

double cpu_seconds(pthread_t thread) {
    clockid_t clock;
    return pthread_getcpuclockid(thread, &clock) == 0 ? (double)read_clock(clock) / SECOND_NS : 0;
}
