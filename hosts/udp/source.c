/* The sending end of one transfer. */
#include <errno.h>
#include <stdlib.h>

#include "loop.h"
#include "spool.h"

#define TIMER_SLACK_NS 250000
#define KEEP_ALIVE_NS 250000000
#define READ_AHEAD_SEGMENTS 128
#define MAX_BURST P4U_BATCH /* then the ACKs get their turn */

struct source {
    struct p4u_end end;
    struct p4u_source_config config;
    struct p4t_sender core;
    struct p4u_spool input;
    int is_reading;
    uint8_t tos_bits, ecn, has_option;
    uint64_t stop_ns, heard_ns, spoke_ns;
};

static int is_under_way(const struct source *source) {
    return source->end.report.state != P4U_WAITING && !p4u_is_over(&source->end);
}

/* Only DATA has it, so that a path which drops it still passes all else. */
static void set_option(struct source *source, int is_on) {
    if (is_on != source->has_option && !p4u_send_with_option(source->end.socket, is_on))
        source->has_option = (uint8_t)is_on;
}

static void conclude(struct source *source, enum p4u_state state) {
    set_option(source, 0);
    if (is_under_way(source) && state != P4U_PEER_CLOSED)
        p4u_send_close(source->end.socket, NULL, source->core.token);
    source->end.report.state = state;
}

/* Once under way, an error other than a closed port is only a lost datagram, as it is for TCP. */
static void socket_error(struct p4u_end *end, int error) {
    if (!error || error == EAGAIN || error == ENOBUFS)
        return;
    end->report.error = error;
    if (error == ECONNREFUSED || end->report.state == P4U_WAITING)
        conclude((struct source *)end, P4U_SOCKET_FAILED);
}

static void update_report(struct source *source) {
    const struct p4t_sender *core = &source->core;
    struct p4u_report *report = &source->end.report;
    report->bytes =
        p4p_min(core->ledger.first * core->config.segment_bytes, core->config.total_bytes);
    report->datagrams = core->datagrams_sent;
    report->marked = core->marked;
    report->repeats = core->retransmissions;
    report->rtt_ns = core->smoothed_rtt_ns;
    report->window = core->law.window;
    report->has_lost_option |= core->law.option.is_lost;
    p4t_sender_describe(core, &report->view);
    if (report->view.fallback)
        report->last_fallback = report->view.fallback;
    report->pieces = core->pieces.count;
}

static int take_verdict(struct source *source, const struct p4u_datagram *datagram, uint8_t flags) {
    struct p4u_report *report = &source->end.report;
    if (report->state != P4U_LINGERING || !p4u_read_digest(datagram, report->peer_digest))
        return 0;
    report->is_published = flags & P4T_FLAG_PUBLISHED;
    conclude(source, P4U_DONE);
    return 1;
}

/* The datagrams that the core has no use for. */
static int take_notice(struct source *source, const struct p4u_datagram *datagram,
                       uint64_t now_ns) {
    struct p4t_header header;
    if (!is_under_way(source) || !p4t_decode(datagram->bytes, datagram->length, &header) ||
        header.token != source->core.token)
        return 0;
    switch (header.type) {
    case P4T_CLOSE:
        conclude(source, P4U_PEER_CLOSED);
        return 1;
    case P4T_VERDICT:
        return take_verdict(source, datagram, header.flags);
    case P4T_ROOM:
        p4t_sender_limit(&source->core, p4p_max(source->core.room, header.segment));
        /* fall through */
    case P4T_ACCEPT:
        /* A path may pass a keep-alive and yet lose everything full-size. */
        if (!source->core.unanswered)
            source->heard_ns = now_ns;
        return 1;
    default:
        return 0;
    }
}

static void begin(struct source *source, uint8_t accept_flags, uint64_t now_ns) {
    struct p4u_report *report = &source->end.report;
    report->is_checked = !!(accept_flags & P4T_FLAG_CHECKED);
    if (report->is_checked) {
        p4t_sender_limit(&source->core, source->core.peer_window);
    } else if (source->is_reading && !(accept_flags & P4T_FLAG_DISCARDS)) {
        conclude(source, P4U_PEER_UNCHECKED);
        return;
    }
    report->state = P4U_RUNNING;
    report->started_ns = now_ns;
    if (source->config.duration_ns)
        source->stop_ns = now_ns + source->config.duration_ns;
}

