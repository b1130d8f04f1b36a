/* A TCP congestion control that runs the laws in ../laws. */
#define P4P_APART __attribute__((noinline)) /* see P4P_STAGE */

#include "echo.h"
#include "handshake.h"
#include "loss.h"
#include "part.h"

#define DEFAULT_MARKS_PER_SECOND (20 * P4P_ONE) /* for a socket that only named the algorithm */
#define MAX_EARLY_MARKS 8
#define CUBIC_BURST 3      /* packets */
#define CUBIC_PACE 13      /* times the law's */
#define DSCP_CHECK_SHIFT 8 /* once in 2^8 packets */

/* A callback gets its arguments as an array. This one reads the socket, which is always first. */
#define SOCKET(arguments) ((struct sock *)(arguments)[0])

char licence[] SEC("license") = "Dual MIT/GPL";

/* No program uses this map, so it lives as long as our loader, or as what that binds it to. */
struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, __u32);
} p4owner_XXXXXXX SEC(".maps");

/* A running socket's new weights. A write to its own storage would replace its whole state. */
struct {
    __uint(type, BPF_MAP_TYPE_SK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, struct p4p_params);
} p4price_weights SEC(".maps");

/* The kernel also calls us during the handshake, before `init`. */
P4P_INLINE struct connection *started_connection(struct sock *sk) {
    struct connection *connection = connection_of(sk);
    return connection && connection->status.window ? connection : 0;
}

/* The parameters asked for, with a law that this feedback can drive. */
P4P_INLINE struct p4p_params choose_law(struct tcp_sock *tp, struct connection *connection) {
    enum feedback feedback = feedback_of(tp, connection);
    struct p4p_params params = connection->status.params;
    params.law = law_for(connection, feedback);
    if (params.law != connection->status.params.law &&
        !p4p_declared(connection->status.params.law).gain_carries_over)
        params.gain = params.rtt_span = 0;
    connection->status.feedback = feedback;
    connection->status.law = params.law;
    connection->status.fallback = fallback_of(tp, connection);
    return params;
}

P4P_INLINE __u32 frame_bytes(struct sock *sk) {
    const struct inet_connection_sock *icsk = (void *)sk;
    const struct tcp_sock *tp = (void *)sk;
    return tp->mss_cache + tp->tcp_header_len + icsk->icsk_ext_hdr_len +
           icsk->icsk_af_ops->net_header_len + P4P_ETHERNET_BYTES;
}

/* Whether the application, and not the law, is what limits the flow. */
P4P_INLINE int is_underused(const struct tcp_sock *tp, const struct p4p_sender *sender,
                            const struct p4p_feedback *ack) {
    int is_half_empty = (__u64)ack->in_flight + ack->acked < sender->window >> 33;
    if (p4p_declared(sender->params.law).outruns_pace)
        return is_half_empty && tp->write_seq == tp->snd_nxt;
    return is_half_empty;
}

P4P_APART int change_law(struct connection *connection, struct p4p_params *params, __u64 now_ns) {
    if (connection && params)
        p4p_change_law(&connection->sender, params, now_ns);
    return 0;
}

P4P_APART int take_weights(struct connection *connection, struct p4p_params *given) {
    if (connection && given)
        reweigh(connection, given->marks_per_second, given->weight);
    return 0;
}

P4P_APART int ask_law(struct connection *connection, __u32 mss) {
    if (!connection)
        return 0;
    struct p4p_sender *sender = &connection->sender;
    connection->flight_limit = p4p_flight_limit(sender);
    connection->pacing_rate = p4p_pacing_rate(sender, mss);
    connection->status.window = sender->window;
    p4p_describe(sender, &connection->status.view);
    return 0;
}

/*
 * A full buffer drops from bursts and spares an even flow, which then takes up to five times the
 * rate of Linux's Cubic. So the fallback is as uneven: hardly paced, and a few packets at a time.
 */
P4P_INLINE void send_as_cubic_does(struct connection *connection) {
    const struct p4p_sender *sender = &connection->sender;
    if (!sender->path.fallback || p4p_in_slow_start(sender) ||
        connection->flight_limit <= CUBIC_BURST + 1)
        return;
    connection->flight_limit -= bpf_get_prandom_u32() % CUBIC_BURST;
    connection->pacing_rate *= CUBIC_PACE;
}

