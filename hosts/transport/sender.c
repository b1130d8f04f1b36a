/* Decides what to send and when, and takes the replies. recovery.h decides what was lost. */
#include "pieces.h"
#include "recovery.h"

#define OPEN_TIMEOUT_NS SECOND_NS /* RFC 6298, 2.1 */

void p4t_sender_init(struct p4t_sender *sender, const struct p4t_config *config) {
    *sender = (struct p4t_sender){.config = *config, .reorder_quarters = 1};
    sender->supplied = sender->room = P4T_ENDLESS;
    uint64_t bytes = config->total_bytes;
    /* An empty transfer still needs one segment, to say that it is the last. */
    sender->segments = bytes == P4T_ENDLESS ? P4T_MAX_SEGMENTS
                       : bytes              ? (bytes - 1) / config->segment_bytes + 1
                                            : 1;
}

void p4t_sender_reweigh(struct p4t_sender *sender, const struct p4p_params *law) {
    sender->config.law.marks_per_second = law->marks_per_second; /* the handshake may be to come */
    sender->config.law.weight = law->weight;
    p4p_reweigh(&sender->law, law->marks_per_second, law->weight);
}

void p4t_sender_free(struct p4t_sender *sender) {
    p4t_ledger_free(&sender->ledger);
}

void p4t_sender_supply(struct p4t_sender *sender, uint64_t bytes, int is_all) {
    uint32_t size = sender->config.segment_bytes;
    sender->supplied = is_all ? P4T_ENDLESS : bytes / size;
    if (is_all) {
        sender->config.total_bytes = bytes;
        /* If every byte has left already, an empty segment says that it was the last. */
        sender->segments = p4p_max((bytes + size - 1) / size, sender->ledger.next + 1);
    }
}

void p4t_sender_limit(struct p4t_sender *sender, uint64_t room) {
    sender->room = room;
}

void p4t_sender_finish(struct p4t_sender *sender) {
    sender->supplied = P4T_ENDLESS;
    if (sender->ledger.next < sender->segments) {
        sender->config.total_bytes = sender->ledger.next * sender->config.segment_bytes;
        sender->segments = sender->ledger.next + 1;
    }
}

int p4t_sender_done(const struct p4t_sender *sender) {
    return sender->ledger.first == sender->segments;
}

uint8_t p4t_data_tos(const struct p4p_params *law) {
    return (p4p_declared(law->law).counts_marks ? P4T_ECT1 : P4T_ECT0) |
           (law->signal == P4P_SIGNAL_FOUR_BITS ? P4T_FOUR_BITS_DSCP : 0);
}

uint8_t p4t_sender_tos_bits(const struct p4t_sender *sender) {
    return (uint8_t)(p4p_bits_to_send(&sender->law) << P4T_BITS_SHIFT);
}

uint8_t p4t_sender_ecn(const struct p4t_sender *sender) {
    switch (p4p_codepoint(&sender->law)) {
    case P4P_AS_CLASSIC:
        return P4T_ECT0;
    case P4P_AS_NOT_ECT:
        return 0;
    default:
        return p4t_data_tos(&sender->config.law) & P4T_CE;
    }
}

int p4t_sender_carries_option(struct p4t_sender *sender) {
    return sender->peer_window && p4p_carries_option(&sender->law);
}

void p4t_sender_describe(const struct p4t_sender *sender, struct p4p_view *view) {
    p4p_describe(&sender->law, view);
}

static int has_new_segment(const struct p4t_sender *sender) {
    const struct p4t_ledger *ledger = &sender->ledger;
    return ledger->next < p4p_min(sender->segments, ledger->first + sender->peer_window) &&
           ledger->next < p4p_min(sender->supplied, sender->room);
}

static int has_work(const struct p4t_sender *sender) {
    return has_new_segment(sender) || p4t_ledger_count(&sender->ledger, P4T_LOST);
}

/* Whether only the pace holds the next datagram back. */
static int wants_to_send(const struct p4t_sender *sender) {
    return !sender->peer_window || sender->probe_due ||
           (has_work(sender) && in_flight(sender) < p4p_flight_limit(&sender->law));
}

uint64_t p4t_sender_deadline(const struct p4t_sender *sender) {
    if (has_datagrams_left(&sender->pieces))
        return 0;
    uint64_t timers = p4p_min(loss_deadline(sender), probe_deadline(sender));
    return wants_to_send(sender) ? p4p_min(timers, sender->pace_ns) : timers;
}

/* A datagram is known by its time, so no two have the same. */
static uint64_t stamp(struct p4t_sender *sender, uint64_t now_ns) {
    sender->last_sent_ns = p4p_max(now_ns, sender->last_sent_ns + 1);
    if (!sender->first_sent_ns)
        sender->first_sent_ns = sender->last_sent_ns;
    return sender->last_sent_ns;
}