static int take(struct p4u_end *end, const struct p4u_datagram *datagram, uint64_t now_ns) {
    struct source *source = (struct source *)end;
    if (!p4t_sender_receive(&source->core, now_ns, datagram->bytes, datagram->length))
        return take_notice(source, datagram, now_ns);
    source->heard_ns = now_ns;
    if (end->report.state == P4U_WAITING)
        begin(source, datagram->bytes[P4T_FLAGS_AT], now_ns);
    uint8_t tos_bits = p4t_sender_tos_bits(&source->core);
    if (tos_bits != source->tos_bits && !p4u_send_with_bits(end->socket, tos_bits))
        source->tos_bits = tos_bits;
    update_report(source);
    if (end->report.state == P4U_RUNNING && p4t_sender_done(&source->core)) {
        end->report.ended_ns = now_ns;
        if (end->report.is_checked)
            end->report.state = P4U_CHECKING;
        else
            conclude(source, P4U_DONE);
    }
    return 1;
}

static void read_input(struct source *source) {
    const struct p4t_ledger *ledger = &source->core.ledger;
    uint64_t size = source->core.config.segment_bytes;
    if (source->input.moved >= (ledger->next + MAX_BURST + 1) * size)
        return;
    uint64_t until = p4p_min(ledger->next + READ_AHEAD_SEGMENTS, ledger->first + P4U_FILE_WINDOW);
    int error = p4u_spool_read(&source->input, until * size);
    p4t_sender_supply(&source->core, source->input.moved, source->input.at_end);
    source->is_reading = !source->input.at_end;
    if (error == EAGAIN)
        error = p4u_await_file(&source->end, source->input.file, EPOLLIN);
    if (error) {
        source->end.report.error = error;
        conclude(source, P4U_FILE_FAILED);
    }
}

static void send_segment(struct source *source, const uint8_t *header, struct p4t_chunk chunk) {
    static const uint8_t zeros[P4U_MAX_DATAGRAM_BYTES];
    uint8_t labelled[P4U_MAX_DATAGRAM_BYTES];
    const uint8_t *payload = zeros;
    if (source->input.ring) {
        payload = p4u_spool_at(&source->input, chunk.offset);
    } else if (!chunk.offset) {
        payload = memset(labelled, 0, chunk.length);
        p4t_put32(labelled, source->config.label);
    }
    socket_error(&source->end, p4u_send(source->end.socket, NULL, header, P4T_HEADER_BYTES, payload,
                                        chunk.length));
}

static void send_what_is_due(struct source *source) {
    for (int sent = 0; sent < MAX_BURST && !p4u_is_over(&source->end); sent++) {
        uint8_t header[P4T_HEADER_BYTES];
        struct p4t_chunk chunk;
        uint64_t now_ns = p4u_now_ns();
        if (!p4t_sender_poll(&source->core, now_ns, header, &chunk))
            return;
        if (source->end.report.is_checked)
            header[P4T_FLAGS_AT] |= P4T_FLAG_CHECKED;
        source->spoke_ns = now_ns;
        uint8_t ecn = p4t_sender_ecn(&source->core);
        if (ecn != source->ecn && !p4u_send_with_ecn(source->end.socket, ecn))
            source->ecn = ecn;
        set_option(source, p4t_sender_carries_option(&source->core));
        send_segment(source, header, chunk);
    }
}

