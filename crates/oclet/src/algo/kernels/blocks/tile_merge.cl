// Merges sorted keys in local memory, stably.
//
// A work-item makes ITEMS consecutive places of the result. ITEMS is odd, which keeps work-items on
// different memory banks. Payloads stay where they are until the end: each key carries its
// *source*, the place where it was loaded.
#pragma once
#include "segment_sort.cl"

#define TILE (GROUP * ITEMS)
#define FIRST_PLACE (ITEM * ITEMS)

// The keys are encoded. A merge looks one place past its last key.
typedef struct {
    key_t key[TILE + 1];
#if PAYLOAD_WORDS
    ushort source[TILE];
#endif
} merge_space;

// What a work-item holds.
typedef struct {
    key_t key[ITEMS];
    uint source[ITEMS];
} held_keys;

// Sets `split` to how many of the first `count` keys of a merge come from the earlier of its two
// parts. These have `earlier` and `later` keys, and `key_at(place)` runs through both.
#define FIND_SPLIT(split, count, earlier, later, key_at)                                 \
    uint split = (count) - min(count, later);                                            \
    for (uint most = min(count, earlier); split < most;) {                               \
        uint probe = (split + most) / 2;                                                 \
        if (key_at(probe) <= key_at((earlier) + (count) - 1 - probe)) split = probe + 1; \
        else most = probe;                                                               \
    }

INLINE bool makes_place(uint k, uint low, uint high) { return FIRST_PLACE + k - low < high - low; }

// Merges the places from `low` to `middle` with those from there to `high`. The work-item must make
// at least one of them.
INLINE void merge_parts(held_keys *held, local merge_space *space, uint low, uint middle, uint high) {
    uint made = max(FIRST_PLACE, low) - low;
#define LOCAL_KEY(place) space->key[low + (place)]
    FIND_SPLIT(split, made, middle - low, high - middle, LOCAL_KEY)

    uint left = low + split, right = middle + made - split;
    key_t left_key = SNAPSHOT(key_t, space->key[left]);
    key_t right_key = SNAPSHOT(key_t, space->key[right]);
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        if (makes_place(k, low, high)) {
            bool takes_right = (right < high) & ((left >= middle) | (right_key < left_key));
            uint taken = takes_right ? right : left;
            held->key[k] = takes_right ? right_key : left_key;
#if PAYLOAD_WORDS
            held->source[k] = SNAPSHOT(ushort, space->source[taken]);
#endif
            key_t next = SNAPSHOT(key_t, space->key[taken + 1]);
            left += !takes_right;
            right += takes_right;
            left_key = takes_right ? left_key : next;
            right_key = takes_right ? next : right_key;
        }
    }
}

// Writes the held keys whose places are from `low` to `high`.
INLINE void put_back(const held_keys *held, local merge_space *space, uint low, uint high) {
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        if (makes_place(k, low, high)) {
            space->key[FIRST_PLACE + k] = held->key[k];
#if PAYLOAD_WORDS
            space->source[FIRST_PLACE + k] = held->source[k];
#endif
        }
    }
}

// A tile comes from two stretches of memory: its places from `middle` on lie `gap` elements later.
INLINE uint position_of(uint place, uint middle, uint gap) {
    return place < middle ? place : place + gap;
}

INLINE void load_keys(local merge_space *space, global const key_t *from, uint count, uint middle,
                      uint gap ORDER_PARAMETERS) {
    key_t loaded[ITEMS];
    UNROLL for (uint k = 0; k < ITEMS; k++)
        loaded[k] = from[position_of(min(k * GROUP + ITEM, count - 1), middle, gap)];
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        space->key[k * GROUP + ITEM] = ENCODE(loaded[k]);
#if PAYLOAD_WORDS
        space->source[k * GROUP + ITEM] = k * GROUP + ITEM;
#endif
    }
}

INLINE void store_keys(local merge_space *space, global key_t *to, uint count ORDER_PARAMETERS) {
    UNROLL for (uint k = 0; k < ITEMS; k++)
        if (k * GROUP + ITEM < count) to[k * GROUP + ITEM] = DECODE(space->key[k * GROUP + ITEM]);
}

// Gives each place the payload of its source. `from` may be `to`. All work-items must call it.
INLINE void move_payloads(local merge_space *space, global const payload_t *from,
                          global payload_t *to, uint count, uint middle, uint gap) {
#if PAYLOAD_WORDS
    for (uint w = 0; w < PAYLOAD_WORDS; w++) {
        PAYLOAD_WORD words[ITEMS];
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            uint source = space->source[min(k * GROUP + ITEM, count - 1)];
            words[k] = from[position_of(source, middle, gap)].word[w];
        }
        barrier(CLK_GLOBAL_MEM_FENCE);
        UNROLL for (uint k = 0; k < ITEMS; k++)
            if (k * GROUP + ITEM < count) to[k * GROUP + ITEM].word[w] = words[k];
    }
#endif
}
