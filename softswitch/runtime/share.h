/* A queue's part of a port. Python reads this file too. */
#pragma once

#include <stdint.h>

struct share {
    double weight; /* above 0 */
    uint64_t buffer_bytes;
};
