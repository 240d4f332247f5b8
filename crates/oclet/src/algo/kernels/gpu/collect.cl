#include "blocks/collected.cl"
#include "blocks/tile.cl"

// Takes one atomic in global memory for each tile that has something to give.
KERNEL collect(COLLECT_PARAMETERS) {
    COLLECT_POINTERS
    local uint kept_in_tile, tile_place;
    if (ITEM == 0) kept_in_tile = 0;
    SYNC_GROUP();

    for (ulong start = run_start(run); start < run_end(run, len); start += TILE) {
        // Phase 1: test the tile, and give each work-item places within it.
        uint count = tile_len(start, len);
        LOAD_INPUTS()
        ulong keep = 0;
        UNROLL for (uint k = 0; k < ITEMS; k++) keep |= (ulong)MAPPED_OR(0) << k;
        uint place = keep ? atomic_add(&kept_in_tile, (uint)popcount(keep)) : 0;
        SYNC_GROUP();

        // Phase 2: give the tile places in the output.
        if (ITEM == 0) {
            tile_place = kept_in_tile ? atomic_add(filled, kept_in_tile) : 0;
            kept_in_tile = 0;
        }
        SYNC_GROUP();

        // Phase 3: write.
        if (keep) {
            place += tile_place;
            UNROLL for (uint k = 0; k < ITEMS; k++) {
                if (keep >> k & 1) {
                    PUT(place, in0_tile[k], start + slot(k))
                    place++;
                }
            }
        }
    }
}
