// One pass of the radix sort: moves keys, and payloads if there are any, into the order of the
// digit at `shift`.
#include "blocks/sort_rank.cl"
#include "blocks/tile.cl"
#if LOOK_BACK
#include "blocks/sort_look_back.cl"
#endif

#define EARLY 0
#define PREFETCH 1

// How many consecutive digits each work-item looks after.
#define OWNED (DIGITS / GROUP)

// The last tile is padded with the greatest key, which a stable sort leaves at the end.
INLINE void load_keys(key_t *keys, global const key_t *from, uint count ORDER_PARAMETERS) {
    from += key_slot(0);
    if (count == TILE) {
        UNROLL for (uint k = 0; k < ITEMS; k++) keys[k] = from[k * TEAM];
    } else {
        UNROLL for (uint k = 0; k < ITEMS; k++)
            keys[k] = is_below(key_slot(0), k * TEAM, count) ? from[k * TEAM] : DECODE((key_t)-1);
    }
    UNROLL for (uint k = 0; k < ITEMS; k++) keys[k] = ENCODE(keys[k]);
}

// Writes the staged keys, and notes where each went.
INLINE void write_keys(global key_t *to, value_t *targets, uint count, uint shift,
                       local sort_space *space ORDER_PARAMETERS) {
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        uint place = k * GROUP + ITEM;
        key_t key = space->staged.keys[place];
        targets[k] = space->displacement[digit_of(key, shift)] + place;
        if (is_below(ITEM, k * GROUP, count)) to[targets[k]] = DECODE(key);
    }
}

#ifdef PAYLOAD_WORD
// Sends each payload after its key. Small ones pass through local memory, in place of the keys,
// so that they are read in order.
INLINE void move_payloads(global const payload_t *from, global payload_t *to,
                          const value_t *targets, uint count, local sort_space *space) {
#if STAGE_PAYLOAD
    payload_t payloads[ITEMS];
    from += ITEM;
    UNROLL for (uint k = 0; k < ITEMS; k++)
        if (is_below(ITEM, k * GROUP, count)) payloads[k] = from[k * GROUP];
    SYNC_GROUP();
    UNROLL for (uint k = 0; k < ITEMS; k++) space->staged.payloads[k * GROUP + ITEM] = payloads[k];
    SYNC_GROUP();
    local const payload_t *source = space->staged.payloads;
#else
    global const payload_t *source = from;
#endif
    UNROLL for (uint k = 0; k < ITEMS; k++)
        if (is_below(ITEM, k * GROUP, count))
            to[targets[k]] = source[space->origin[k * GROUP + ITEM]];
}
#endif

// With look-back each group has one tile. Otherwise each has a run of tiles, and
// counts[digit][run] is the place in the output of the run's first key with that digit.
KERNEL scatter_by_digit(PASS_PARAMETERS READS(keys_in) WRITES(keys_out) PAYLOAD_PARAMETERS) {
    WRITER(counts, value_t)
    READER(keys_in, key_t)
    WRITER(keys_out, key_t)
    PAYLOAD_POINTERS
    local sort_space space;
    value_t output_place[OWNED];

#if LOOK_BACK
    ulong start = run_start(TILE);
#else
    for (uint d = 0; d < OWNED; d++)
        output_place[d] = counts[(ulong)(ITEM * OWNED + d) * GROUP_COUNT + GROUP_ID];
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
#endif
    {
        // Phase 1: load the tile and count each team's digits.
        uint count = tile_len(start, len);
        key_t keys[ITEMS];
        load_keys(keys, keys_in + start, count ORDER_ARGUMENTS);
#if defined(PAYLOAD_WORD) && NVIDIA && PREFETCH
        if (ITEM * 128 < count * sizeof(payload_t)) __asm__ volatile("prefetch.global.L2 [%0];" :: "l"((global const char*)(payloads_in + start) + ITEM * 128));
#endif
        for (uint d = 0; d < DIGITS / TEAM; d++) {
            space.next[TEAM_ID][d * TEAM + MEMBER] = 0;
#if !NVIDIA
            space.holders[TEAM_ID][d * TEAM + MEMBER] = 0;
#endif
        }
        SYNC_GROUP();
        UNROLL for (uint k = 0; k < ITEMS; k++)
            atomic_inc(&space.next[TEAM_ID][digit_of(keys[k], shift)]);
        SYNC_GROUP();

        // Phase 2: turn the counts into places in the sorted tile, by digit and then by team.
        uint digit_count[OWNED], owned_count = 0;
        for (uint d = 0; d < OWNED; d++) {
            digit_count[d] = 0;
            UNROLL for (uint team = 0; team < TEAMS; team++)
                digit_count[d] += space.next[team][ITEM * OWNED + d];
            owned_count += digit_count[d];
        }
#if LOOK_BACK
        output_place[0] = announce_digit(owned_count, shift, counts, &space.scan);
#endif
        value_t all;
        uint first_place = group_scan(owned_count, &all, &space.scan);
        for (uint d = 0, place = first_place; d < OWNED; d++) {
            UNROLL for (uint team = 0; team < TEAMS; team++) {
                uint team_count = space.next[team][ITEM * OWNED + d];
                space.next[team][ITEM * OWNED + d] = place;
                place += team_count;
            }
        }
        SYNC_GROUP();

        // Phase 3: sort the tile into local memory.
#if LOOK_BACK && EARLY == 1
        if (GROUP_ID > 0) output_place[0] = look_back_digit(owned_count, shift, counts);
#endif
        rank_tile(keys, count, shift, &space);
#if LOOK_BACK && EARLY == 2
        if (GROUP_ID > 0) output_place[0] = look_back_digit(owned_count, shift, counts);
#endif
#if NVIDIA
        SYNC_GROUP();
        bool disorder = finds_disorder(shift, &space);
#endif

        // Phase 4: find where each digit's keys go in the output.
#if LOOK_BACK && !EARLY
        if (GROUP_ID > 0) output_place[0] = look_back_digit(owned_count, shift, counts);
#endif
        for (uint d = 0, place = first_place; d < OWNED; d++) {
            space.displacement[ITEM * OWNED + d] = output_place[d] - place;
            output_place[d] += digit_count[d];
            place += digit_count[d];
        }
#if NVIDIA
        if (any_in_group(disorder)) {
            rank_again(keys_in + start, shift, &space ORDER_ARGUMENTS);
        }
#else
        SYNC_GROUP();
#endif

        // Phase 5: write the keys, then their payloads.
        value_t targets[ITEMS];
        write_keys(keys_out, targets, count, shift, &space ORDER_ARGUMENTS);
#ifdef PAYLOAD_WORD
        move_payloads(payloads_in + start, payloads_out,
                      targets, count, &space);
#endif
    }
}