static void keep_pace(struct p4t_sender *sender, uint64_t now_ns) {
    uint32_t bytes = sender->config.segment_bytes;
    uint64_t rate = p4p_pacing_rate(&sender->law, bytes);
    uint64_t earliest = now_ns - p4p_min(now_ns, sender->config.slack_ns);
    sender->pace_ns = p4p_max(sender->pace_ns, earliest) + (bytes * SECOND_NS + rate / 2) / rate;
}

/* Puts a segment in flight: a lost one, else a new one, else the oldest again as a probe. */
static int launch(struct p4t_sender *sender, uint64_t *segment) {
    struct p4t_ledger *ledger = &sender->ledger;
    if (p4t_ledger_count(ledger, P4T_LOST)) {
        *segment = p4t_ledger_oldest(ledger, P4T_LOST);
    } else if (has_new_segment(sender)) {
        *segment = ledger->next;
        return p4t_ledger_append(ledger);
    } else {
        *segment = p4t_ledger_oldest(ledger, P4T_IN_FLIGHT);
    }
    p4t_ledger_move(ledger, *segment, P4T_IN_FLIGHT);
    sender->retransmissions++;
    return 1;
}

static int send_open(struct p4t_sender *sender, uint64_t now_ns, uint8_t *header) {
    sender->unanswered += sender->first_sent_ns != 0;
    sender->pace_ns = now_ns + backed_off(OPEN_TIMEOUT_NS, sender->unanswered);
    p4t_encode(&(struct p4t_header){.type = P4T_OPEN, .sent_ns = stamp(sender, now_ns)}, header);
    return P4T_OPEN;
}

/* The receiver keeps no timer, so an ACK may wait only if a datagram that asks is sure to follow.
 */
static uint8_t flags_of(struct p4t_sender *sender, uint64_t segment) {
    int may_wait = sender->unasked + 1 < p4p_packets_per_ack(&sender->law) &&
                   segment + 1 == sender->ledger.next && has_new_segment(sender) &&
                   !sender->unanswered && !sender->recovering;
    sender->unasked = may_wait ? sender->unasked + 1 : 0;
    int is_watched = sender->law.path.is_checked && p4t_sender_ecn(sender) == P4T_ECT1;
    return (segment + 1 == sender->segments ? P4T_FLAG_LAST : 0) |
           (may_wait ? P4T_FLAG_MAY_WAIT : 0) | (is_watched ? P4T_FLAG_ECT1 : 0);
}

int p4t_sender_poll(struct p4t_sender *sender, uint64_t now_ns, uint8_t *header,
                    struct p4t_chunk *chunk) {
    if (has_datagrams_left(&sender->pieces)) {
        take_datagram(sender, header, chunk);
        return P4T_DATA;
    }
    detect_losses(sender, now_ns);
    if (probe_deadline(sender) <= now_ns)
        time_out(sender);
    if (now_ns < sender->pace_ns || !wants_to_send(sender))
        return 0;
    *chunk = (struct p4t_chunk){0};
    if (!sender->peer_window)
        return send_open(sender, now_ns, header);

    struct p4t_header data = {
        .type = P4T_DATA, .segment_bytes = sender->config.segment_bytes, .token = sender->token};
    if (sender->ledger.first == sender->ledger.next)
        p4p_on_idle(&sender->law,
                    p4p_excess(now_ns, p4p_max(sender->pace_ns, sender->last_sent_ns)),
                    p4p_max(timeout_ns(sender), LEAST_IDLE_NS));
    keep_pace(sender, now_ns);
    if (!launch(sender, &data.segment))
        return 0; /* out of memory: try again in the next slot */
    data.sent_ns = p4t_ledger_at(&sender->ledger, data.segment)->sent_ns = stamp(sender, now_ns);
    data.flags = flags_of(sender, data.segment);
    sender->probe_due = 0;
    sender->datagrams_sent++;
    plan_datagrams(sender, &data);
    take_datagram(sender, header, chunk);
    return P4T_DATA;
}

static int take_accept(struct p4t_sender *sender, uint64_t now_ns, const struct p4t_header *accept,
                       uint64_t rtt_ns) {
    if (sender->peer_window || !accept->segment)
        return 0;
    sender->token = accept->token;
    sender->peer_window = (uint32_t)p4p_min(accept->segment, P4T_MAX_WINDOW);
    sender->pace_ns = now_ns;
    sender->unanswered = 0;
    sample_rtt(sender, rtt_ns);
    p4p_init(&sender->law, &sender->config.law, now_ns, rtt_ns);
    p4p_seed(&sender->law, sender->config.seed);
    p4p_set_frame(&sender->law, sender->config.frame_bytes);
    uint8_t dscp = sender->config.dscp;
    p4p_keep_dscp(&sender->law, dscp ? dscp : p4t_data_tos(&sender->config.law) >> 2);
    return 1;
}

