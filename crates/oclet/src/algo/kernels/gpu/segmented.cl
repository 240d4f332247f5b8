#include "blocks/summary_tiles.cl"
#include "blocks/segments.cl"
#if LOOK_BACK
#include "blocks/look_back.cl"
#endif

// The most steps in a piece, as the host has cut them.
#define STRIDE (TILE - PACK)

// Where a piece's elements lie in a tile.
//
// The tile starts at a whole packet of memory, for wide accesses. It also starts at least one place
// early, so that a segment which ends at the cut has a place for its tail.
typedef struct {
    // The position of the tile's first place. It may have wrapped below 0.
    ulong origin;
    uint from, to;
} window_t;

INLINE window_t window_of(global const item_t *values, ulong start, ulong end) {
    uint from = 1 + (uint)(((size_t)values / sizeof(item_t) + start - 1) % PACK);
    window_t window = {start - from, from, from + (uint)(end - start)};
    return window;
}

INLINE bool has_places(window_t window, uint k, uint count) {
    uint place = slot(k);
    return (place >= window.from) & (place + count <= window.to);
}

INLINE bool moves_row_wide(global const item_t *array, window_t window, uint row) {
    size_t address = (size_t)array + window.origin * sizeof(item_t);
    return address % __alignof__(in0_packet) == 0 && has_places(window, row * PACK, PACK);
}

// Places outside the window get the identity. The wide loads all start before any is waited for.
INLINE void load_window(item_t *items, global const item_t *values, window_t window) {
    UNROLL for (uint row = 0; row < PACKETS; row++) {
        in0_packet packet;
        UNROLL for (uint k = 0; k < PACK; k++) packet.element[k] = no_item();
        global const item_t *from = values + (window.origin + slot(row * PACK));
        if (moves_row_wide(values, window, row))
            packet.bits = ((global const in0_packet *)from)->bits;
        UNROLL for (uint k = 0; k < PACK; k++) items[row * PACK + k] = packet.element[k];
    }
    UNROLL for (uint row = 0; row < PACKETS; row++) {
        if (moves_row_wide(values, window, row)) continue;
        UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++)
            if (has_places(window, k, 1)) items[k] = values[window.origin + slot(k)];
    }
}

INLINE void store_window(const item_t *items, global item_t *output, window_t window) {
    UNROLL for (uint row = 0; row < PACKETS; row++) {
        global item_t *to = output + (window.origin + slot(row * PACK));
        if (moves_row_wide(output, window, row)) {
            in0_packet packet;
            UNROLL for (uint k = 0; k < PACK; k++) packet.element[k] = items[row * PACK + k];
            ((global in0_packet *)to)->bits = packet.bits;
        } else {
            UNROLL for (uint k = row * PACK; k < (row + 1) * PACK; k++)
                if (has_places(window, k, 1)) output[window.origin + slot(k)] = items[k];
        }
    }
}

// The bits of each work-item's `tails`.
#define MARK_WORDS ((ITEMS + 31) / 32)
typedef struct {
    uint word[MARK_WORDS][GROUP];
} marks_t;

// The place of a segment's tail, or TILE if it is empty. The first segment of a piece always has
// one, since its elements may lie in earlier pieces.
INLINE uint tail_place(global const offset_t *offsets, ulong segment, cut_t from, window_t window) {
    offset_t start = offsets[segment], end = offsets[segment + 1];
    bool has_tail = (start < end) | (segment == from.segment);
    return has_tail ? (uint)(end - 1 - window.origin) : TILE;
}

// Loads the piece between two cuts into `items`, and returns the work-item's tails.
INLINE ulong load_piece(item_t *items, global const item_t *values, global const offset_t *offsets,
                        cut_t from, cut_t to, window_t window, local marks_t *marks) {
    UNROLL for (uint w = 0; w < MARK_WORDS; w++) marks->word[w][ITEM] = 0;
    SYNC_GROUP();

    load_window(items, values, window);
    for (ulong segment = from.segment + ITEM; segment < to.segment; segment += GROUP) {
        uint place = tail_place(offsets, segment, from, window);
        uint owner = place / PACK % GROUP, k = place / (PACK * GROUP) * PACK + place % PACK;
        if (place < TILE) atomic_or(&marks->word[k / 32][owner], 1u << k % 32);
    }
    SYNC_GROUP();

    ulong tails = 0;
    UNROLL for (uint w = 0; w < MARK_WORDS; w++)
        tails |= (ulong)SNAPSHOT(uint, marks->word[w][ITEM]) << 32 * w;
    return tails;
}

#if IS_SCAN

#if !LOOK_BACK
// It reads only the elements after the run's last tail.
KERNEL reduce_runs(REDUCE_RUNS_PARAMETERS) {
    SNIPPET_POINTERS
    CUT_POINTERS
    WRITER(partials, summary_t)
    local tile_space space;
    cut_t from = CUT(run_start(run)), to = CUT(run_end(run, len));
    summary_t of_run = summary_of(to.segment > from.segment, no_item());
    for (ulong start = open_start(offsets, from, to); start < to.element; start += STRIDE) {
        item_t items[ITEMS];
        load_window(items, in0, window_of(in0, start, min(start + STRIDE, to.element)));
        summary_t packets[PACKETS];
        of_run = combine(of_run, summarise_tile(items, 0, packets, &space));
        SYNC_GROUP();
    }
    if (ITEM == 0) partials[GROUP_ID] = of_run;
}
#endif

