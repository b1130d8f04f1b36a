/* What media_source.c and playing.c know of each other. */
#pragma once

#include "media.h"

/* One call's progress. */
struct p4m_stream {
    uint64_t next_ns;
    uint64_t end_ns;
    uint64_t next_frame_ns;
    uint32_t frame; /* the next to begin */
    uint32_t bytes_left, parts_left;
    uint32_t slot;       /* in the heap */
    uint32_t next_probe; /* an echo of an earlier one is a repeat */
};

void p4m_start_video(struct p4m_source *source);

/* Takes the stream's next datagram off its trace, and returns the payload's size. */
uint32_t p4m_play(struct p4m_source *source, struct p4m_stream *stream);