static void settle(struct p4t_ledger *ledger, const struct p4t_header *ack) {
    /* An overtaken ACK is behind `first`, and the difference wraps to a huge one. */
    uint64_t in_order = ledger->first + (uint32_t)(ack->in_order - (uint32_t)ledger->first);
    while (in_order <= ledger->next && ledger->first < in_order)
        p4t_ledger_move(ledger, ledger->first, P4T_ARRIVED);
    p4t_ledger_move(ledger, ack->segment, P4T_ARRIVED);
    for (uint32_t i = 0; i < P4T_RECENT_SEGMENTS && ledger->first + i < ack->segment; i++)
        if (ack->recent >> i & 1)
            p4t_ledger_move(ledger, ack->segment - 1 - i, P4T_ARRIVED);
    /* An earlier ACK has told of the rest of the run. */
    for (uint32_t back = P4T_RECENT_SEGMENTS + 1;
         back <= ack->segment_bytes && ledger->first + back <= ack->segment &&
         p4t_ledger_at(ledger, ack->segment - back)->fate != P4T_ARRIVED;
         back++)
        p4t_ledger_move(ledger, ack->segment - back, P4T_ARRIVED);
}

static enum p4p_ecn ecn_in(const struct p4t_header *ack) {
    return ack->flags & P4T_FLAG_MANGLED  ? P4P_ECN_MANGLED
           : ack->flags & P4T_FLAG_INTACT ? P4P_ECN_INTACT
                                          : P4P_ECN_UNKNOWN;
}

static void feed_law(struct p4t_sender *sender, uint64_t now_ns, const struct p4t_header *ack,
                     uint64_t rtt_ns) {
    uint32_t arrived = ack->arrived - (uint32_t)sender->arrived;
    uint32_t marked = ack->marked - (uint32_t)sender->marked;
    if (arrived > INT32_MAX || marked > arrived)
        return; /* overtaken by an ACK whose totals included these */
    sender->arrived += arrived;
    sender->marked += marked;
    p4p_on_ack(&sender->law,
               &(struct p4p_feedback){.now_ns = now_ns,
                                      .rtt_ns = rtt_ns,
                                      .acked = arrived,
                                      .marked = marked,
                                      .in_flight = in_flight(sender),
                                      .hold_growth = sender->recovering || !has_work(sender),
                                      .price = ack->price,
                                      .has_price = ack->flags & P4T_FLAG_PRICE,
                                      .has_bits = ack->flags & P4T_FLAG_BITS,
                                      .bits = ack->flags >> P4T_BITS_SHIFT,
                                      .ecn = ecn_in(ack)});
}

/* When a law that keeps a rate changes it, the wait in progress changes with it. */
static void rescale_wait(struct p4t_sender *sender, uint64_t now_ns, uint64_t old_bps) {
    uint64_t new_bps = p4p_rate_bps(&sender->law);
    if (new_bps != old_bps && sender->pace_ns > now_ns)
        sender->pace_ns = now_ns + (sender->pace_ns - now_ns) * old_bps / new_bps;
}

static int take_ack(struct p4t_sender *sender, uint64_t now_ns, const struct p4t_header *ack,
                    uint64_t rtt_ns) {
    if (ack->token != sender->token || ack->segment >= sender->ledger.next)
        return 0;
    sample_rtt(sender, rtt_ns);
    settle(&sender->ledger, ack);
    notice_lateness(sender, ack);
    learn_size(&sender->pieces, ack);
    if (ack->sent_ns > sender->newest_echo_ns) {
        sender->newest_echo_ns = ack->sent_ns;
        sender->newest_rtt_ns = rtt_ns;
    }
    if (ack->sent_ns > sender->recovery_start_ns)
        sender->recovering = 0;
    sender->unanswered = 0;
    sender->probe_due = 0;
    detect_losses(sender, now_ns);
    uint64_t old_bps = p4p_rate_bps(&sender->law);
    feed_law(sender, now_ns, ack, rtt_ns);
    rescale_wait(sender, now_ns, old_bps);
    return 1;
}

int p4t_sender_receive(struct p4t_sender *sender, uint64_t now_ns, const uint8_t *datagram,
                       size_t length) {
    struct p4t_header reply;
    if (!p4t_decode(datagram, length, &reply) || !sender->first_sent_ns ||
        reply.sent_ns < sender->first_sent_ns || reply.sent_ns > sender->last_sent_ns)
        return 0;
    uint64_t rtt_ns = now_ns > reply.sent_ns ? now_ns - reply.sent_ns : 1;
    if (reply.type == P4T_ACCEPT)
        return take_accept(sender, now_ns, &reply, rtt_ns);
    return reply.type == P4T_ACK && take_ack(sender, now_ns, &reply, rtt_ns);
}
