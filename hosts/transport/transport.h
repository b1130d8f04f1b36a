/*
 * A paced, reliable, one-way transfer over datagrams, steered by a law from ../laws.
 *
 * It does no I/O and holds no payload. The caller supplies the time (any monotonic clock, in ns),
 * moves the datagrams, and reads or writes the bytes at the offsets that it is given.
 * Send every datagram as ECT: a priced queue spares TCP's SYNs and ACKs, but cannot tell ours.
 */
#pragma once

#include "../laws/core/window.h"
#include "ledger.h"
#include "wire.h"

#define P4T_ENDLESS UINT64_MAX
#define P4T_NEVER UINT64_MAX

/* A part of the transfer. In a datagram it follows P4T_HEADER_BYTES of header. */
struct p4t_chunk {
    uint64_t offset;
    uint32_t length;
};

/* The bytes of one piece, of a segment that has `bytes`. Those of a short segment may be none. */
static inline struct p4t_chunk p4t_piece_of(const struct p4t_header *data, uint32_t bytes) {
    uint32_t size = (data->segment_bytes - 1U) / data->pieces + 1;
    uint32_t start = (uint32_t)p4p_min(data->piece * size, bytes);
    struct p4t_chunk piece = {data->segment * data->segment_bytes + start,
                              (uint32_t)p4p_min(size, bytes - start)};
    return piece;
}

struct p4t_config {
    struct p4p_params law;
    uint64_t total_bytes;   /* or P4T_ENDLESS */
    uint16_t segment_bytes; /* payload of a full datagram; at least 1 */
    uint64_t slack_ns;      /* how late a wake-up may be before the pace loses time */
    uint32_t frame_bytes;   /* of a full datagram on an Ethernet; 0 if its MTU is 1500 */
    uint32_t seed;          /* for a law that adds noise */
    uint8_t dscp;           /* if the socket's owner chose one */
};

/* The TOS byte of a sender's first datagrams. */
uint8_t p4t_data_tos(const struct p4p_params *law);

/* The datagrams that the last recovery took for lost: see recovery.h. */
struct p4t_doubt {
    uint64_t from_ns, until_ns; /* when they were sent */
    uint64_t timed_out_ns;      /* if it was a timeout, when its first probe was sent */
    uint64_t cleared_ns;        /* the last that has arrived after all */
    uint32_t count;             /* of those that have not */
};

/* See pieces.h. */
struct p4t_pieces {
    struct p4t_header data; /* of the segment that is leaving */
    uint8_t next, is_whole_due;
    uint8_t count, tried;
    uint32_t failed_wholes;
    uint64_t tried_ns, whole_ns, next_whole_ns;
};

/* Callers may read the first group of fields. */
struct p4t_sender {
    struct p4p_sender law;
    uint64_t smoothed_rtt_ns; /* 0 until the peer has answered */
    uint64_t datagrams_sent, retransmissions, arrived, marked, recoveries;
    uint32_t unanswered; /* timeouts in a row; giving up is the caller's decision */

    struct p4t_config config;
    struct p4t_ledger ledger;
    uint64_t segments; /* in the whole transfer */
    uint64_t supplied; /* segments whose bytes the caller has */
    uint64_t room;     /* segments that the peer has room for */
    uint32_t token;
    uint32_t peer_window; /* 0 until the peer has accepted */
    uint64_t pace_ns;     /* nothing is sent before this */
    uint64_t first_sent_ns, last_sent_ns;
    uint64_t min_rtt_ns, rtt_variation_ns;
    uint64_t newest_echo_ns, newest_rtt_ns; /* of the last-sent datagram known to have arrived */
    uint32_t reorder_quarters;              /* of a round trip that a datagram may be late by */
    uint32_t sound_recoveries;              /* since a loss last turned out to be reordering */
    uint64_t recovery_start_ns;             /* losses sent up to this have been answered for */
    uint8_t recovering, probe_due;
    uint32_t unasked; /* DATA in a row whose ACK may wait */
    struct p4t_doubt doubt;
    struct p4t_pieces pieces;
};

void p4t_sender_init(struct p4t_sender *sender, const struct p4t_config *config);
void p4t_sender_free(struct p4t_sender *sender);

/* Takes the weights of `law`, at any time. */
void p4t_sender_reweigh(struct p4t_sender *sender, const struct p4p_params *law);

