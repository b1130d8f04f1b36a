/* Division, roots, exponentials and noise in fixed point. */
#pragma once

#include "fixed.h"

#define P4P_SECOND_NS 1000000000ULL
#define P4P_RANDOM_MODULUS 2147483647 /* 2^31 - 1 */

P4P_INLINE uint64_t p4p_bit_length(uint64_t value) {
    for (int shift = 1; shift < 64; shift *= 2)
        value |= value >> shift;
    return p4p_count_ones(value);
}

/* a / b, for b above 0 and a quotient under 2^31. */
P4P_INLINE p4p_fixed p4p_divide(uint64_t a, uint64_t b) {
    uint64_t dropped = p4p_bit_length(b >> 31) & 63;
    return (a / b << 32) + (a % b >> dropped << 32) / (b >> dropped);
}

/* The square root of a value up to 2^6, to within 2^-28. */
P4P_INLINE p4p_fixed p4p_root(p4p_fixed value) {
    uint64_t square = value << 24 | 1;
    uint64_t root = 1ULL << (p4p_bit_length(square) / 2 & 63);
    for (int round = 0; round < 4; round++) /* Newton's, from within a factor of 1.5 */
        root = (root + square / root) / 2;
    return root << 4;
}

/* 1 - e^-x, for x up to 8: a series for a sixteenth of x, and then four doublings. */
P4P_INLINE p4p_fixed p4p_decay(p4p_fixed x) {
    p4p_fixed part = x / 16, share = P4P_ONE;
    for (uint64_t term = 5; term > 1; term--)
        share = P4P_ONE - (part * share >> 32) / term;
    share = part * share >> 32;
    for (int doubling = 0; doubling < 4; doubling++)
        share = 2 * share - (share * share >> 32);
    return share;
}

/* Park and Miller's generator. Its state runs from 1 to the modulus less 1. */
P4P_INLINE uint32_t p4p_draw(uint32_t *state) {
    return *state = (uint32_t)(*state * 48271ULL % P4P_RANDOM_MODULUS);
}

/*
 * 3 + z, where z has mean 0 and variance 1, lies within 3 of 0 and is close to normal: twice the
 * sum of three uniform draws.
 */
P4P_INLINE p4p_fixed p4p_normal_plus_3(uint32_t *state) {
    uint64_t bits = p4p_draw(state);
    return (2 * ((bits & 1023) + (bits >> 10 & 1023) + (bits >> 20 & 1023)) + 3) << 22;
}

/* value + deviation z, and at least 0. Both are under 2^60. */
P4P_INLINE uint64_t p4p_jitter(uint64_t value, uint64_t deviation, uint32_t *state) {
    return p4p_excess(value + p4p_mul(deviation, p4p_normal_plus_3(state)), 3 * deviation);
}