/* Keeps a pause from looking like our death, and draws an answer that shows the peer's life. */
static void keep_alive(struct source *source, uint64_t now_ns) {
    struct p4u_end *end = &source->end;
    struct p4t_header header = {.type = P4T_OPEN, .token = source->core.token};
    source->spoke_ns = now_ns;
    set_option(source, 0);
    if (end->report.state == P4U_LINGERING) {
        header.type = P4T_DIGEST;
        end->is_digest_due = 0;
        socket_error(end, p4u_send_digest(end->socket, NULL, &header, end->digest));
        return;
    }
    header.segment = source->core.ledger.first;
    /* With no input yet, this begins the transfer in the place of DATA. */
    if (end->report.is_checked && !source->core.datagrams_sent)
        header.flags = P4T_FLAG_CHECKED;
    socket_error(end, p4u_send_header(end->socket, NULL, &header));
}

static uint64_t mind_silence(struct source *source, uint64_t now_ns) {
    uint64_t timeout_ns = source->config.timeout_ns;
    uint64_t give_up_ns = timeout_ns ? source->heard_ns + timeout_ns : P4T_NEVER;
    if (now_ns >= give_up_ns)
        conclude(source, P4U_SILENCE);
    if (!is_under_way(source))
        return give_up_ns;
    if (source->end.is_digest_due || now_ns >= source->spoke_ns + KEEP_ALIVE_NS)
        keep_alive(source, now_ns);
    return p4p_min(give_up_ns, source->spoke_ns + KEEP_ALIVE_NS);
}

static uint64_t act(struct p4u_end *end) {
    struct source *source = (struct source *)end;
    uint64_t now_ns = p4u_now_ns();
    if (now_ns >= source->stop_ns) {
        p4t_sender_finish(&source->core);
        source->stop_ns = P4T_NEVER;
    }
    /* Not before the peer has answered, so that the caller can try another with the same input. */
    if (source->is_reading && end->report.state == P4U_RUNNING)
        read_input(source);
    send_what_is_due(source);
    update_report(source);
    uint64_t deadline = p4p_min(p4t_sender_deadline(&source->core), source->stop_ns);
    if ((source->config.timeout_ns || end->report.is_checked) && !p4u_is_over(end))
        deadline = p4p_min(deadline, mind_silence(source, now_ns));
    return deadline;
}

static void discard(struct p4u_end *end) {
    struct source *source = (struct source *)end;
    if (is_under_way(source))
        p4u_send_close(source->end.socket, NULL, source->core.token);
    if (source->input.ring)
        p4u_cancel_file(end, source->input.file);
    p4t_sender_free(&source->core);
    free(source->input.ring);
    free(source);
}

struct p4u_end *p4u_add_source(struct p4u_loop *loop, const struct p4u_source_config *config,
                               const struct p4p_params *law) {
    static const struct p4u_end_kind kind = {take, socket_error, act, discard};
    uint32_t overhead;
    if ((errno = p4u_prepare_to_send(config->socket, law, &overhead)))
        return NULL;
    uint32_t size = config->mtu - overhead - P4T_HEADER_BYTES;
    if (!size || size > P4U_MAX_DATAGRAM_BYTES - P4T_HEADER_BYTES) {
        errno = EINVAL;
        return NULL;
    }
    struct source *source = malloc(sizeof *source);
    if (!source)
        return NULL;
    *source = (struct source){.end = {.kind = &kind, .socket = config->socket},
                              .config = *config,
                              .is_reading = config->input != P4U_NO_FILE,
                              .ecn = p4t_data_tos(law) & P4T_CE,
                              .stop_ns = P4T_NEVER,
                              .heard_ns = p4u_now_ns()};
    if (source->is_reading &&
        !p4u_spool_init(&source->input, config->input, (uint64_t)P4U_FILE_WINDOW * size)) {
        free(source);
        return NULL;
    }
    struct p4t_config core = {.law = *law,
                              .total_bytes = source->is_reading ? P4T_ENDLESS : config->total_bytes,
                              .segment_bytes = (uint16_t)size,
                              .slack_ns = TIMER_SLACK_NS,
                              .frame_bytes = config->mtu + P4P_ETHERNET_BYTES,
                              .seed = (uint32_t)source->heard_ns,
                              .dscp = p4u_dscp_of(config->socket)};
    p4t_sender_init(&source->core, &core);
    source->end.sender = &source->core;
    return p4u_loop_add(loop, &source->end);
}
