/*
 * One end of a transfer on an inherited socket, between standard input or output and the network.
 * Usage: sanitized send|recv|many SOCKET, or sanitized siphash LENGTH. It exits with the state.
 */
#include <stdio.h>
#include <stdlib.h>

#include "udp/cookie.h"

#define TIMEOUT_NS 20000000000ULL
#define LABELS 4

static int print_siphash(size_t length) {
    uint8_t counting[64];
    for (size_t i = 0; i < sizeof counting; i++)
        counting[i] = (uint8_t)i;
    printf("%016llx\n", (unsigned long long)p4u_siphash(counting, counting, length));
    return 0;
}

int main(int count, char **words) {
    if (count != 3)
        return 99;
    int number = atoi(words[2]);
    if (!strcmp(words[1], "siphash"))
        return print_siphash((size_t)number);

    struct p4u_loop *loop = p4u_loop_new();
    uint64_t *arrivals = strcmp(words[1], "many") ? NULL : calloc(LABELS, sizeof *arrivals);
    struct p4u_source_config source = {.socket = number, .mtu = 600, .timeout_ns = TIMEOUT_NS};
    struct p4p_params law = {.marks_per_second = P4P_ONE << 20, .slow_start = 1};
    struct p4u_sink_config sink = {number, 1, TIMEOUT_NS, {7}, arrivals, LABELS};
    struct p4u_end *end =
        strcmp(words[1], "send") ? p4u_add_sink(loop, &sink) : p4u_add_source(loop, &source, &law);
    struct p4u_report report;
    do {
        p4u_loop_run(loop, 10000000);
        p4u_read_report(end, &report);
        if (report.state == P4U_CHECKING) /* a sink agrees with any, and a source gives zeros */
            p4u_give_digest(end, report.peer_digest, 1);
    } while (report.state < P4U_DONE && !(arrivals && arrivals[0]));
    p4u_remove(end);
    p4u_loop_free(loop);
    free(arrivals);
    return (int)report.state;
}
