// What both paths of a merge share. The snippet turns a key into an integer of the same order.
#pragma once

#define IS_LESS(left, right) (mapped(0, left) < mapped(0, right))

// A payload is the value that moves with a key.
#ifdef payload_t
#define PAYLOAD_PARAMETERS READS(first_payloads) READS(second_payloads) WRITES(payloads)
#define PAYLOAD_POINTERS \
    READER(first_payloads, payload_t) READER(second_payloads, payload_t) WRITER(payloads, payload_t)
#else
#define PAYLOAD_PARAMETERS
#define PAYLOAD_POINTERS
#endif

// `first` has `first_len` keys, and `second` has the rest of the `len` that `output` gets.
#define MERGE_PARAMETERS                                                            \
    ulong len, ulong run, ulong first_len READS(first) READS(second) WRITES(output) \
        PAYLOAD_PARAMETERS
#define MERGE_POINTERS \
    READER(first, key_t) READER(second, key_t) WRITER(output, key_t) PAYLOAD_POINTERS

// Defines a function for a split: how many of the first `taken` keys of the output come from
// `first`. Whatever the order of the keys, neither input is asked for more than it has.
#define DEFINE_SPLIT(name, space, count_t)                                                  \
    INLINE count_t name(space const key_t *first, count_t first_len,                        \
                        space const key_t *second, count_t second_len, count_t taken) {     \
        count_t low = taken - min(taken, second_len), high = min(taken, first_len);         \
        while (low < high) {                                                                \
            count_t middle = low + (high - low) / 2;                                        \
            if (IS_LESS(second[taken - 1 - middle], first[middle]))                         \
                high = middle;                                                              \
            else                                                                            \
                low = middle + 1;                                                           \
        }                                                                                   \
        return low;                                                                         \
    }

DEFINE_SPLIT(split_arrays, global, ulong)
