// A histogram's counts in global memory, of COUNT_WORDS 32-bit words each.
//
// The snippet gives each element's bin, or a number not below `bins` if it has none. A group
// counts up to LOCAL_BINS bins in local memory first, and runs are too short to overflow them.
#pragma once

#define HISTOGRAM_PARAMETERS ulong len, ulong run, ulong bins WRITES(counts) SNIPPET_PARAMETERS

#ifdef __ENDIAN_LITTLE__
#define LOW_WORD 0
#else
#define LOW_WORD (COUNT_WORDS - 1)
#endif

// Needs no 64-bit atomics: whoever makes the low word wrap carries into the high one.
INLINE void add_to_count(global uint *counts, ulong bin, uint amount) {
    global uint *words = counts + bin * COUNT_WORDS;
    uint before = atomic_add(&words[LOW_WORD], amount);
    if (COUNT_WORDS == 2 && before + amount < before) atomic_inc(&words[1 - LOW_WORD]);
}
