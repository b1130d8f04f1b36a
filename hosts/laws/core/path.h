/*
 * Checks that the path gives a price. Where it does not, the sender runs Cubic, and looks for a way
 * back. docs/reference/paths.md has the rules.
 */
#pragma once

#include "classic_aqm.h"
#include "cubic.h"

#define P4P_UNPRICED_LOSSES 2 /* with no mark or price between */
/* An idle port has its least price, at which even a full buffer takes a while to draw a mark. */
#define P4P_UNPRICED_NS (200 * P4P_MILLISECOND_NS)
#define P4P_OVERFLOW_QUEUE_NS (10 * P4P_MILLISECOND_NS)

#define P4P_ECN_TRIAL_NS (250 * P4P_MILLISECOND_NS)
#define P4P_BETWEEN_ECN_TRIALS_NS (2 * P4P_SECOND_NS)
#define P4P_FIRST_CLASSIC_SPELL_NS (30 * P4P_SECOND_NS) /* it doubles three times */

#define P4P_MARKED_RUN 8
#define P4P_MARKED_RUN_NS (3 * P4P_SECOND_NS)

enum p4p_codepoint { P4P_AS_PRICED, P4P_AS_CLASSIC, P4P_AS_NOT_ECT };

/* How the next packets should leave, if the law is one that counts marks. */
P4P_INLINE enum p4p_codepoint p4p_codepoint(const struct p4p_sender *sender) {
    const struct p4p_path *path = &sender->path;
    if (path->trial == P4P_TRIAL_SENDING)
        return path->fallback ? P4P_AS_PRICED : P4P_AS_CLASSIC;
    if (path->fallback == P4P_FALLBACK_CLASSIC_AQM)
        return P4P_AS_CLASSIC;
    /* A port would take ECT for answered, and its marks would go unheard. */
    return path->shuns_ecn ? P4P_AS_NOT_ECT : P4P_AS_PRICED;
}

/* For a report. A loss may yet be undone, or a mark be on its way. */
P4P_INLINE enum p4p_fallback p4p_settled_fallback(const struct p4p_sender *sender) {
    const struct p4p_path *path = &sender->path;
    int is_early = path->heard_ns < path->fell_ns + 4 * sender->rtt_ns;
    return path->fallback == P4P_FALLBACK_UNPRICED && is_early ? P4P_FALLBACK_NONE : path->fallback;
}

P4P_INLINE void p4p_fall_back(struct p4p_sender *sender, enum p4p_fallback cause) {
    struct p4p_path *path = &sender->path;
    if (!path->fallback) {
        path->cubic = (struct p4p_cubic){0};
        path->fell_ns = path->heard_ns;
        p4p_set_window(sender, p4p_max(sender->window, P4P_CUBIC_LEAST_WINDOW));
    }
    path->fallback = (uint8_t)cause;
    p4p_end_trial(path);
}

P4P_INLINE void p4p_shun_ecn(struct p4p_path *path, uint64_t now_ns) {
    path->shuns_ecn = 1;
    path->next_trial_ns = now_ns + P4P_BETWEEN_ECN_TRIALS_NS;
    p4p_end_trial(path);
}

P4P_INLINE void p4p_return_to_price(struct p4p_path *path, uint64_t now_ns) {
    path->fallback = path->shuns_ecn = path->unpriced_losses = path->was_all_marked = 0;
    path->marked_run = path->next_trial_ns = 0;
    p4p_watch_afresh(path, now_ns);
}

/*
 * Whether something on the way marks every packet, whatever the load. A crowded port does so too,
 * but stops before its flows are all at their floor, unless it has a long queue.
 */
P4P_INLINE int p4p_is_all_marked(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    path->has_seen_unmarked |= ack->marked < ack->acked;
    uint64_t short_us = path->has_seen_unmarked ? 1000 : 10000;
    if (ack->marked < ack->acked || sender->window > sender->params.min_window ||
        sender->window >= P4P_ONE || p4p_queue_us(sender, ack) > short_us) {
        path->marked_run = 0;
        return 0;
    }
    if (!path->marked_run)
        path->marked_since_ns = ack->now_ns;
    path->marked_run = p4p_min(path->marked_run + ack->marked, UINT32_MAX);
    return path->marked_run >> 2 * (path->false_alarms & 7) >= P4P_MARKED_RUN &&
           ack->now_ns >= path->marked_since_ns + P4P_MARKED_RUN_NS;
}

