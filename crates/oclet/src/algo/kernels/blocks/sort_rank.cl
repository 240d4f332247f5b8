// Sorts one tile by one digit, stably, from registers into local memory.
//
// The group is split into teams of up to 32 work-items. A team owns a contiguous part of the tile
// and takes it in ITEMS rounds of one key per member. `next[team][digit]` is the place for the
// team's next key with that digit, so all that is left to settle is the order within a round.
#pragma once
#include "digits.cl"
#include "group_scan.cl"

#define TEAM (GROUP < 32 ? GROUP : 32)
#define TEAMS (GROUP / TEAM)
#define TEAM_ID (ITEM / TEAM)
#define MEMBER (ITEM % TEAM)

typedef struct {
    union {
        key_t keys[TILE];
#if STAGE_PAYLOAD
        payload_t payloads[TILE];
#endif
    } staged;
    uint next[TEAMS][DIGITS];
    // Added to a place in the sorted tile, gives the place in the output.
    value_t displacement[DIGITS];
    group_space scan;
#if !NVIDIA
    // One bit for each member whose key in this round has the digit.
    uint holders[TEAMS][DIGITS];
#endif
#ifdef PAYLOAD_WORD
    // Where in the tile each sorted key came from.
    ushort origin[TILE];
#endif
} sort_space;

// Where in the tile this work-item's key of round k lies.
INLINE uint key_slot(uint k) { return (TEAM_ID * ITEMS + k) * TEAM + MEMBER; }

INLINE void stage(key_t key, uint k, uint place, local sort_space *space) {
    space->staged.keys[place] = key;
#ifdef PAYLOAD_WORD
    space->origin[place] = key_slot(k);
#endif
}

INLINE uint members_before(uint members) { return popcount(members & ((1u << MEMBER) - 1)); }

#if NVIDIA

#define CROWD 6

// The first lane of each set with equal digits reserves places for all of them.
INLINE void rank_exactly(key_t key, uint k, uint shift, local sort_space *space) {
    uint digit = digit_of(key, shift);
    uint peers = matching_lanes(digit);
    uint rank = members_before(peers), first = 0;
    if (rank == 0) first = atomic_add(&space->next[TEAM_ID][digit], popcount(peers));
    stage(key, k, word_of_lane(first, popcount(~peers & (peers - 1))) + rank, space);
}

// Each lane takes a place with one atomic. That is stable if colliding lanes are served in lane
// order, which the hardware does but does not promise: `is_misplaced` must check the outcome.
INLINE void rank_hopefully(key_t key, uint k, uint shift, local sort_space *space) {
    stage(key, k, atomic_inc(&space->next[TEAM_ID][digit_of(key, shift)]), space);
}

// Whether the staged key at `place` belongs before its left neighbour.
INLINE bool is_misplaced(uint place, uint shift, local sort_space *space) {
    uint left = place - 1;
    key_t key = space->staged.keys[place];
#ifdef PAYLOAD_WORD
    return (digit_of(space->staged.keys[left], shift) == digit_of(key, shift)) &
           (space->origin[left] > space->origin[place]);
#else
    // Bare keys need only be in order by the digits handled so far.
    uint later_bits = KEY_BITS - DIGIT_BITS - shift;
    return (key_t)(space->staged.keys[left] << later_bits) > (key_t)(key << later_bits);
#endif
}

// Whether the warp's keys seem to have few distinct digits. Atomics would then queue up, while
// matching is at its fastest.
INLINE bool digits_are_crowded(key_t key, uint shift) {
    uint digit = digit_of(key, shift);
    return popcount(ballot(digit == word_of_lane(digit, LANE + 1))) >= CROWD;
}

INLINE void rank_tile(const key_t *keys, uint count, uint shift, local sort_space *space) {
    // Working the digits out afresh is cheaper than the registers that would keep them.
    shift = opaque(shift);
    // The check cannot tell padding from keys, so the last tile is never left to hope.
    if (count == TILE && !digits_are_crowded(keys[0], shift)) {
        UNROLL for (uint k = 0; k < ITEMS; k++) rank_hopefully(keys[k], k, shift, space);
    } else {
        UNROLL for (uint k = 0; k < ITEMS; k++) rank_exactly(keys[k], k, shift, space);
    }
}

// Checks this work-item's share of the staged tile.
INLINE bool finds_disorder(uint shift, local sort_space *space) {
    bool disorder = ITEM > 0 && is_misplaced(ITEM, shift, space);
    UNROLL for (uint step = GROUP; step < TILE; step += GROUP)
        disorder |= is_misplaced(ITEM + step, shift, space);
    return disorder;
}

// Gives back the places of a whole tile that failed the check, and ranks it exactly.
INLINE void rank_again(global const key_t *tile, uint shift,
                       local sort_space *space ORDER_PARAMETERS) {
    NO_UNROLL for (uint k = 0; k < ITEMS; k++)
        atomic_dec(&space->next[TEAM_ID][digit_of(ENCODE(tile[key_slot(k)]), shift)]);
    SYNC_GROUP();
    NO_UNROLL for (uint k = 0; k < ITEMS; k++)
        rank_exactly(ENCODE(tile[key_slot(k)]), k, shift, space);
    SYNC_GROUP();
}

#else

// Members with equal digits find each other through a bit mask in local memory. `holders` is all
// zeros before and after.
INLINE void rank_tile(const key_t *keys, uint count, uint shift, local sort_space *space) {
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint digit = digit_of(keys[k], shift);
        atomic_xor(&space->holders[TEAM_ID][digit], 1u << MEMBER);
        SYNC_GROUP();
        uint peers = space->holders[TEAM_ID][digit];
        uint first = space->next[TEAM_ID][digit];
        SYNC_GROUP();

        // Toggling the bits off commutes with the next round toggling its own on.
        uint rank = members_before(peers);
        if (rank == 0) {
            atomic_xor(&space->holders[TEAM_ID][digit], peers);
            space->next[TEAM_ID][digit] = first + popcount(peers);
        }
        stage(keys[k], k, first + rank, space);
    }
}

#endif