P4P_INLINE void apply_window(struct sock *sk, struct connection *connection, __u32 acked) {
    struct tcp_sock *tp = (void *)sk;
    struct p4p_sender *sender = &connection->sender;
    ask_law(connection, tp->mss_cache);
    send_as_cubic_does(connection);
    if (acked && connection->loss.surplus_halves)
        reduce_surplus(tp, connection, acked);
    /* A foreign receiver would leave a lone packet waiting on its delayed-ACK timer. */
    __u32 packets = p4p_max(connection->flight_limit, connection->status.peer_is_ours ? 1 : 2);
    tp->snd_cwnd = p4p_min(packets + (connection->loss.surplus_halves + 1) / 2, tp->snd_cwnd_clamp);
    tp->snd_cwnd_cnt = 1; /* see loss.h */
    /* No law reads this. It tells others, such as slow_start.bpf.c, whether we are in slow start.
     */
    tp->snd_ssthresh = p4p_in_slow_start(sender) ? TCP_INFINITE_SSTHRESH : tp->snd_cwnd;
    sk->sk_pacing_rate = p4p_min(connection->pacing_rate, sk->sk_max_pacing_rate);
}

SEC("struct_ops/init")
void p4price_init(__u64 *arguments) {
    struct sock *sk = SOCKET(arguments);
    struct tcp_sock *tp = (void *)sk;
    struct connection *connection =
        bpf_sk_storage_get(&p4price_sockets, sk, 0, BPF_SK_STORAGE_GET_F_CREATE);
    if (!connection) {
        switch_to(sk, plain());
        return;
    }
    connection->has_own_algorithm = 0;
    if (connection->has_resumed_ecn)
        set_ecn_mode(tp, TCP_ECN_MODE_CLASSIC);
    else if (meets_black_hole(connection))
        set_ecn_mode(tp, 0);
    /* Under this algorithm the kernel would send ECT though nobody reports the marks. */
    if (!ecn_mode(tp)) {
        choose_law(tp, connection);
        set_dscp(sk, connection, 0);
        switch_to(sk, plain());
        return;
    }
    if (!connection->status.params.marks_per_second) {
        connection->status.params.marks_per_second = DEFAULT_MARKS_PER_SECOND;
        connection->status.params.slow_start = 1;
    }
    struct p4p_params params = choose_law(tp, connection);
    p4p_init(&connection->sender, &params, tp->tcp_mstamp * 1000, tp->srtt_us * 125ULL);
    start_at_usual_rate(connection);
    p4p_seed(&connection->sender, bpf_get_prandom_u32());
    p4p_set_frame(&connection->sender, frame_bytes(sk));
    connection->seen_delivered = tp->delivered;
    connection->seen_marked = tp->delivered_ce;
    connection->last_delivery_us = tp->tcp_mstamp;
    connection->loss = (struct loss){0};
    connection->acks = (struct acks){.last_segs_out = tp->segs_out - 1};
    if (sk->sk_pacing_status == SK_PACING_NONE)
        sk->sk_pacing_status = SK_PACING_NEEDED;
    name_packets(sk, connection, 0);
    apply_window(sk, connection, 0);
}

/* This callback may not change the DSCP. Our ACK has handshake.h do so, and tells the peer. */
SEC("struct_ops/release")
void p4price_release(__u64 *arguments) {
    struct sock *sk = SOCKET(arguments);
    struct tcp_sock *tp = (void *)sk;
    struct connection *connection = started_connection(sk);
    __u8 state = sk->__sk_common.skc_state;
    if (!connection || state == BPF_TCP_CLOSE)
        return;
    give_way(connection);
    if (state != BPF_TCP_SYN_SENT && state != BPF_TCP_SYN_RECV)
        bpf_tcp_send_ack(tp, tp->rcv_nxt);
}

SEC("struct_ops/pkts_acked")
void p4price_rtt(__u64 *arguments) {
    struct connection *connection = started_connection(SOCKET(arguments));
    __s32 rtt_us = ((const struct ack_sample *)arguments[1])->rtt_us;
    if (connection && rtt_us >= 0)
        connection->rtt_sample_ns = p4p_max(rtt_us, 1) * 1000;
}