/*
 * Runs the timers. If a datagram is due, fills `header` (P4T_HEADER_BYTES) and `chunk`, and returns
 * its type. Otherwise returns 0. Call it until then, after each reply and at the deadline.
 */
int p4t_sender_poll(struct p4t_sender *sender, uint64_t now_ns, uint8_t *header,
                    struct p4t_chunk *chunk);

/* What the next datagram adds to the TOS byte of p4t_data_tos(). It changes only with a reply. */
uint8_t p4t_sender_tos_bits(const struct p4t_sender *sender);

/* The ECN field of the datagram that a poll gave. */
uint8_t p4t_sender_ecn(const struct p4t_sender *sender);

/* Call once for each datagram that a poll gave: whether it leaves with the zeroed price option. */
int p4t_sender_carries_option(struct p4t_sender *sender);

void p4t_sender_describe(const struct p4t_sender *sender, struct p4p_view *view);

/* When to poll next, if no reply comes first. P4T_NEVER once the transfer is done. */
uint64_t p4t_sender_deadline(const struct p4t_sender *sender);

/* Takes any datagram from the peer. Returns 0 if it was malformed or not meant for this sender. */
int p4t_sender_receive(struct p4t_sender *sender, uint64_t now_ns, const uint8_t *datagram,
                       size_t length);

/*
 * For an endless transfer whose bytes come bit by bit: `bytes` have come so far, and `is_all` says
 * that they are the whole. Only full segments leave until then. Call it first before any DATA.
 */
void p4t_sender_supply(struct p4t_sender *sender, uint64_t bytes, int is_all);

/* For a peer whose output may lag: holds back every segment from this number on. */
void p4t_sender_limit(struct p4t_sender *sender, uint64_t room);

/* Ends the transfer after the bytes already sent, which are still repaired. */
void p4t_sender_finish(struct p4t_sender *sender);

/* Whether the peer has acknowledged the whole transfer. */
int p4t_sender_done(const struct p4t_sender *sender);

/* What a datagram's IP header said when it arrived. */
struct p4t_signals {
    uint8_t tos; /* the whole byte: DSCP and ECN */
    uint8_t has_price;
    uint32_t price; /* Q16.16 */
};

/* A segment of which some pieces have arrived. */
struct p4t_partial {
    uint64_t segment;
    uint32_t arrived; /* a bit for each piece */
    uint16_t bytes, end;
    uint8_t pieces;
};

/* Callers may read the first two fields. */
struct p4t_receiver {
    uint64_t received_bytes; /* each counted once, in order or not */
    uint64_t taken;          /* DATA datagrams that were not refused */

    uint32_t token, window;
    uint16_t segment_bytes; /* 0 until the first DATA */
    uint64_t in_order, highest, segments;
    uint64_t run_start; /* every segment from this to `highest` has arrived */
    uint32_t arrived, marked;
    uint32_t marked_pieces;       /* that do not add up to a segment yet */
    uint8_t is_mangled;           /* since the last ACK */
    struct p4t_partial *partials; /* NULL until a piece comes */
    uint64_t *early;              /* a ring of bits, for the segments past a gap */
    uint32_t early_bits;          /* a power of two, which grows with the gaps up to `window` */
};

/*
 * Only a peer that has heard the ACCEPT knows `token`, so make it hard to guess. `window` is how
 * far past a gap, in segments, the peer may send. Returns 0 if out of memory.
 */
int p4t_receiver_init(struct p4t_receiver *receiver, uint32_t token, uint32_t window);
void p4t_receiver_free(struct p4t_receiver *receiver);

/*
 * Takes any datagram from the peer, and reads only its header. Sets `fresh` to its payload, or to
 * length 0 if that is not new. Returns the length of the `reply` (up to P4T_ACK_BYTES) to send, or
 * 0 if the datagram was refused or needs none yet. An OPEN changes no state.
 */
size_t p4t_receiver_receive(struct p4t_receiver *receiver, const uint8_t *datagram, size_t length,
                            const struct p4t_signals *signals, struct p4t_chunk *fresh,
                            uint8_t *reply);

/* Whether every byte has arrived. Keep answering for a while, since the last ACK may be lost. */
int p4t_receiver_done(const struct p4t_receiver *receiver);
