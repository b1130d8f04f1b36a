#include "admission.h"

#define SQUARINGS 16

/* e^(-age / memory), as (1 - x / n)^n, so that no caller need link the maths library. */
static double kept(const struct p4m_average *average, uint64_t now_ns) {
    if (now_ns <= average->updated_ns)
        return 1;
    double part =
        1 - (double)(now_ns - average->updated_ns) / average->memory_ns / (1 << SQUARINGS);
    if (part <= 0)
        return 0;
    for (int i = 0; i < SQUARINGS; i++)
        part *= part;
    return part;
}

void p4m_observe(struct p4m_average *average, uint64_t now_ns, double packets, double charged) {
    double part = kept(average, now_ns);
    average->packets = average->packets * part + packets;
    average->charged = average->charged * part + charged;
    if (now_ns > average->updated_ns)
        average->updated_ns = now_ns;
}

double p4m_packets(const struct p4m_average *average, uint64_t now_ns) {
    return average->packets * kept(average, now_ns);
}

static int is_stale(const struct p4m_average *average, uint64_t now_ns, double threshold) {
    return p4m_packets(average, now_ns) < p4m_probe_count(threshold);
}

double p4m_price(const struct p4m_average *average, uint64_t now_ns, double threshold) {
    if (is_stale(average, now_ns, threshold))
        return average->charged * kept(average, now_ns) / p4m_probe_count(threshold);
    return average->charged / average->packets;
}

enum p4m_verdict p4m_judge(const struct p4m_average *average, uint64_t now_ns, double threshold,
                           enum p4m_admission mode) {
    if (mode == P4M_ADMISSION_NONE)
        return P4M_ADMITTED;
    if (mode == P4M_ADMISSION_PROBING ||
        (mode == P4M_ADMISSION_COMBINED && is_stale(average, now_ns, threshold)))
        return P4M_UNDECIDED;
    return p4m_price(average, now_ns, threshold) < threshold ? P4M_ADMITTED : P4M_REFUSED;
}

uint32_t p4m_probe_count(double threshold) {
    double count = 1 / threshold + 0.5;
    return count < 1 ? 1 : count > UINT32_MAX ? UINT32_MAX : (uint32_t)count;
}
