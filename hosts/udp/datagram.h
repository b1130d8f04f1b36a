/* Moves datagrams, with what their IP headers say. */
#pragma once

#include <netinet/in.h>

#include "../transport/transport.h"
#include "udp.h"

#define P4U_BATCH 16

_Static_assert(P4U_DIGEST_BYTES == P4T_DIGEST_BYTES, "a report holds a digest");

union p4u_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Unused bytes are zero, so that peers can be hashed and compared whole. */
struct p4u_route {
    union p4u_address peer;
    /* The address that the peer wrote to. It would not hear a reply from any other. */
    int local_family;
    union {
        struct in_addr v4;
        struct in6_addr v6;
    } local;
};

struct p4u_datagram {
    struct p4u_route route;
    struct p4t_signals signals;
    size_t length; /* 0 if it was too long, or sent to a group */
    uint8_t bytes[P4U_MAX_DATAGRAM_BYTES];
};

/*
 * Has a socket's datagrams carry what `law` needs, and sets `overhead` to the bytes of their IP and
 * UDP headers. Returns 0 or the error, which is EPERM if it may not send the price option.
 */
int p4u_prepare_to_send(int socket, const struct p4p_params *law, uint32_t *overhead);

/* Whether what follows has the price option, for which the overhead allows. 0 if it is so. */
int p4u_send_with_option(int socket, int is_on);

uint8_t p4u_dscp_of(int socket);

/* Sets the ECN field of later datagrams. Returns 0 or the error. */
int p4u_send_with_ecn(int socket, uint8_t ecn);

/* Puts the law's four bits in the TOS byte of later datagrams. Returns 0 or the error. */
int p4u_send_with_bits(int socket, uint8_t tos_bits);

/* Has a socket tell what each IP header says, and reply as ECT. Returns 0 or the error. */
int p4u_prepare_to_receive(int socket);

/* Takes what is waiting. Returns how many, or minus the socket's error. */
int p4u_receive(int socket, struct p4u_datagram batch[P4U_BATCH]);

/* Never waits. A connected socket needs no `route`. Returns 0 or the error. */
int p4u_send(int socket, const struct p4u_route *route, const uint8_t *header, size_t header_bytes,
             const uint8_t *payload, size_t payload_bytes);

int p4u_send_header(int socket, const struct p4u_route *route, const struct p4t_header *header);
void p4u_send_close(int socket, const struct p4u_route *route, uint32_t token);

/* For DIGEST and VERDICT. Reading returns 0 if the datagram is too short. */
int p4u_send_digest(int socket, const struct p4u_route *route, const struct p4t_header *header,
                    const uint8_t digest[P4T_DIGEST_BYTES]);
int p4u_read_digest(const struct p4u_datagram *datagram, uint8_t digest[P4T_DIGEST_BYTES]);
