/*
 * Admission by price (Zimmermann, 7.2.2). A call of x packets a second that will pay w marks a
 * second is admitted while the path marks less than w / x of its packets.
 */
#pragma once

#include <stdint.h>

enum p4m_admission {
    P4M_ADMISSION_NONE,
    P4M_ADMISSION_PASSIVE,
    P4M_ADMISSION_PROBING,
    P4M_ADMISSION_COMBINED
};
enum p4m_verdict { P4M_UNDECIDED, P4M_ADMITTED, P4M_REFUSED };

/* What a gateway knows of one destination. Both sums fall by e in each `memory_ns`. */
struct p4m_average {
    uint64_t memory_ns;
    uint64_t updated_ns;
    double packets, charged; /* a packet is charged if it was marked or lost */
};

void p4m_observe(struct p4m_average *average, uint64_t now_ns, double packets, double charged);

/* How many packets the average still rests on. */
double p4m_packets(const struct p4m_average *average, uint64_t now_ns);

/*
 * The share of packets charged. Fewer than 1 / threshold packets are filled up with clean ones, so
 * old news fades and cannot refuse calls for ever.
 */
double p4m_price(const struct p4m_average *average, uint64_t now_ns, double threshold);

/* What can be said at once, for a threshold of w / x. P4M_UNDECIDED asks for probes. */
enum p4m_verdict p4m_judge(const struct p4m_average *average, uint64_t now_ns, double threshold,
                           enum p4m_admission mode);

/* One marked or lost probe refuses the call, so a price p admits it with chance (1 - p)^n. */
uint32_t p4m_probe_count(double threshold);
