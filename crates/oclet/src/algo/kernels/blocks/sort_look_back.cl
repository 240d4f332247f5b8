// Tells each tile where its keys of each digit go, within the launch that moves them (one-sweep
// radix sort). Work-item d looks after digit d.
//
// `counts` holds a total for each pass and digit, then a status word for each tile and digit:
// a count of 30 bits and two flags. The parity flag alternates from pass to pass, so the words that
// one pass leaves behind read as empty in the next, and are cleared only once per sort.
#pragma once
#include "digits.cl"
#include "group_scan.cl"

#define ODD_PASS (1u << 31)
#define RUNNING (1u << 30)
#define COUNT_MASK (RUNNING - 1)

INLINE uint parity_of(uint shift) { return shift / DIGIT_BITS % 2 ? 0 : ODD_PASS; }

INLINE volatile global uint *status_of(global uint *counts, uint tile) {
    return counts + (PASSES + tile) * DIGITS + ITEM;
}

// Publishes how many keys with this digit the tile has. The first tile starts the running total
// from the number of keys with lower digits in the whole array, which it returns.
INLINE uint announce_digit(uint count, uint shift, global uint *counts,
                           local group_space *space) {
    uint lower = 0, all;
    if (GROUP_ID == 0) {
        lower = group_scan(counts[shift / DIGIT_BITS * DIGITS + ITEM], &all, space);
        SYNC_GROUP();
    }
    *status_of(counts, GROUP_ID) = parity_of(shift) | (GROUP_ID ? 0 : RUNNING) | (lower + count);
    return lower;
}

// Returns the place in the output of this tile's first key with this digit. Not for the first tile.
INLINE uint look_back_digit(uint count, uint shift, global uint *counts) {
    uint parity = parity_of(shift), before = 0;
    // Fetching several tiles' words at once only adds traffic, and is slower.
    for (uint tile = GROUP_ID - 1, word = 0; !(word & RUNNING); tile--) {
        do word = *status_of(counts, tile);
        while ((word & ODD_PASS) != parity);
        before += word & COUNT_MASK;
    }
    *status_of(counts, GROUP_ID) = parity | RUNNING | (before + count);
    return before;
}
