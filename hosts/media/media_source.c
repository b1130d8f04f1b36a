/* Admits calls, sends what each has due, and turns the peer's replies into a price. */
#include <stdlib.h>

#include "../laws/core/fixed.h"
#include "media_wire.h"
#include "stream.h"

#define REPORT_NS 30000000 /* a report for each frame of a 25 Hz stream */

int p4m_source_init(struct p4m_source *source, struct p4m_plan *plan) {
    *source = (struct p4m_source){.plan = plan,
                                  .token = (uint32_t)(plan->seed >> 32),
                                  .unanswered_since_ns = P4M_NEVER,
                                  .average = {.memory_ns = plan->memory_ns}};
    if (plan->samples)
        p4m_start_video(source);
    source->streams = calloc(plan->call_count + 1, sizeof *source->streams);
    source->heap = calloc(plan->call_count + 1, sizeof *source->heap);
    return source->streams && source->heap;
}

void p4m_source_free(struct p4m_source *source) {
    free(source->streams);
    free(source->heap);
}

static uint64_t due_at(const struct p4m_source *source, uint64_t slot) {
    return slot < source->under_way ? source->streams[source->heap[slot]].next_ns : P4M_NEVER;
}

/* Moves a call from `slot` to where its time belongs in the heap. */
static void sift(struct p4m_source *source, uint32_t call, uint32_t slot) {
    uint64_t time_ns = source->streams[call].next_ns;
    for (;;) {
        uint32_t other = 2 * slot + 1;
        other += due_at(source, other + 1) < due_at(source, other);
        if (slot && due_at(source, (slot - 1) / 2) > time_ns)
            other = (slot - 1) / 2;
        else if (due_at(source, other) >= time_ns)
            break;
        source->heap[slot] = source->heap[other];
        source->streams[source->heap[slot]].slot = slot;
        slot = other;
    }
    source->heap[slot] = call;
    source->streams[call].slot = slot;
}

static void retire(struct p4m_source *source, uint32_t call) {
    uint32_t last = source->heap[--source->under_way];
    if (last != call)
        sift(source, last, source->streams[call].slot);
}

static void decide(struct p4m_source *source, uint32_t number, enum p4m_verdict verdict,
                   uint64_t now_ns) {
    struct p4m_call *call = &source->plan->calls[number];
    struct p4m_stream *stream = &source->streams[number];
    call->verdict = verdict;
    call->decided_ns = stream->next_ns = now_ns;
    stream->end_ns = now_ns + call->holding_ns;
    stream->frame = call->first_frame;
    if (verdict == P4M_ADMITTED)
        sift(source, number, stream->slot);
    else
        retire(source, number);
}

static uint64_t next_arrival(const struct p4m_source *source) {
    const struct p4m_plan *plan = source->plan;
    return source->arrived < plan->call_count ? plan->calls[source->arrived].arrival_ns : P4M_NEVER;
}

static void arrive(struct p4m_source *source) {
    const struct p4m_plan *plan = source->plan;
    uint64_t time_ns = next_arrival(source);
    uint32_t number = source->arrived++;
    source->streams[number].next_ns = time_ns;
    sift(source, number, source->under_way++);
    enum p4m_verdict verdict =
        p4m_judge(&source->average, time_ns, plan->threshold, plan->admission);
    if (verdict != P4M_UNDECIDED)
        decide(source, number, verdict, time_ns);
}

uint64_t p4m_source_deadline(const struct p4m_source *source) {
    uint64_t time_ns = p4p_min(next_arrival(source), due_at(source, 0));
    return time_ns < source->plan->stop_ns ? time_ns : P4M_NEVER;
}

static void learn(struct p4m_source *source, uint64_t now_ns, uint64_t packets, uint64_t charged) {
    p4m_observe(&source->average, now_ns, packets, charged);
    source->fresh_packets += packets;
    source->fresh_charged += charged;
}

/* Returns 0 if the call was refused instead, because a probe is taken as lost. */
static int probe(struct p4m_source *source, uint32_t number, uint64_t now_ns,
                 struct p4m_header *header) {
    const struct p4m_plan *plan = source->plan;
    struct p4m_call *call = &plan->calls[number];
    uint32_t wanted = p4m_probe_count(plan->threshold);
    if (call->probes == wanted) {
        learn(source, now_ns, wanted - call->answered, wanted - call->answered);
        decide(source, number, P4M_REFUSED, now_ns);
        return 0;
    }
    *header = (struct p4m_header){.type = P4M_PROBE, .number = number, .count = call->probes++};
    struct p4m_stream *stream = &source->streams[number];
    stream->next_ns = call->probes < wanted ? stream->next_ns + plan->probing_ns / wanted
                                            : now_ns + plan->patience_ns;
    return 1;
}