P4P_INLINE void p4p_check_priced_path(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    if (p4p_is_all_marked(sender, ack)) {
        p4p_fall_back(sender, P4P_FALLBACK_ECN_MANGLED);
        p4p_shun_ecn(path, ack->now_ns);
        path->was_all_marked = 1;
        sender->slow_start_until = P4P_MAX_WINDOW; /* none of its cuts was for congestion */
    } else if (p4p_meets_classic_aqm(sender, ack)) {
        p4p_fall_back(sender, P4P_FALLBACK_CLASSIC_AQM);
        path->next_trial_ns =
            ack->now_ns + (P4P_FIRST_CLASSIC_SPELL_NS << (path->classic_verdicts & 3));
        path->classic_verdicts += path->classic_verdicts < 3;
        path->watch.evidence = P4P_ENOUGH_EVIDENCE * 3 / 5;
        path->watch.counterevidence = path->watch.passes = 0;
    }
}

/* Sends ECT again now and then. Returns whether marks have been seen to work. */
P4P_INLINE int p4p_try_ecn(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    if (!path->trial) {
        if (ack->now_ns >= path->next_trial_ns)
            p4p_begin_trial(path, ack->now_ns, p4p_max(P4P_ECN_TRIAL_NS, 2 * sender->rtt_ns));
        return 0;
    }
    if (!p4p_follow_trial(sender, ack)) {
        if (p4p_is_of_trial(sender, ack))
            p4p_count(sender, ack);
        return 0;
    }
    uint64_t marks = path->tally.marks, packets = path->tally.packets;
    p4p_shun_ecn(path, ack->now_ns);
    if (path->was_all_marked)
        return 2 * marks < packets;
    return marks || (packets && path->is_ecn_intact);
}

P4P_INLINE int p4p_finds_price(struct p4p_sender *sender, const struct p4p_feedback *ack) {
    const struct p4p_path *path = &sender->path;
    if (ack->price)
        return 1;
    if (path->fallback == P4P_FALLBACK_CLASSIC_AQM)
        return ack->now_ns >= path->next_trial_ns;
    if (path->fallback == P4P_FALLBACK_UNPRICED && ack->marked)
        return 1;
    return path->shuns_ecn && p4p_try_ecn(sender, ack);
}

/* For each ACK. Returns whether the sender has just returned to its law. */
P4P_INLINE int p4p_check_path(struct p4p_sender *sender, struct p4p_feedback *ack) {
    struct p4p_path *path = &sender->path;
    if (ack->marked | ack->price || !path->heard_ns)
        path->priced_ns = ack->now_ns;
    path->heard_ns = ack->now_ns;
    if (ack->marked | ack->price) {
        path->unpriced_losses = 0;
        path->has_explicit_price = ack->price != 0;
    }
    if (ack->ecn)
        path->is_ecn_intact = ack->ecn == P4P_ECN_INTACT;
    /* An explicit price needs no ECN. */
    if (ack->ecn == P4P_ECN_MANGLED && !path->has_explicit_price) {
        p4p_fall_back(sender, P4P_FALLBACK_ECN_MANGLED);
        p4p_shun_ecn(path, ack->now_ns);
    } else if (!path->fallback) {
        p4p_check_priced_path(sender, ack);
    } else if (p4p_finds_price(sender, ack)) {
        p4p_return_to_price(path, ack->now_ns);
        return 1;
    }
    if (path->shuns_ecn)
        ack->marked = 0;
    return 0;
}

P4P_INLINE void p4p_check_loss(struct p4p_sender *sender) {
    struct p4p_path *path = &sender->path;
    path->marked_run = 0;
    path->unpriced_losses += path->unpriced_losses < P4P_UNPRICED_LOSSES;
    if (path->unpriced_losses < P4P_UNPRICED_LOSSES ||
        path->heard_ns < path->priced_ns + P4P_UNPRICED_NS || path->shuns_ecn ||
        path->fallback == P4P_FALLBACK_CLASSIC_AQM)
        return;
    p4p_fall_back(sender, P4P_FALLBACK_UNPRICED);
    path->has_explicit_price = 0;
    /* Unless the peer vouches for ECN, a full queue may be a port whose marks are wiped. */
    uint64_t queue_ns = p4p_excess(sender->latest_rtt_ns, sender->min_rtt_ns);
    if (!path->is_ecn_intact && queue_ns > p4p_min(sender->min_rtt_ns, P4P_OVERFLOW_QUEUE_NS))
        p4p_shun_ecn(path, path->heard_ns);
}

P4P_INLINE void p4p_check_timeout(struct p4p_path *path) {
    path->marked_run = 0;
    if (!path->was_all_marked)
        return;
    /* A port that truly marks nearly everything drops Not-ECT. */
    path->false_alarms += path->false_alarms < 7;
    p4p_return_to_price(path, path->heard_ns);
}

P4P_INLINE void p4p_check_undo(struct p4p_path *path) {
    int was_the_cause = path->fallback == P4P_FALLBACK_UNPRICED && !path->cubic.plateau_before_cut;
    path->unpriced_losses -= path->unpriced_losses != 0;
    p4p_cubic_undo(&path->cubic);
    if (!was_the_cause)
        return;
    p4p_return_to_price(path, path->heard_ns);
    path->unpriced_losses = P4P_UNPRICED_LOSSES - 1;
}