KERNEL scan_segments(SCAN_SEGMENTS_PARAMETERS) {
    SNIPPET_POINTERS
    CUT_POINTERS
    WRITER(output, item_t)
    local tile_space space;
    local marks_t marks;

#if LOOK_BACK
    LOOK_BACK_STATE(neighbours)
    ulong piece = GROUP_ID;
#else
    READER(carries, summary_t)
    summary_t earlier_runs = carries[GROUP_ID], earlier_tiles = no_summary();
    for (ulong piece = run_start(run); piece < run_end(run, len); piece++)
#endif
    {
        // Phase 1: load the piece and mark its tails.
        cut_t from = CUT(piece), to = CUT(piece + 1);
        window_t window = window_of(in0, from.element, to.element);
        item_t items[ITEMS], in_tile[ITEMS], results[ITEMS];
        ulong tails = load_piece(items, in0, offsets, from, to, window, &marks);

        // Phase 2: scan within the tile.
        summary_t packets[PACKETS], of_tile = summarise_tile(items, tails, packets, &space);
#if LOOK_BACK
        start_look_back(of_tile, neighbours);
#endif
        scan_packets(items, tails, packets, exclusive, in_tile);
        SYNC_GROUP();

        // Phase 3: continue the segment that earlier pieces left open, and store.
#if LOOK_BACK
        summary_t before = finish_look_back(neighbours);
#else
        summary_t before = combine(earlier_runs, earlier_tiles);
        earlier_tiles = combine(earlier_tiles, of_tile);
#endif
        carry_into_tile(open_total(before), in_tile, tails, packets, results);
        store_window(results, output, window);
    }
}

#else

// How many pieces in a row have no tail, from the one between these cuts on.
INLINE ulong pieces_without_tail(global const offset_t *offsets, cut_t from, cut_t to) {
    if (to.segment > from.segment || to.element == from.element) return 0;
    return (offsets[from.segment + 1] - from.element) / STRIDE;
}

// Sums up such pieces for an operator that commutes, with no barrier until the end.
INLINE summary_t summarise_unordered(global const item_t *values, ulong start, uint pieces,
                                     local group_space *space) {
    item_t own = no_item();
    for (uint piece = 0; piece < pieces; piece++, start += STRIDE) {
        item_t items[ITEMS];
        load_window(items, values, window_of(values, start, start + STRIDE));
        item_t in_piece = items[0];
        UNROLL for (uint k = 1; k < ITEMS; k++) in_piece = combine_items(in_piece, items[k]);
        own = combine_items(own, in_piece);
    }
    summary_t of_all;
    group_scan(summary_of(0, own), &of_all, space);
    return of_all;
}

KERNEL reduce_segments(REDUCE_SEGMENTS_PARAMETERS) {
    SNIPPET_POINTERS
    CUT_POINTERS
    WRITER(partials, summary_t)
    WRITER(output, item_t)
    local union {
        tile_space scan;
        item_t staged[TILE];
    } space;
    local marks_t marks;

    summary_t earlier_tiles = no_summary();
    for (ulong piece = run_start(run), end = run_end(run, len); piece < end; piece++) {
        cut_t from = CUT(piece), to = CUT(piece + 1);
#if COMMUTATIVE
        // The inside of a long segment is a plain reduction.
        uint inside = (uint)min(pieces_without_tail(offsets, from, to), end - piece);
        if (inside) {
            summary_t of_inside = summarise_unordered(in0, from.element, inside, &space.scan.group);
            earlier_tiles = combine(earlier_tiles, of_inside);
            piece += inside - 1;
            SYNC_GROUP();
            continue;
        }
#endif

        // Phase 1: load the piece and mark its tails.
        window_t window = window_of(in0, from.element, to.element);
        item_t items[ITEMS], in_tile[ITEMS];
        ulong tails = load_piece(items, in0, offsets, from, to, window, &marks);

        // Phase 2: scan within the tile, and leave the total at each tail in local memory.
        summary_t packets[PACKETS], of_tile = summarise_tile(items, tails, packets, &space.scan);
        SYNC_GROUP();
        if (tails) {
            scan_packets(items, tails, packets, false, in_tile);
            UNROLL for (uint k = 0; k < ITEMS; k++)
                if (tails >> k & 1) space.staged[slot(k)] = in_tile[k];
        }
        SYNC_GROUP();

        // Phase 3: consecutive work-items write the totals of consecutive segments.
        for (ulong segment = from.segment + ITEM; segment < to.segment; segment += GROUP) {
            uint place = tail_place(offsets, segment, from, window);
            item_t total = place < TILE ? space.staged[place] : no_item();
            if (segment == from.segment) total = combine_items(open_total(earlier_tiles), total);
            output[segment] = total;
        }
        earlier_tiles = combine(earlier_tiles, of_tile);
        SYNC_GROUP();
    }
    if (ITEM == 0) partials[GROUP_ID] = earlier_tiles;
}

#endif
