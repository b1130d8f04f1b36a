/* A token that only a peer who hears its own address can know, and that takes no memory. */
#pragma once

#include "datagram.h"

/* SipHash-2-4, from Aumasson and Bernstein, "SipHash: a fast short-input PRF". */
uint64_t p4u_siphash(const uint8_t key[16], const uint8_t *message, size_t length);

/* Never 0, which is the token of a first OPEN. */
uint32_t p4u_cookie(const uint8_t key[16], const struct p4u_route *route);
