#include "blocks/summary_tiles.cl"
#include "blocks/keys.cl"
#if LOOK_BACK
#include "blocks/look_back.cl"
#else
#include "blocks/partials.cl"
#endif

// The tails among a work-item's `keys`. The tile starts at `from`, `left` keys before the end.
INLINE ulong tails_of_keys(const key_t *keys, global const key_t *from, ulong left) {
    uint count = (uint)min(left, (ulong)TILE), followed = (uint)min(left - 1, (ulong)TILE);

    // A neighbour has just loaded the key after each packet, so it comes from the cache.
    key_t following[PACKETS];
    UNROLL for (uint row = 0; row < PACKETS; row++)
        following[row] = from[min((uint)slot(row * PACK) + PACK, followed)];

    ulong tails = 0;
    UNROLL for (uint k = 0; k < ITEMS; k++) {
        key_t next = (k + 1) % PACK ? keys[(k + 1) % ITEMS] : following[k / PACK];
        bool is_tail = holds(k, followed) ? keys_differ(keys[k], next) : holds(k, count);
        tails |= (ulong)is_tail << k;
    }
    return tails;
}

// Declares `count`, `items` and `tails` for the tile at `start`.
#define LOAD_KEYED_TILE()                                                   \
    uint count = tile_len(start, len);                                      \
    LOAD_INPUTS()                                                           \
    ulong tails = tails_of_keys(in0_tile, in0 + start, len - start);        \
    item_t items[ITEMS];                                                    \
    UNROLL for (uint k = 0; k < ITEMS; k++) items[k] = MAPPED_OR(no_item());

#if !LOOK_BACK
// Writes the summary of each group's run to partials[group].
KERNEL reduce_runs(ulong len, ulong run WRITES(partials) SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(partials, summary_t)
    local tile_space space;
    summary_t of_run = no_summary();
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) {
        LOAD_KEYED_TILE()
        summary_t packets[PACKETS];
        of_run = combine(of_run, summarise_tile(items, tails, packets, &space));
        SYNC_GROUP();
    }
    if (ITEM == 0) partials[GROUP_ID] = of_run;
}
#endif

#if IS_SCAN

KERNEL scan_by_key(SCAN_BY_KEY_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(output, item_t)
    local tile_space space;

#if LOOK_BACK
    LOOK_BACK_STATE(neighbours)
    ulong start = run_start(TILE);
#else
    READER(carries, summary_t)
    summary_t earlier_runs = carries[GROUP_ID], earlier_tiles = no_summary();
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
#endif
    {
        // Phase 1: load the tile and find its tails.
        LOAD_KEYED_TILE()

        // Phase 2: scan within the tile.
        summary_t packets[PACKETS], of_tile = summarise_tile(items, tails, packets, &space);
#if LOOK_BACK
        start_look_back(of_tile, neighbours);
#endif
        item_t in_tile[ITEMS], results[ITEMS];
        scan_packets(items, tails, packets, exclusive, in_tile);
        SYNC_GROUP();

        // Phase 3: continue the segment that earlier tiles left open, and store.
#if LOOK_BACK
        summary_t before = finish_look_back(neighbours);
#else
        summary_t before = combine(earlier_runs, earlier_tiles);
        earlier_tiles = combine(earlier_tiles, of_tile);
#endif
        carry_into_tile(open_total(before), in_tile, tails, packets, results);
        store_in1(results, output + start, count);
    }
}

#else

KERNEL reduce_by_key(REDUCE_BY_KEY_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(found, ulong)
    WRITER(distinct, key_t)
    WRITER(totals, item_t)
    local union {
        tile_space scan;
        struct {
            key_t key[TILE];
#if HAS_TOTALS
            item_t total[TILE];
#endif
        } staged;
    } space;

#if LOOK_BACK
    LOOK_BACK_STATE(neighbours)
    ulong start = run_start(TILE);
#else
    READER(carries, summary_t)
    summary_t earlier_runs = carries[GROUP_ID], earlier_tiles = no_summary();
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
#endif
    {
        // Phase 1: load the tile and find its tails.
        LOAD_KEYED_TILE()

        // Phase 2: rank the tails within the tile, and the tile among the others.
        summary_t packets[PACKETS], of_tile = summarise_tile(items, tails, packets, &space.scan);
        SYNC_GROUP();
#if LOOK_BACK
        start_look_back(of_tile, neighbours);
#endif

        // Phase 3: line up the key and the total at each tail in local memory.
        item_t in_tile[ITEMS];
        scan_packets(items, tails, packets, false, in_tile);
        UNROLL for (uint row = 0; row < PACKETS; row++) {
            uint rank = packets[row].tails;
            UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++) {
                if (tails >> k & 1) {
                    space.staged.key[rank] = in0_tile[k];
#if HAS_TOTALS
                    space.staged.total[rank] = in_tile[k];
#endif
                    rank++;
                }
            }
        }
        SYNC_GROUP();
#if LOOK_BACK
        summary_t before = finish_look_back(neighbours);
#else
        summary_t before = combine(earlier_runs, earlier_tiles);
        earlier_tiles = combine(earlier_tiles, of_tile);
#endif

        // Phase 4: write them from consecutive work-items. The first began in earlier tiles.
        ulong first = before.tails;
        uint written = (uint)min((ulong)of_tile.tails, room - min(room, first));
        UNROLL for (uint step = 0; step < TILE; step += GROUP) {
            if (is_below(ITEM, step, written)) {
                distinct[first + ITEM + step] = space.staged.key[ITEM + step];
#if HAS_TOTALS
                item_t total = space.staged.total[ITEM + step];
                if (ITEM + step == 0) total = combine_items(open_total(before), total);
                totals[first + ITEM + step] = total;
#endif
            }
        }
        if (ITEM == 0 && start + count == len) *found = first + of_tile.tails;
#if !LOOK_BACK
        SYNC_GROUP();
#endif
    }
}

#endif
