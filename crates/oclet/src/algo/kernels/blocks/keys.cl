// What the kernels that work by key share. A segment is a stretch of equal keys. The keys are in0,
// of key_t, and the snippet gives each one's value.
#pragma once

#if KEY_BYTES % 8 == 0
typedef ulong key_word;
#elif KEY_BYTES % 4 == 0
typedef uint key_word;
#elif KEY_BYTES % 2 == 0
typedef ushort key_word;
#else
typedef uchar key_word;
#endif

#define KEY_WORDS (KEY_BYTES / sizeof(key_word))

INLINE bool keys_differ(key_t a, key_t b) {
    union {
        key_t key;
        key_word word[KEY_WORDS];
    } left, right;
    left.key = a;
    right.key = b;
    key_word difference = 0;
    UNROLL for (uint w = 0; w < KEY_WORDS; w++) difference |= left.word[w] ^ right.word[w];
    return difference != 0;
}

// `scan_by_key` writes the running total of each element's segment to `output`.
#define SCAN_BY_KEY_PARAMETERS CARRY_PARAMETERS, uint exclusive WRITES(output) SNIPPET_PARAMETERS

// `reduce_by_key` writes the number of segments to `found`, and the key and the total of the first
// `room` of them to `distinct` and `totals`. Without HAS_TOTALS it leaves `totals` alone.
#define REDUCE_BY_KEY_PARAMETERS \
    CARRY_PARAMETERS, ulong room WRITES(found) WRITES(distinct) WRITES(totals) SNIPPET_PARAMETERS
