// What the kernels that sort segments share. Segments of `huge` keys or more are only listed, for
// the radix sort. A payload has PAYLOAD_WORDS words, and with none there are only keys.
#pragma once
#include "cuts.cl"
#include "digits.cl"

// What the host learns from the first kernel. It starts as zeros.
typedef struct {
    uint huge_segments, batches, chunks, most_merges;
} tally_t;

INLINE void list_huge(global tally_t *tally, global ulong2 *huge_segments, ulong start, ulong end) {
    huge_segments[atomic_inc(&tally->huge_segments)] = (ulong2)(start, end);
}

// On a GPU, a work-item stores where others have loaded, with only a barrier between. `restrict`
// would let a compiler move those accesses across the barrier.
#if CPU
#define REORDERS(name) WRITES(name)
#else
#define REORDERS(name) , global uchar *name##_base, ulong name##_offset
#endif

// The arrays, each with a spare one of its length.
#define COLUMN_PARAMETERS \
    ORDER_PARAMETERS REORDERS(keys) WRITES(spare_keys) REORDERS(payloads) WRITES(spare_payloads)
#define COLUMN_POINTERS         \
    WRITER(keys, key_t)         \
    WRITER(spare_keys, key_t)   \
    WRITER(payloads, payload_t) \
    WRITER(spare_payloads, payload_t)

#ifndef PAYLOAD_WORD
#define PAYLOAD_WORDS 0
typedef uchar payload_t;
#endif
