#include "blocks/tile.cl"
#include "blocks/tile_scan.cl"
#if LOOK_BACK
#include "blocks/look_back.cl"
#else
#include "blocks/partials.cl"
#include "blocks/reduce_tiles.cl"
#endif

// Scans in0 into `output`, or `output` in place.
KERNEL scan(CARRY_PARAMETERS, uint exclusive, uint in_place WRITES(output) SNIPPET_PARAMETERS) {
    SNIPPET_POINTERS
    WRITER(output, value_t)
    if (in_place) in0 = output;
    local tile_space space;

#if LOOK_BACK
    LOOK_BACK_STATE(neighbours)
    ulong start = run_start(TILE);
#else
    READER(carries, value_t)
    // The run's own total is kept apart, or small terms would vanish in the carry's rounding.
    value_t earlier_runs = carries[GROUP_ID], earlier_tiles = identity();
    for (ulong start = run_start(run); start < run_end(run, len); start += TILE)
#endif
    {
        // Phase 1: load the tile and total each packet. Each phase has an array of its own,
        // because NVIDIA's compiler loses structs when one array is scanned in place.
        uint count = tile_len(start, len);
        LOAD_INPUTS()
        value_t items[ITEMS], packets[PACKETS], in_tile[ITEMS], results[ITEMS];
        UNROLL for (uint k = 0; k < ITEMS; k++) {
            items[k] = MAPPED_OR(identity());
            packets[k / PACK] = k % PACK ? combine(packets[k / PACK], items[k]) : items[k];
        }

        // Phase 2: find what comes before each packet in the tile, and scan within the packets.
        value_t total = tile_scan(packets, &space);
#if LOOK_BACK
        start_look_back(total, neighbours);
#endif
        UNROLL for (uint row = 0; row < PACKETS; row++) {
            value_t running = packets[row];
            UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++) {
                value_t before = running;
                running = combine(before, items[k]);
                in_tile[k] = exclusive ? before : running;
            }
        }
        SYNC_GROUP();

        // Phase 3: add what comes before the tile, and store.
#if LOOK_BACK
        value_t carry = finish_look_back(neighbours);
#else
        value_t carry = combine(earlier_runs, earlier_tiles);
        earlier_tiles = combine(earlier_tiles, total);
#endif
        UNROLL for (uint k = 0; k < ITEMS; k++) results[k] = combine(carry, in_tile[k]);
        store_in0(results, output + start, count);
    }
}