/* Linux 6.10 moved this callback's other arguments, so everything is read from the socket. */
SEC("struct_ops/cong_control")
void p4price_ack(__u64 *arguments) {
    struct sock *sk = SOCKET(arguments);
    struct tcp_sock *tp = (void *)sk;
    struct connection *connection = started_connection(sk);
    if (!connection)
        return;
    enum feedback feedback = feedback_of(tp, connection);
    if (feedback != connection->status.feedback ||
        law_for(connection, feedback) != connection->status.law) {
        struct p4p_params params = choose_law(tp, connection);
        if (params.law != connection->sender.params.law)
            change_law(connection, &params, tp->tcp_mstamp * 1000);
    }
    struct p4p_feedback ack = {
        .now_ns = tp->tcp_mstamp * 1000,
        .rtt_ns = connection->rtt_sample_ns,
        .acked = tp->delivered - connection->seen_delivered,
        .in_flight = in_flight(tp),
    };
    /* AccECN can report a mark before its packet counts as delivered: it waits for the next ACK. */
    __u32 unseen_marks = tp->delivered_ce - connection->seen_marked;
    ack.marked = p4p_min(unseen_marks, ack.acked);
    connection->seen_marked =
        tp->delivered_ce - p4p_min(unseen_marks - ack.marked, MAX_EARLY_MARKS);
    connection->seen_delivered = tp->delivered;
    report_signal(connection, &ack);
    __u64 earlier = connection->status.delivered;
    connection->status.delivered += ack.acked;
    if (!earlier || (earlier ^ connection->status.delivered) >> DSCP_CHECK_SHIFT)
        check_dscp(sk, connection);
    if (ack.acked)
        connection->last_delivery_us = tp->tcp_mstamp;
    connection->status.marked += ack.marked;
    connection->rtt_sample_ns = 0;

    int underused = is_underused(tp, &connection->sender, &ack);
    ack.hold_growth = underused | (connection->loss.ca_state == TCP_CA_RECOVERY);
    p4p_set_frame(&connection->sender, frame_bytes(sk));
    undo_if_all_were_duplicates(tp, connection);
    p4p_on_ack(&connection->sender, &ack);
    play_part(connection, &ack);
    connection->loss.has_entered_cwr = 0;
    apply_window(sk, connection, ack.acked);
    connection->status.fallback = fallback_of(tp, connection);
    name_packets(sk, connection, tp->packets_out || tp->write_seq != tp->snd_nxt);
    struct p4p_params *given = bpf_sk_storage_get(&p4price_weights, sk, 0, 0);
    if (given)
        take_weights(connection, given);
}

SEC("struct_ops/set_state")
void p4price_state(__u64 *arguments) {
    struct sock *sk = SOCKET(arguments);
    struct connection *connection = started_connection(sk);
    __u8 state = arguments[1];
    if (!connection)
        return;
    follow_state((struct tcp_sock *)sk, connection, state);
    /* A timer can begin recovery, with no ACK to follow. After a timeout, Linux has set cwnd. */
    if (state == TCP_CA_RECOVERY)
        apply_window(sk, connection, 0);
}

/* The loss was only reordering or delay. */
SEC("struct_ops/undo_cwnd")
__u32 p4price_undo(__u64 *arguments) {
    struct sock *sk = SOCKET(arguments);
    struct connection *connection = started_connection(sk);
    if (!connection)
        return ((struct tcp_sock *)sk)->snd_cwnd;
    p4p_undo(&connection->sender);
    return p4p_flight_limit(&connection->sender);
}

/* Required, though with cong_control the kernel makes no cut of its own. */
SEC("struct_ops/ssthresh")
__u32 p4price_thresh(__u64 *arguments) {
    return p4p_max(((struct tcp_sock *)SOCKET(arguments))->snd_cwnd, 2);
}

SEC("struct_ops/cwnd_event")
void p4price_event(__u64 *arguments) {
    struct sock *sk = SOCKET(arguments);
    __u32 event = arguments[1];
    __u32 marked = bpf_core_enum_value(enum tcp_ca_event, CA_EVENT_ECN_IS_CE);
    if (event != marked && event != bpf_core_enum_value(enum tcp_ca_event, CA_EVENT_ECN_NO_CE))
        return;
    struct connection *connection = started_connection(sk);
    if (connection)
        echo_segment(sk, connection, event == marked);
}

/* Linux restarts no idle connection whose algorithm has `cong_control`. */
P4P_INLINE void restart_if_idle(struct sock *sk) {
    struct tcp_sock *tp = (void *)sk;
    struct connection *connection = tp->packets_out ? 0 : started_connection(sk);
    if (!connection)
        return;
    __u64 idle_us = p4p_excess(tp->tcp_mstamp, connection->last_delivery_us);
    __u64 timeout_us = p4p_max(tp->srtt_us / 8 + tp->rttvar_us, 1);
    if (idle_us <= timeout_us)
        return;
    connection->last_delivery_us = tp->tcp_mstamp;
    p4p_on_idle(&connection->sender, idle_us * 1000, timeout_us * 1000);
    apply_window(sk, connection, 0);
}

/* Every kernel calls this before it sends, while the event for that has moved. */
SEC("struct_ops/min_tso_segs")
__u32 p4price_burst(__u64 *arguments) {
    restart_if_idle(SOCKET(arguments));
    return 1; /* the default of two would send pairs at even the lowest rate */
}

SEC(".struct_ops")
struct tcp_congestion_ops ALGORITHM = {
    .init = (void *)p4price_init,
    .release = (void *)p4price_release,
    .pkts_acked = (void *)p4price_rtt,
    .cong_control = (void *)p4price_ack,
    .set_state = (void *)p4price_state,
    .undo_cwnd = (void *)p4price_undo,
    .ssthresh = (void *)p4price_thresh,
    .cwnd_event = (void *)p4price_event,
    .min_tso_segs = (void *)p4price_burst,
    .flags = TCP_CONG_NEEDS_ECN,
    .name = ALGORITHM_NAME,
};
