/*
 * Tells a classic AQM from a priced port (RFC 9331, 4.3). The round trip cannot: a priced flow
 * holds CoDel's queue as steady as our own. But a port marks ECT(0) far less often than ECT(1), and
 * a classic AQM marks both alike. So a flow that has reason to doubt sends each in turn, and sees
 * which gets the marks. The turns are short, so that both meet the same price, and the law goes on
 * answering it.
 */
#pragma once

#include "trial.h"
#include "window.h"

#define P4P_WATCHED_MARKS 16
#define P4P_SHORTEST_WATCH_NS (300 * P4P_MILLISECOND_NS)
#define P4P_SHORTEST_TURN_NS (60 * P4P_MILLISECOND_NS)
#define P4P_LEAST_CLASSIC_QUEUE_US 3000 /* CoDel's target is 5 ms, and PIE's 15 */
#define P4P_FEWEST_PACKETS_A_MARK 15    /* or a port would mark ECT(0) nearly as often */

#define P4P_RECENT_PACKETS 32
#define P4P_SQUARED_COUPLING 6 /* a port's default K, squared */
#define P4P_LEAST_COUPLED_RATIO (P4P_ONE / 4)
#define P4P_ENOUGH_ODDS (P4P_ONE << 13) /* each trial that is passed doubles it */

P4P_INLINE void p4p_watch_afresh(struct p4p_path *path, uint64_t now_ns) {
    struct p4p_aqm_watch *watch = &path->watch;
    p4p_end_trial(path);
    watch->since_ns = now_ns;
    watch->gap = watch->last_gap = watch->unevenness = watch->doubted_queue_us = 0;
}

/* For an ACK of ECT(1). */
P4P_INLINE void p4p_watch_marks(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_aqm_watch *watch = &sender->path.watch;
    p4p_count(sender, ack);
    watch->gap = p4p_min(watch->gap + ack->acked, 1 << 22);
    if (!ack->marked)
        return;
    uint64_t gap = watch->gap / ack->marked, last = watch->last_gap ? watch->last_gap : gap;
    watch->unevenness += p4p_max(gap, last) - p4p_min(gap, last);
    watch->last_gap = gap;
    watch->gap = 0;
}

/* Whether these marks may be a classic AQM's, that would matter, and a trial can tell. */
P4P_INLINE int p4p_has_doubt(const struct p4p_sender *sender) {
    const struct p4p_tally *tally = &sender->path.tally;
    /* A tuned port spreads a flow's marks evenly. Random gaps differ by their mean. */
    int is_uneven = 2 * sender->path.watch.unevenness > tally->packets;
    /* Reno's window is 1.22 / sqrt p, and this one is 1.8 times that or more. */
    p4p_fixed window = p4p_min(sender->window, P4P_ONE << 15);
    p4p_fixed chance = p4p_divide(tally->marks, tally->packets);
    int is_greedy = p4p_mul(p4p_mul(window, chance), window) > 5 * P4P_ONE;
    return is_uneven && is_greedy && tally->packets >= P4P_FEWEST_PACKETS_A_MARK * tally->marks &&
           tally->queue_us >= P4P_LEAST_CLASSIC_QUEUE_US * tally->packets;
}

/* Ends a watch and begins the next, which has a trial if this one left a doubt. */
P4P_INLINE void p4p_end_watch(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_path *path = &sender->path;
    struct p4p_aqm_watch *watch = &path->watch;
    uint64_t doubted_queue_us = 0;
    if (watch->doubted_queue_us && watch->odds <= P4P_ONE) {
        path->next_trial_ns = now_ns + (P4P_SECOND_NS << (watch->passes & 7));
        watch->passes += watch->passes < 5;
    } else if (p4p_has_doubt(sender)) {
        doubted_queue_us = path->tally.queue_us / path->tally.packets;
    }
    p4p_watch_afresh(path, now_ns);
    watch->doubted_queue_us = doubted_queue_us;
    watch->odds = p4p_max(watch->odds, P4P_ONE);
}

P4P_INLINE void p4p_take_turns(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_path *path = &sender->path;
    uint64_t turn_ns = p4p_max(sender->rtt_ns + sender->rtt_ns / 2, P4P_SHORTEST_TURN_NS);
    if (path->trial || now_ns < path->trial_until_ns + turn_ns)
        return;
    if (path->tally.marks >= P4P_WATCHED_MARKS &&
        now_ns >= path->watch.since_ns + P4P_SHORTEST_WATCH_NS)
        p4p_end_watch(sender, now_ns);
    if (path->watch.doubted_queue_us)
        p4p_begin_trial(path, now_ns, turn_ns);
}

/*
 * Wald's sequential test. A classic AQM gives half of its marks to ECT(0), and a port r / (1 + r),
 * where r is K^2 p. A price can come in bursts that the round trip does not show, so p is taken
 * from the last few marks, doubled because a port marks little of one half. Where marks are dense,
 * r is 1 and they show nothing.
 */
P4P_INLINE void p4p_weigh_mark(struct p4p_aqm_watch *watch, int is_ect0) {
    p4p_fixed ratio = p4p_clamp(P4P_SQUARED_COUPLING * 2 * watch->recent_chance,
                                P4P_LEAST_COUPLED_RATIO, P4P_ONE);
    watch->odds = p4p_mul(watch->odds, (P4P_ONE + (is_ect0 ? p4p_reciprocal(ratio) : ratio)) / 2);
}

P4P_INLINE void p4p_follow_chance(struct p4p_aqm_watch *watch, const struct p4p_feedback *ack) {
    uint64_t packets = p4p_max(ack->acked, P4P_RECENT_PACKETS);
    watch->recent_chance =
        (watch->recent_chance * (packets - ack->acked) + ack->marked * P4P_ONE) / packets;
}

/* For each ACK of a priced flow. Returns whether its bottleneck is a classic AQM. */
P4P_INLINE int p4p_meets_classic_aqm(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    struct p4p_aqm_watch *watch = &path->watch;
    int is_steady = !ack->hold_growth && !p4p_in_slow_start(sender) && !path->has_explicit_price;
    /* The law must answer a burst at once. */
    int is_burst = path->trial && p4p_queue_us(sender, ack) >= 3 * watch->doubted_queue_us;
    if (!is_steady || is_burst || ack->now_ns < path->next_trial_ns || path->tally.packets >> 22) {
        p4p_watch_afresh(path, ack->now_ns);
        return 0;
    }
    if (path->trial && p4p_follow_trial(sender, ack))
        path->trial = P4P_NO_TRIAL;
    int is_ect0 = p4p_is_of_trial(sender, ack);
    if (watch->doubted_queue_us && ack->marked)
        p4p_weigh_mark(watch, is_ect0);
    p4p_follow_chance(watch, ack);
    if (!is_ect0)
        p4p_watch_marks(sender, ack);
    p4p_take_turns(sender, ack->now_ns);
    return watch->odds >> (watch->passes & 7) >= P4P_ENOUGH_ODDS;
}
