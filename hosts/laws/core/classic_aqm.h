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
#define P4P_LONGEST_AQM_TRIAL_NS (4 * P4P_SECOND_NS)
#define P4P_SHORTEST_TURN_NS (60 * P4P_MILLISECOND_NS)
#define P4P_LEAST_CLASSIC_QUEUE_US 3000 /* CoDel's target is 5 ms, and PIE's 15 */
#define P4P_FEWEST_PACKETS_A_MARK 15    /* or a port would mark ECT(0) nearly as often */

#define P4P_FEWEST_RECENT_PACKETS 32
#define P4P_SQUARED_COUPLING 6 /* a port's default K, squared */
#define P4P_LEAST_COUPLED_RATIO (P4P_ONE / 4)

/* Evidence is the natural logarithm of the odds of a classic AQM against a port. */
#define P4P_ENOUGH_EVIDENCE (9 * P4P_ONE)
#define P4P_EVIDENCE_FOR_A_PASS P4P_RATIO(2, 3) /* each trial that is passed raises that */
#define P4P_FADING_EVIDENCE (P4P_ONE / 16)      /* with each watch that leaves no doubt */
/* A heavy flow has many marks in a turn, and they may all be of one burst. */
#define P4P_MOST_EVIDENCE_OF_A_TURN (3 * P4P_ONE)

#define P4P_DSCP_LOCAL_POOL 0x03 /* xxxx11 (RFC 2474) */
#define P4P_DSCP_PRICED_DELAY 4

/* Whether a coupled port takes ECT(0) with this DSCP for priced. */
P4P_INLINE int p4p_is_priced_dscp(uint32_t dscp) {
    return (dscp & P4P_DSCP_LOCAL_POOL) == P4P_DSCP_LOCAL_POOL || dscp == P4P_DSCP_PRICED_DELAY;
}

/* Gives the DSCP that packets keep whatever their ECN field. With a priced one, no trial can tell.
 */
P4P_INLINE void p4p_keep_dscp(struct p4p_sender *sender, uint32_t dscp) {
    sender->path.keeps_priced_dscp = (uint8_t)p4p_is_priced_dscp(dscp);
}

P4P_INLINE void p4p_watch_afresh(struct p4p_path *path, uint64_t now_ns) {
    struct p4p_aqm_watch *watch = &path->watch;
    p4p_end_trial(path);
    watch->since_ns = now_ns;
    watch->gap = watch->last_gap = watch->unevenness = watch->doubted_queue_us = 0;
    watch->ect0_weight = watch->ect1_weight = 0;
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
    int can_tell = !sender->path.keeps_priced_dscp &&
                   tally->packets >= P4P_FEWEST_PACKETS_A_MARK * tally->marks;
    return is_uneven && is_greedy && can_tell &&
           tally->queue_us >= P4P_LEAST_CLASSIC_QUEUE_US * tally->packets;
}

/* Ends a watch and begins the next, which has a trial if this one left a doubt. */
P4P_INLINE void p4p_end_watch(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_path *path = &sender->path;
    struct p4p_aqm_watch *watch = &path->watch;
    uint64_t doubted_queue_us = 0;
    watch->evidence = p4p_excess(watch->evidence, watch->counterevidence);
    if (watch->doubted_queue_us && !watch->evidence) {
        path->next_trial_ns = now_ns + (P4P_SECOND_NS << (watch->passes & 7));
        watch->passes += watch->passes < 5;
    } else if (p4p_has_doubt(sender)) {
        doubted_queue_us = path->tally.queue_us / path->tally.packets;
    } else {
        watch->evidence = p4p_excess(watch->evidence, P4P_FADING_EVIDENCE);
    }
    watch->counterevidence = 0;
    p4p_watch_afresh(path, now_ns);
    watch->doubted_queue_us = doubted_queue_us;
}

/* After a turn of each codepoint, and no sooner: one alone is all on one side. */
P4P_INLINE int p4p_has_enough_evidence(struct p4p_aqm_watch *watch) {
    p4p_fixed more = p4p_excess(watch->ect0_weight, watch->ect1_weight);
    watch->evidence += p4p_min(more, P4P_MOST_EVIDENCE_OF_A_TURN);
    watch->counterevidence += p4p_excess(watch->ect1_weight, watch->ect0_weight);
    watch->ect0_weight = watch->ect1_weight = 0;
    return p4p_excess(watch->evidence, watch->counterevidence) >=
           P4P_ENOUGH_EVIDENCE + watch->passes * P4P_EVIDENCE_FOR_A_PASS;
}

P4P_INLINE uint64_t p4p_turn_ns(const struct p4p_sender *sender) {
    return p4p_max(sender->rtt_ns + sender->rtt_ns / 2, P4P_SHORTEST_TURN_NS);
}

/* Returns whether the turns so far have shown a classic AQM. */
P4P_INLINE int p4p_take_turns(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_path *path = &sender->path;
    uint64_t turn_ns = p4p_turn_ns(sender), watched_ns = p4p_excess(now_ns, path->watch.since_ns);
    if (path->trial || now_ns < path->trial_until_ns + turn_ns)
        return 0;
    if (p4p_has_enough_evidence(&path->watch))
        return 1;
    if ((path->tally.marks >= P4P_WATCHED_MARKS && watched_ns >= P4P_SHORTEST_WATCH_NS) ||
        (path->watch.doubted_queue_us && watched_ns >= P4P_LONGEST_AQM_TRIAL_NS))
        p4p_end_watch(sender, now_ns);
    if (path->watch.doubted_queue_us)
        p4p_begin_trial(path, now_ns, turn_ns);
    return 0;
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
    /* ln ((1 + r) / 2r) and ln (2 / (1 + r)), to within 7% */
    if (is_ect0)
        watch->ect0_weight += p4p_divide(2 * (P4P_ONE - ratio), P4P_ONE + 3 * ratio);
    else
        watch->ect1_weight += p4p_divide(2 * (P4P_ONE - ratio), 3 * P4P_ONE + ratio);
}

/* Over half a turn at least. Were it quicker, a port's few marks on ECT(0) would all seem sparse.
 */
P4P_INLINE void p4p_follow_chance(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_aqm_watch *watch = &sender->path.watch;
    uint64_t in_a_turn = (sender->window >> 32) * p4p_turn_ns(sender) / sender->rtt_ns;
    uint64_t packets = p4p_clamp(in_a_turn / 2, P4P_FEWEST_RECENT_PACKETS, P4P_MAX_ACKED);
    packets = p4p_max(packets, ack->acked);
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
    p4p_follow_chance(sender, ack);
    if (!is_ect0)
        p4p_watch_marks(sender, ack);
    return p4p_take_turns(sender, ack->now_ns);
}
