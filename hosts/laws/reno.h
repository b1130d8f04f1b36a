/* Congestion avoidance as in RFC 5681 and RFC 3168. The weight plays no part. */
#pragma once

#include "core/law.h"

P4P_LAW(reno) = {.on_ack = p4p_aimd};
