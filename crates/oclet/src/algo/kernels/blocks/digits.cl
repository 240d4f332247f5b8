// Keys as the radix sort sees them: key_t is the unsigned integer of their width.
#pragma once

#define DIGIT_BITS 8
#define DIGITS (1 << DIGIT_BITS)
#define KEY_BITS (8 * (uint)sizeof(key_t))

// The host may define SORTED_BITS and FIRST_BIT, so that only so many bits from that one on count.
#ifdef SORTED_BITS
#define PASSES ((SORTED_BITS + DIGIT_BITS - 1) / DIGIT_BITS)
#define SORTED_PART(key) ((key) >> FIRST_BIT & (((key_t)1 << SORTED_BITS) - 1))
#else
#define PASSES (KEY_BITS / DIGIT_BITS)
#define SORTED_PART(key) (key)
#endif

// Two masks turn any key type and direction into ascending unsigned order: `flip` applies to
// every key, and `flip_negative`, which leaves the sign alone, to those with the sign bit set.
#define ORDER_PARAMETERS , ulong flip, ulong flip_negative
#define ORDER_ARGUMENTS , flip, flip_negative

INLINE key_t flip_if_negative(key_t key, key_t mask) {
    return key ^ (mask & (key_t)(0 - (key >> (KEY_BITS - 1))));
}
#define ENCODE(key) ((key_t)(flip_if_negative(key, flip_negative) ^ (key_t)flip))
#define DECODE(key) flip_if_negative((key) ^ (key_t)flip, flip_negative)

INLINE uint digit_of(key_t encoded, uint shift) {
    return (uint)(SORTED_PART(encoded) >> shift) % DIGITS;
}

// What both kernels of a pass start with. The digit is the one `shift` bits up.
#define PASS_PARAMETERS ulong len, ulong run WRITES(counts), uint shift ORDER_PARAMETERS

// A payload is the value that moves with a key.
#ifdef PAYLOAD_WORD
typedef struct {
    PAYLOAD_WORD word[PAYLOAD_WORDS];
} payload_t;
#define PAYLOAD_PARAMETERS READS(payloads_in) WRITES(payloads_out)
#define PAYLOAD_POINTERS READER(payloads_in, payload_t) WRITER(payloads_out, payload_t)
#else
#define PAYLOAD_PARAMETERS
#define PAYLOAD_POINTERS
#endif
