/* Congestion avoidance as in RFC 5681 and RFC 3168. The weight plays no part. */
#ifndef P4P_RENO_H
#define P4P_RENO_H

#include "core/law.h"

P4P_LAW(reno) = {.on_ack = p4p_aimd};

#endif
