// A product on a CPU, or one with many columns on a GPU. A work-item goes through the entries of one
// tile in order, for a strip of the columns. The host has also defined:
//
//   STRIP       the columns in a strip, which is at most `width`
//   DIAGONAL    1 to add up each row's entries on the diagonal, with no x

KERNEL multiply_streamed(PRODUCT_PARAMETERS) {
    PRODUCT_ARRAYS
    ulong item = (ulong)GROUP_ID * GROUP + ITEM, strips = (width + STRIP - 1) / STRIP;
    ulong tile = item / strips, own_column = (item - tile * strips) * STRIP;
    if (tile >= TILE_COUNT) return;
    uint2 start = TILE_START(tile), stop = TILE_START(tile + 1);

    // A last strip that is too narrow reaches back, and drops the columns that are not its own.
    ulong column = min(own_column, width - STRIP);
    uint foreign = STRIP > 1 ? (uint)(own_column - column) : 0;
#if !DIAGONAL
    x += column;
#endif

    uint entry = start.y;
    for (uint row = start.x; row < stop.x + LONG_ROWS; row++) {
        value_t sums[STRIP];
        UNROLL for (uint nth = 0; nth < STRIP; nth++) sums[nth] = 0;
        for (uint end = row < stop.x ? offsets[row + 1] : stop.y; entry < end; entry++) {
#if DIAGONAL
            if (columns[entry] == row) sums[0] += values[entry];
#else
            value_t factor = values[entry];
            global const value_t *line = x + columns[entry] * width;
            UNROLL for (uint nth = 0; nth < STRIP; nth++) sums[nth] += times(factor, line[nth]);
#endif
        }
        global value_t *out = (row < stop.x ? y + row * width : carries + tile * width) + column;
        UNROLL for (uint nth = 0; nth < STRIP; nth++) {
            if (nth >= foreign) out[nth] = sums[nth];
        }
    }
}
