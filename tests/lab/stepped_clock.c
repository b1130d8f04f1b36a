/*
 * Preloaded, it has the wall clock step by STEP_S ten times a second, for this process alone. The
 * kernel's stamps on packets step with it, by the time at which each was made.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/socket.h>
#include <time.h>

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))

static void step(struct timespec *time) {
    time->tv_sec += STEP_S * ((time->tv_sec - SINCE_S) * 10 + time->tv_nsec / 100000000);
}

static void step_stamps(struct msghdr *message) {
    for (struct cmsghdr *note = CMSG_FIRSTHDR(message); note; note = CMSG_NXTHDR(message, note))
        if (note->cmsg_level == SOL_SOCKET && note->cmsg_type == SCM_TIMESTAMPNS)
            step((struct timespec *)CMSG_DATA(note));
}

int clock_gettime(clockid_t clock, struct timespec *time) {
    static typeof(&clock_gettime) real;
    int result = (real = real ? real : REAL(clock_gettime))(clock, time);
    if (!result && clock == CLOCK_REALTIME)
        step(time);
    return result;
}

ssize_t recvmsg(int socket, struct msghdr *message, int flags) {
    ssize_t length = REAL(recvmsg)(socket, message, flags);
    if (length >= 0)
        step_stamps(message);
    return length;
}

int recvmmsg(int socket, struct mmsghdr *messages, unsigned room, int flags,
             struct timespec *timeout) {
    int count = REAL(recvmmsg)(socket, messages, room, flags, timeout);
    for (int i = 0; i < count; i++)
        step_stamps(&messages[i].msg_hdr);
    return count;
}
