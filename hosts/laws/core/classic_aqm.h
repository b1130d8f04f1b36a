/*
 * Tells a classic AQM from a priced port (RFC 9331, 4.3). The round trip cannot: a priced flow
 * holds CoDel's queue as steady as our own. But a port marks ECT(0) far less often than ECT(1), and
 * a classic AQM marks both alike. So a flow that has reason to doubt sends ECT(0) for a moment,
 * with its window held, and counts the marks.
 */
#pragma once

#include "trial.h"
#include "window.h"

#define P4P_WATCHED_MARKS 16
#define P4P_LEAST_CLASSIC_QUEUE_US 3000 /* CoDel's target is 5 ms, and PIE's 15 */
#define P4P_SQUARED_COUPLING 6          /* a port's default K, squared */
#define P4P_SHORTEST_AQM_TRIAL_NS (300 * P4P_MILLISECOND_NS)
#define P4P_LONGEST_AQM_TRIAL_NS (2 * P4P_SECOND_NS)

/*
 * A trial's marks, as a share of those expected, add to the evidence by what is over a bar, and
 * take from it twice what is under. At none left the path has passed, and each further pass
 * raises what is enough.
 */
#define P4P_FIRST_EVIDENCE P4P_RATIO(2, 5)
#define P4P_ENOUGH_EVIDENCE P4P_RATIO(8, 5)
#define P4P_MOST_SHARE P4P_RATIO(5, 4)
#define P4P_FEWEST_PACKETS_A_MARK 9 /* in a trial that counts */

P4P_INLINE void p4p_watch_afresh(struct p4p_path *path, uint64_t now_ns) {
    p4p_end_trial(path);
    path->watch.since_ns = now_ns;
    path->watch.gap = path->watch.last_gap = path->watch.unevenness = 0;
}

/*
 * The chance that a coupled port would mark ECT(0), over that for ECT(1): K^2 p, and more if p
 * swings, as it does with the queue. `mean_us` is above 0.
 */
P4P_INLINE p4p_fixed p4p_coupled_ratio(const struct p4p_tally *tally, uint64_t mean_us,
                                       p4p_fixed chance) {
    p4p_fixed swing = p4p_divide(tally->queue_squares / tally->packets, mean_us * mean_us);
    return p4p_mul(P4P_SQUARED_COUPLING * chance, swing);
}

/* Begins a trial if these marks may be a classic AQM's, that would matter, and a trial can tell. */
P4P_INLINE void p4p_weigh_doubt(struct p4p_sender *sender, uint64_t now_ns) {
    struct p4p_path *path = &sender->path;
    struct p4p_aqm_watch *watch = &path->watch;
    const struct p4p_tally *tally = &path->tally;
    uint64_t mean_us = tally->queue_us / tally->packets;
    p4p_fixed chance = p4p_divide(tally->marks, tally->packets);
    /* A tuned port spreads a flow's marks evenly. Random gaps differ by their mean. */
    int is_uneven = 2 * watch->unevenness > tally->packets;
    /* Reno's window is 1.22 / sqrt p, and this one is 1.8 times that or more. */
    p4p_fixed window = p4p_min(sender->window, P4P_ONE << 15);
    int is_greedy = p4p_mul(p4p_mul(window, chance), window) > 5 * P4P_ONE;
    if (!is_uneven || !is_greedy || mean_us < P4P_LEAST_CLASSIC_QUEUE_US)
        return;
    p4p_fixed ratio = p4p_coupled_ratio(tally, mean_us, chance);
    /* The nearer that is to 1, the more marks it takes to tell. */
    uint64_t marks = 6 + (p4p_min(ratio, P4P_ONE) * 32 >> 32);
    uint64_t length_ns = p4p_excess(now_ns, watch->since_ns) / tally->marks;
    length_ns = p4p_min(length_ns, P4P_LONGEST_AQM_TRIAL_NS) * marks;
    if (ratio > P4P_RATIO(2, 5) || length_ns > P4P_LONGEST_AQM_TRIAL_NS)
        return;
    watch->chance = chance;
    watch->bar = (P4P_ONE + ratio) / 2;
    watch->usual_queue_us = mean_us;
    p4p_begin_trial(path, now_ns, p4p_max(length_ns, P4P_SHORTEST_AQM_TRIAL_NS));
}

P4P_INLINE void p4p_watch_marks(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    struct p4p_aqm_watch *watch = &path->watch;
    p4p_count(sender, ack);
    watch->gap = p4p_min(watch->gap + ack->acked, 1 << 22);
    if (!ack->marked)
        return;
    uint64_t gap = watch->gap / ack->marked, last = watch->last_gap ? watch->last_gap : gap;
    watch->unevenness += p4p_max(gap, last) - p4p_min(gap, last);
    watch->last_gap = gap;
    watch->gap = 0;
    int is_full = path->tally.packets >> 22 != 0;
    if (!is_full && (path->tally.marks < P4P_WATCHED_MARKS ||
                     ack->now_ns < watch->since_ns + P4P_SHORTEST_AQM_TRIAL_NS))
        return;
    if (!is_full)
        p4p_weigh_doubt(sender, ack->now_ns);
    if (!path->trial)
        p4p_watch_afresh(path, ack->now_ns);
}

/* Returns whether the trials so far have shown a classic AQM. */
P4P_INLINE int p4p_judge_aqm_trial(struct p4p_path *path, uint64_t now_ns) {
    struct p4p_aqm_watch *watch = &path->watch;
    uint64_t packets = path->tally.packets, usual_us = packets * watch->usual_queue_us;
    /* With the queue, a port's price would have moved too. */
    if (!packets || 2 * path->tally.queue_us > 3 * usual_us || 2 * path->tally.queue_us < usual_us)
        return 0;
    p4p_fixed share = p4p_divide(p4p_divide(path->tally.marks, packets), watch->chance);
    /* A port's price can climb while the window is held, until it marks ECT(0) this often. */
    if (path->tally.marks * P4P_FEWEST_PACKETS_A_MARK > packets)
        return 0;
    p4p_fixed evidence = watch->evidence ? watch->evidence : P4P_FIRST_EVIDENCE;
    watch->evidence = p4p_excess(evidence + p4p_excess(p4p_min(share, P4P_MOST_SHARE), watch->bar),
                                 2 * p4p_excess(watch->bar, share));
    if (!watch->evidence) {
        path->next_trial_ns = now_ns + (P4P_SECOND_NS << (watch->passes & 7));
        watch->passes += watch->passes < 5;
    }
    p4p_fixed more = p4p_excess(watch->passes, 1) * P4P_FIRST_EVIDENCE;
    return watch->evidence >= P4P_ENOUGH_EVIDENCE + more;
}

/* For each ACK of a priced flow. Returns whether its bottleneck is a classic AQM. */
P4P_INLINE int p4p_meets_classic_aqm(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    int is_classic = 0;
    int is_steady = !ack->hold_growth && !p4p_in_slow_start(sender) && !path->has_explicit_price;
    if (is_steady && !path->trial && ack->now_ns >= path->next_trial_ns) {
        p4p_watch_marks(sender, ack);
        return 0;
    }
    /* A burst ends a trial at once, since the law must answer it. */
    if (is_steady && path->trial && p4p_queue_us(sender, ack) < 3 * path->watch.usual_queue_us) {
        if (!p4p_follow_trial(sender, ack))
            return 0;
        is_classic = p4p_judge_aqm_trial(path, ack->now_ns);
    }
    p4p_watch_afresh(path, ack->now_ns);
    return is_classic;
}
