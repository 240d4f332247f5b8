#include "blocks/segment_sort.cl"

// Up to this length, insertion beats the fixed cost of the radix sort's tables.
#define LONGEST_INSERTION (16 + 8 * sizeof(key_t))

INLINE void insertion_sort(global key_t *keys, global payload_t *payloads,
                           uint len ORDER_PARAMETERS) {
    for (uint next = 1; next < len; next++) {
        key_t key = keys[next], encoded = ENCODE(key);
        uint place = next;
#if PAYLOAD_WORDS
        payload_t payload = payloads[next];
#endif
        for (; place > 0 && ENCODE(keys[place - 1]) > encoded; place--) {
            keys[place] = keys[place - 1];
#if PAYLOAD_WORDS
            payloads[place] = payloads[place - 1];
#endif
        }
        keys[place] = key;
#if PAYLOAD_WORDS
        payloads[place] = payload;
#endif
    }
}

// Sorts by one digit at a time, between the arrays and their spares.
INLINE void radix_sort(global key_t *keys, global key_t *spare_keys, global payload_t *payloads,
                       global payload_t *spare_payloads, uint len ORDER_PARAMETERS) {
    uint places[PASSES][DIGITS] = {{0}};
    for (uint at = 0; at < len; at++) {
        key_t encoded = ENCODE(keys[at]);
        UNROLL for (uint pass = 0; pass < PASSES; pass++)
            places[pass][digit_of(encoded, pass * DIGIT_BITS)]++;
    }

    bool is_home = true;
    key_t any_key = ENCODE(keys[0]);
    NO_UNROLL for (uint pass = 0; pass < PASSES; pass++) {
        uint shift = pass * DIGIT_BITS;
        // A digit that all keys share would move nothing.
        if (places[pass][digit_of(any_key, shift)] == len) continue;
        for (uint digit = 0, before = 0; digit < DIGITS; digit++) {
            uint count = places[pass][digit];
            places[pass][digit] = before;
            before += count;
        }
        global key_t *from = is_home ? keys : spare_keys, *to = is_home ? spare_keys : keys;
        for (uint at = 0; at < len; at++) {
            key_t key = from[at];
            uint place = places[pass][digit_of(ENCODE(key), shift)]++;
            to[place] = key;
#if PAYLOAD_WORDS
            if (is_home) spare_payloads[place] = payloads[at];
            else payloads[place] = spare_payloads[at];
#endif
        }
        is_home = !is_home;
    }

    for (uint at = 0; at < len && !is_home; at++) {
        keys[at] = spare_keys[at];
#if PAYLOAD_WORDS
        payloads[at] = spare_payloads[at];
#endif
    }
}

// Each group sorts the segments that end in its piece, whole. `huge` fits 32 bits.
KERNEL sort_segments(ulong huge WRITES(tally) WRITES(huge_segments)
                         CUT_PARAMETERS COLUMN_PARAMETERS) {
    CUT_POINTERS
    COLUMN_POINTERS
    WRITER(tally, tally_t)
    WRITER(huge_segments, ulong2)
    ulong last = CUT(GROUP_ID + 1).segment;
    for (ulong segment = CUT(GROUP_ID).segment; segment < last; segment++) {
        ulong start = offsets[segment], len = offsets[segment + 1] - start;
        if (len >= huge)
            list_huge(tally, huge_segments, start, start + len);
        else if (len <= LONGEST_INSERTION)
            insertion_sort(keys + start, payloads + start, len ORDER_ARGUMENTS);
        else
            radix_sort(keys + start, spare_keys + start, payloads + start, spare_payloads + start,
                       len ORDER_ARGUMENTS);
    }
}
