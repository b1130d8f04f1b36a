/* What a sender keeps of its path: see path.h, classic_aqm.h and cubic.h. */
#pragma once

#include "fixed.h"

struct p4p_cubic {
    p4p_fixed plateau, plateau_before_cut; /* W_max */
    p4p_fixed reno_window;                 /* W_est; 0 until an epoch has begun */
    uint64_t to_plateau;                   /* K */
    uint64_t elapsed_ns, last_ack_ns;
};

/* What a run of packets met. Each counts with the queue that its ACK found. */
struct p4p_tally {
    uint64_t packets, marks;
    uint64_t queue_us;
};

struct p4p_aqm_watch {
    uint64_t since_ns;
    uint64_t gap, last_gap, unevenness; /* in packets between marks */
    uint64_t doubted_queue_us;          /* the last watch's mean if it left a doubt, or else 0 */
    p4p_fixed recent_chance;            /* of a mark, on either codepoint */
    p4p_fixed ect0_weight, ect1_weight; /* of the marks in this pair of turns */
    p4p_fixed evidence, counterevidence;
    uint32_t passes;
};

/* In a trial, packets leave with another codepoint for a while. */
enum p4p_trial { P4P_NO_TRIAL, P4P_TRIAL_SENDING, P4P_TRIAL_AWAITED };

struct p4p_path {
    uint8_t is_checked;
    uint8_t fallback; /* enum p4p_fallback */
    uint8_t trial;    /* enum p4p_trial */
    uint8_t shuns_ecn, is_ecn_intact, has_explicit_price;
    uint8_t has_seen_unmarked, keeps_priced_dscp;
    uint8_t unpriced_losses; /* since the last mark or price */
    uint8_t classic_verdicts, false_alarms;
    uint8_t was_all_marked; /* which is all that the fallback rests on */

    uint64_t heard_ns;  /* when the last ACK came */
    uint64_t priced_ns; /* and the last with a mark or a price, or else the first */
    uint64_t fell_ns;
    uint64_t trial_from_ns, trial_until_ns, next_trial_ns;
    uint64_t marked_run, marked_since_ns;
    struct p4p_tally tally;
    struct p4p_aqm_watch watch;
    struct p4p_cubic cubic;
};
