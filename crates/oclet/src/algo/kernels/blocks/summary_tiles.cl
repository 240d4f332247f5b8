// Scans a tile within its segments, on a GPU. Bit k of `tails` says whether the work-item's k-th
// element is a tail. The rules of group_scan.cl apply.
#pragma once
#include "summaries.cl"
#include "tile.cl"
#include "tile_scan.cl"

// Gives each packet the summary of those before it in the tile, and returns that of the tile.
INLINE summary_t summarise_tile(const item_t *items, ulong tails, summary_t *packets,
                                local tile_space *space) {
    UNROLL for (uint row = 0; row < PACKETS; row++) {
        item_t open = no_item();
        UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++) {
            open = k % PACK ? combine_items(open, items[k]) : items[k];
            if (tails >> k & 1) open = no_item();
        }
        packets[row] = summary_of(popcount((uint)(tails >> row * PACK) % (1u << PACK)), open);
    }
    return tile_scan(packets, space);
}

// Gives each element the running total of its segment, as far as that lies in the tile.
INLINE void scan_packets(const item_t *items, ulong tails, const summary_t *packets, bool exclusive,
                         item_t *totals) {
    UNROLL for (uint row = 0; row < PACKETS; row++) {
        item_t open = open_total(packets[row]);
        UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++) {
            item_t after = combine_items(open, items[k]);
            totals[k] = exclusive ? open : after;
            open = tails >> k & 1 ? no_item() : after;
        }
    }
}

// Puts the open total of earlier tiles before the totals of the tile's first segment.
INLINE void carry_into_tile(item_t carry, const item_t *totals, ulong tails,
                            const summary_t *packets, item_t *results) {
    UNROLL for (uint row = 0; row < PACKETS; row++) {
        bool is_first = packets[row].tails == 0;
        UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++) {
            results[k] = is_first ? combine_items(carry, totals[k]) : totals[k];
            if (tails >> k & 1) is_first = false;
        }
    }
}
