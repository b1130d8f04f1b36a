/* v1model's hash algorithms. Each reads the packed fields and then the payload, which is empty
 * unless the calculation is "with payload". */
#pragma once

#include <stddef.h>

#include "bits.h"

struct message {
    const uint8_t *fields;
    size_t field_bytes;
    const uint8_t *payload;
    size_t payload_bytes;
};

INLINE uint8_t message_byte(struct message m, size_t i) {
    return i < m.field_bytes ? m.fields[i] : m.payload[i - m.field_bytes];
}

/* The sum of big-endian 16-bit words, modulo 0xffff and zero only if they all are. Summing in the
 * machine's own order swaps the result's bytes at most, which a shift by 8 undoes (RFC 1071). */
INLINE uint64_t sum_words(const uint8_t *bytes, size_t length) {
    uint64_t sum = 0;
    uint32_t four;
    uint16_t two;
    for (size_t i = 0; i < length / 4; i++) {
        memcpy(&four, bytes + 4 * i, 4);
        sum += four;
    }
    if (length & 2) {
        memcpy(&two, bytes + length / 4 * 4, 2);
        sum += two;
    }
    if (length & 1)
        sum += htobe16((uint16_t)(bytes[length - 1] << 8));
    if (length > 1 << 16) /* leaves room for shifts */
        sum = (sum & 0xffffffff) + (sum >> 32);
    return BYTE_ORDER == LITTLE_ENDIAN ? sum << 8 : sum;
}

INLINE uint64_t sum_quarters(u128 value) {
    uint64_t high = (uint64_t)(value >> 64), low = (uint64_t)value;
    return (high >> 32) + (uint32_t)high + (low >> 32) + (uint32_t)low;
}

/* Adding a number to itself with its halves swapped leaves their sum, and its carry, on top. */
INLINE uint16_t fold_sum(uint64_t sum) {
    uint32_t half = (uint32_t)((sum + (sum << 32 | sum >> 32)) >> 32);
    return (uint16_t)((half + (half << 16 | half >> 16)) >> 16);
}

INLINE uint64_t hash_csum16(struct message m) {
    /* After an odd number of bytes, the payload's bytes fall in the other half of each word. */
    uint64_t payload = sum_words(m.payload, m.payload_bytes) << (m.field_bytes % 2 ? 8 : 0);
    return (uint16_t)~fold_sum(sum_words(m.fields, m.field_bytes) + payload);
}

/* after[n][b] is the CRC of the byte b and then n zeros. core.c fills them as it is loaded. */
struct crc_table {
    uint32_t after[8][256];
};
extern struct crc_table p4sw_crc16, p4sw_crc32;

/* Up to eight bytes, with none of them waiting for another. */
INLINE uint32_t crc_step(const struct crc_table *table, uint32_t crc, const uint8_t *bytes,
                         size_t count) {
    uint32_t next = count < 4 ? crc >> 8 * count : 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        next ^= table->after[count - 1 - i][(uint8_t)(bytes[i] ^ (i < 4 ? crc >> 8 * i : 0))];
    return next;
}

INLINE uint32_t reflected_crc(const struct crc_table *table, uint32_t crc, const uint8_t *bytes,
                              size_t length) {
    size_t i = 0;
    for (; i + 8 <= length; i += 8)
        crc = crc_step(table, crc, bytes + i, 8);
    return length % 8 ? crc_step(table, crc, bytes + i, length % 8) : crc;
}

/* CRC-16/ARC */
INLINE uint64_t hash_crc16(struct message m) {
    uint32_t crc = reflected_crc(&p4sw_crc16, 0, m.fields, m.field_bytes);
    return reflected_crc(&p4sw_crc16, crc, m.payload, m.payload_bytes);
}

/* CRC-32/ISO-HDLC, as in Ethernet */
INLINE uint64_t hash_crc32(struct message m) {
    uint32_t crc = reflected_crc(&p4sw_crc32, 0xffffffff, m.fields, m.field_bytes);
    return (uint32_t)~reflected_crc(&p4sw_crc32, crc, m.payload, m.payload_bytes);
}

static inline uint64_t hash_xor16(struct message m) {
    uint64_t result = 0;
    for (size_t i = 0; i < m.field_bytes + m.payload_bytes; i++)
        result ^= (uint64_t)message_byte(m, i) << (i % 2 ? 0 : 8);
    return result;
}

/* The first eight bytes, as on BMv2. */
static inline uint64_t hash_identity(struct message m) {
    uint64_t result = 0;
    for (size_t i = 0; i < m.field_bytes + m.payload_bytes && i < 8; i++)
        result = result << 8 | message_byte(m, i);
    return result;
}