/* A path that brings no report back has lost everything, for all that we can tell. */
static uint8_t ask(struct p4m_source *source, uint64_t now_ns) {
    if (now_ns < source->ask_ns)
        return 0;
    source->ask_ns = now_ns + REPORT_NS;
    source->unanswered_since_ns = p4p_min(source->unanswered_since_ns, now_ns);
    uint64_t packets = source->sent - source->sent_at_ask;
    source->sent_at_ask = source->sent;
    if (now_ns - source->unanswered_since_ns > source->plan->patience_ns)
        learn(source, now_ns, packets, packets);
    return P4M_FLAG_ASK;
}

/* Lets the first call of the heap act. Returns whether that gave a datagram. */
static int act(struct p4m_source *source, uint64_t now_ns, struct p4m_header *header,
               uint32_t *payload_bytes) {
    uint32_t number = source->heap[0];
    struct p4m_stream *stream = &source->streams[number];
    if (source->plan->calls[number].verdict == P4M_UNDECIDED) {
        if (!probe(source, number, now_ns, header))
            return 0;
    } else if (stream->next_ns >= stream->end_ns) {
        retire(source, number);
        return 0;
    } else {
        *payload_bytes = p4m_play(source, stream);
        *header = (struct p4m_header){.type = P4M_MEDIA, .number = (uint32_t)source->sent++};
        header->flags = ask(source, now_ns);
    }
    sift(source, number, 0);
    return 1;
}

int p4m_source_poll(struct p4m_source *source, uint64_t now_ns, uint8_t *header,
                    uint32_t *payload_bytes) {
    struct p4m_header fields;
    *payload_bytes = 0;
    while (p4m_source_deadline(source) <= now_ns) {
        if (next_arrival(source) <= due_at(source, 0)) {
            arrive(source);
        } else if (act(source, now_ns, &fields, payload_bytes)) {
            fields.token = source->token;
            fields.sent_us = (uint32_t)(now_ns / 1000);
            p4m_encode(&fields, header);
            return 1;
        }
    }
    return 0;
}

/* Equation 7.3.3, over the datagrams since the last report. Totals make up for a lost report. */
static int take_report(struct p4m_source *source, uint64_t now_ns,
                       const struct p4m_header *report) {
    uint32_t sent = report->number + 1 - (uint32_t)source->reported;
    if (!sent || sent > source->sent - source->reported)
        return 0; /* repeated, overtaken or made up */
    /* What overtook the datagram that asked is left for the next report. */
    uint32_t arrived = p4p_min(report->count - source->peer_arrived, sent);
    uint32_t marked = p4p_min(report->marked - source->peer_marked, arrived);
    source->reported += sent;
    source->lost += sent - arrived;
    source->peer_arrived += arrived;
    source->peer_marked += marked;
    source->unanswered_since_ns = P4M_NEVER;
    learn(source, now_ns, sent, sent - arrived + marked);
    return 1;
}

static int take_echo(struct p4m_source *source, uint64_t now_ns, const struct p4m_header *echo) {
    if (echo->number >= source->arrived)
        return 0;
    struct p4m_call *call = &source->plan->calls[echo->number];
    struct p4m_stream *stream = &source->streams[echo->number];
    if (echo->count < stream->next_probe || echo->count >= call->probes)
        return 0;
    stream->next_probe = echo->count + 1;
    int is_marked = (echo->flags & P4T_CE) == P4T_CE;
    learn(source, now_ns, 1, is_marked);
    if (call->verdict != P4M_UNDECIDED)
        return 1;
    call->answered++;
    call->marked += is_marked;
    call->cleared += !(echo->flags & P4T_CE);
    if (is_marked || call->answered < stream->next_probe)
        decide(source, echo->number, P4M_REFUSED, now_ns);
    else if (call->answered == p4m_probe_count(source->plan->threshold))
        decide(source, echo->number, P4M_ADMITTED, now_ns);
    return 1;
}

int p4m_source_receive(struct p4m_source *source, uint64_t now_ns, const uint8_t *datagram,
                       size_t length) {
    struct p4m_header reply;
    if (!p4m_decode(datagram, length, &reply) || reply.token != source->token)
        return 0;
    if (reply.type == P4M_REPORT ? !take_report(source, now_ns, &reply)
                                 : reply.type != P4M_ECHO || !take_echo(source, now_ns, &reply))
        return 0;
    uint64_t rtt_ns = 1000ULL * ((uint32_t)(now_ns / 1000) - reply.sent_us);
    source->rtt_ns = source->rtt_ns ? (7 * source->rtt_ns + rtt_ns) / 8 : rtt_ns;
    return 1;
}
