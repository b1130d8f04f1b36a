/*
 * Calls that play a trace of frame sizes to one destination. Each may have to be admitted first,
 * and a lone call may adapt its level: that is a video stream. Nothing is sent again.
 *
 * Like ../transport it does no I/O. Times are ns since any start that the caller chooses. Send
 * every datagram as ECT(1). Python reads this file too.
 */
#pragma once

#include <stddef.h>

#include "admission.h"
#include "video.h"

#define P4M_NEVER UINT64_MAX

struct p4m_call {
    uint64_t arrival_ns;
    uint64_t holding_ns; /* from its admission */
    uint32_t first_frame;

    /* Zero at first. The source fills them in. */
    uint32_t verdict; /* enum p4m_verdict */
    uint64_t decided_ns;
    uint32_t probes, answered;
    uint32_t marked, cleared; /* of the probes answered: those that arrived as CE, or as Not-ECT */
};

struct p4m_sample {
    uint64_t time_ns;
    uint64_t reported, lost; /* datagrams so far that reports have covered */
    double target;
    uint32_t level;
};

/* It and its arrays must outlive the source, which writes to `calls`, `samples` and their count. */
struct p4m_plan {
    const uint32_t *frame_bytes; /* each frame's size at every level, frame by frame */
    const uint8_t *is_key;
    uint32_t frames, levels;
    uint64_t frame_ns;

    uint32_t level;          /* to start with */
    uint32_t segment_bytes;  /* the largest payload */
    uint32_t overhead_bytes; /* of all headers, down to Ethernet's */
    uint32_t admission;      /* enum p4m_admission */
    double threshold;        /* w / x */
    uint64_t memory_ns;
    uint64_t probing_ns;  /* over which a call's probes are spread */
    uint64_t patience_ns; /* for an echo or a report */
    uint64_t stop_ns;
    uint64_t seed;
    struct p4m_video_params video;

    struct p4m_call *calls; /* in order of arrival */
    uint64_t call_count;
    struct p4m_sample *samples; /* for a video stream: each change of level, and some between */
    uint64_t sample_room, sample_count, sample_ns;
};

struct p4m_stream;

/* Callers may read `rtt_ns`, which is smoothed, and 0 until the peer has answered. */
struct p4m_source {
    uint64_t rtt_ns;

    struct p4m_plan *plan;
    struct p4m_stream *streams; /* by call */
    uint32_t *heap;             /* the calls under way, the next to act first */
    uint64_t under_way, arrived;
    uint32_t token;

    uint64_t sent, sent_at_ask;
    uint64_t ask_ns, unanswered_since_ns;
    uint64_t reported, lost;
    uint32_t peer_arrived, peer_marked;
    struct p4m_average average;

    struct p4m_video video;
    double fresh_packets, fresh_charged;
    double group_bytes[P4M_MAX_LEVELS + 1]; /* at each level, since the last key frame */
    uint32_t group_frames;
};

/* Returns 0 if out of memory. */
int p4m_source_init(struct p4m_source *source, struct p4m_plan *plan);
void p4m_source_free(struct p4m_source *source);

/*
 * If a datagram is due, fills `header` (P4T_HEADER_BYTES) and `payload_bytes`, and returns 1. Call
 * it until it returns 0, after each reply and at the deadline.
 */
int p4m_source_poll(struct p4m_source *source, uint64_t now_ns, uint8_t *header,
                    uint32_t *payload_bytes);

/* P4M_NEVER once every call is over. */
uint64_t p4m_source_deadline(const struct p4m_source *source);

/* Returns 0 if the datagram was malformed or not meant for this source. */
int p4m_source_receive(struct p4m_source *source, uint64_t now_ns, const uint8_t *datagram,
                       size_t length);

/* Zero at first. It counts for one source, the latest, and echoes the probes of any. */
struct p4m_sink {
    uint64_t received_bytes;
    uint32_t token, arrived, marked;
};

/* Returns the length of the `reply` to send, which is 0 or P4T_HEADER_BYTES; or -1 to refuse. */
int p4m_sink_receive(struct p4m_sink *sink, const uint8_t *datagram, size_t length, uint8_t tos,
                     uint8_t *reply);
