#include "blocks/merge_split.cl"

// The keys that a work-item merges. An odd number keeps neighbours on different memory banks.
#define STEPS ((ITEMS - 1) | 1)

DEFINE_SPLIT(split_tile, local, uint)

// Writes the split at the start of each run, and at the end of the last.
KERNEL find_splits(ulong len, ulong run, ulong first_len WRITES(splits)
                       READS(first) READS(second)) {
    WRITER(splits, ulong)
    READER(first, key_t)
    READER(second, key_t)
    ulong number = (ulong)GROUP_ID * GROUP + ITEM, taken = number * run;
    if (taken < len + run)
        splits[number] = split_arrays(first, first_len, second, len - first_len, min(taken, len));
}

// The element at `origin` in the tile's share of the first input, followed by that of the second.
#define FROM_SHARES(left, right, origin)                     \
    *((origin) < first_count ? left + first_start + (origin) \
                             : right + second_start + ((origin) - first_count))

// Makes one tile of the output. `run` is GROUP * STEPS.
KERNEL merge(MERGE_PARAMETERS READS(splits)) {
    MERGE_POINTERS
    READER(splits, ulong)
    local union {
        key_t keys[GROUP * STEPS];
        ushort origins[GROUP * STEPS];
    } space;

    // Phase 1: load the tile's share of each input. Unsorted keys can make splits fall or leap.
    ulong start = run_start(run);
    ulong first_start = splits[GROUP_ID], second_start = start - first_start;
    uint count = run_end(run, len) - start;
    uint first_count = clamp(splits[GROUP_ID + 1], first_start, first_start + count) - first_start;
    key_t keys[STEPS];
    UNROLL for (uint k = 0; k < STEPS; k++) {
        uint origin = min(k * GROUP + ITEM, count - 1);
        keys[k] = FROM_SHARES(first, second, origin);
    }
    UNROLL for (uint k = 0; k < STEPS; k++) space.keys[k * GROUP + ITEM] = keys[k];
    SYNC_GROUP();

    // Phase 2: each work-item merges its consecutive keys. Those past `count` are never written.
    uint taken = min(ITEM * STEPS, count), origins[STEPS];
    uint in_first =
        split_tile(space.keys, first_count, space.keys + first_count, count - first_count, taken);
    uint in_second = first_count + taken - in_first;
    key_t left = SNAPSHOT(key_t, space.keys[min(in_first, count - 1)]);
    key_t right = SNAPSHOT(key_t, space.keys[min(in_second, count - 1)]);
    UNROLL for (uint k = 0; k < STEPS; k++) {
        bool takes_second =
            (in_second < count) & ((in_first >= first_count) | IS_LESS(right, left));
        keys[k] = takes_second ? right : left;
        origins[k] = takes_second ? in_second : in_first;
        key_t next = SNAPSHOT(key_t, space.keys[min(origins[k] + 1, count - 1)]);
        left = takes_second ? left : next;
        right = takes_second ? next : right;
        in_first += !takes_second;
        in_second += takes_second;
    }
    SYNC_GROUP();

    // Phase 3: write consecutive keys from consecutive work-items.
    UNROLL for (uint k = 0; k < STEPS; k++) space.keys[ITEM * STEPS + k] = keys[k];
    SYNC_GROUP();
    UNROLL for (uint k = 0; k < STEPS; k++)
        if (k * GROUP + ITEM < count)
            output[start + k * GROUP + ITEM] = space.keys[k * GROUP + ITEM];

#ifdef payload_t
    // Phase 4: fetch each payload from where its key came.
    SYNC_GROUP();
    UNROLL for (uint k = 0; k < STEPS; k++) space.origins[ITEM * STEPS + k] = origins[k];
    SYNC_GROUP();
    UNROLL for (uint k = 0; k < STEPS; k++) {
        uint place = k * GROUP + ITEM, origin = space.origins[place];
        if (place < count)
            payloads[start + place] = FROM_SHARES(first_payloads, second_payloads, origin);
    }
#endif
}
