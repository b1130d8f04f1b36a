/*
 * Rate-adaptive video (Zimmermann, 7.3). A target rate follows the price, and at each frame that
 * stands by itself the stream moves to the pre-encoded level that the target allows.
 */
#pragma once

#include <stdint.h>

#define P4M_MAX_LEVELS 16
#define P4M_PAUSED 0 /* levels count from 1, the lowest */

/* Rates are bytes a second, on the wire. */
struct p4m_video_params {
    double willingness; /* w: bytes a second that may be marked */
    double gain;        /* kappa T, for each frame */
    double f_incr, f_decr;
    uint64_t rearm_ns; /* after a try, random increase waits this long or for a step down */
    uint32_t adapts, random_increase, pauses;
};

struct p4m_video {
    struct p4m_video_params params;
    uint32_t level, levels;
    double target;
    uint32_t unpaid_frames;
    double rates[P4M_MAX_LEVELS + 1]; /* by level, each averaged over the recent past */
    uint64_t armed_from_ns;
    uint64_t random;
};

/* `rates` is by level, as in the state. */
void p4m_video_init(struct p4m_video *video, const struct p4m_video_params *params, uint32_t level,
                    uint32_t levels, const double *rates, uint64_t seed);

/*
 * Call for each frame, with the packets that reports have newly covered and how many of them were
 * marked or lost. A frame that brings no news is charged for with the next that does.
 */
void p4m_video_follow(struct p4m_video *video, double packets, double charged);

/* Call at each key frame, with every level's rate since the last. It may change `level`. */
void p4m_video_choose(struct p4m_video *video, uint64_t now_ns, const double *rates);
