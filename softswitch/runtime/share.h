/* A queue's part of a port. Python reads this file too. */
#ifndef P4SW_SHARE_H
#define P4SW_SHARE_H

#include <stdint.h>

struct share {
    double weight; /* above 0 */
    uint64_t buffer_bytes;
};

#endif
