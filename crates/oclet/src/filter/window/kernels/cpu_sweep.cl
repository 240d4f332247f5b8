// Visits every element of a window of any size, chunk by chunk. gpu_sweep.cl explains the method.

#define EACH_STRIP                       \
    for (int row = 0; row < height; row++) \
        for (int column = 0; column < width; column += STRIP)

// The strip's vector `v` in an array with one for all of the tile.
#define HERE [row][column / LANES + v]

#if ORDERS
typedef LANES_OF(int) Counts;

// Adds how many keys of the chunk are below the bounds, for the windows of one strip.
INLINE void count_below(Counts *below, const Lanes *bounds, const Work *strip, Chunk chunk) {
    for (int row = 0; row < chunk.rows; row++, strip += COVERED_COLUMNS) {
        // A comparison gives -1, and even a byte can count to the length of a chunk's row.
        LANES_OF(SIGNED_WORK) found[BLOCK_X];
        EACH_VECTOR found[v] = 0;
        NO_UNROLL for (int k = 0; k < chunk.columns; k++)
            EACH_VECTOR found[v] -= LOAD(strip + k + v * LANES) < bounds[v];
        EACH_VECTOR below[v] += LANES_OF(convert_int)(found[v]);
    }
}
#else
// Adds the chunk's weighted elements, for the windows of one strip.
INLINE void add_weighted(Lanes *results, const Work *strip, Job job, Chunk chunk,
                         global const Work *weights) {
    Lanes sums[BLOCK_X];
    EACH_VECTOR sums[v] = 0;
    for (int row = 0; row < chunk.rows; row++, strip += COVERED_COLUMNS) {
        global const Work *taps = weights + weight_index(job, chunk, row, 0);
        NO_UNROLL for (int k = 0; k < chunk.columns; k++) {
            // A weight of zero keeps even a NaN out.
            if (taps[k] != 0) EACH_VECTOR sums[v] += taps[k] * LOAD(strip + k + v * LANES);
        }
    }
    EACH_VECTOR results[v] += sums[v];
}
#endif

// Takes a group for each tile. The weights are the window's, in row-major order of z, y and x.
KERNEL filter_sweep(JOB_PARAMETERS) {
    JOB
    const Corner at = corner_of(job, get_group_id(0), TILE_X, TILE_Y);
    const int height = tile_height(job, at), width = tile_width(job, at);
    Work tile[COVERED_ROWS * COVERED_COLUMNS] __attribute__((aligned(64)));
    Lanes results[TILE_Y][TILE_X / LANES];
    EACH_STRIP EACH_VECTOR results HERE = NEUTRAL;
#if ORDERS
    Counts below[TILE_Y][TILE_X / LANES];
    EACH_STRIP EACH_VECTOR below HERE = 0;
#endif

    const int chunks = chunk_count(job), sweeps = ORDERS ? WORK_BITS : 1;
    for (int visit = 0; visit < sweeps * chunks; visit++) {
        // 1. Load what the chunk covers. A window's only chunk stays for all sweeps.
        const Chunk chunk = chunk_at(job, visit % chunks);
        const int rows = chunks > 1 || visit == 0 ? height + chunk.rows - 1 : 0;
        for (int row = 0; row < rows; row++) {
            const index_t line = line_at(job, at, chunk.layer, chunk.row + row);
            load_row(tile + row * COVERED_COLUMNS, job, at, line, chunk.column,
                     width + chunk.columns - 1 FEED_ARGUMENTS);
        }

        // 2. Take it into each result. At the end of a rank's sweep, decide the bit.
        EACH_STRIP {
            const Work *strip = tile + row * COVERED_COLUMNS + column;
#if ORDERS
            const Work bit = (ulong)1 << (WORK_BITS - 1 - visit / chunks);
            Lanes bounds[BLOCK_X];
            EACH_VECTOR bounds[v] = results HERE ^ bit;
            count_below(&below[row][column / LANES], bounds, strip, chunk);
            if (visit % chunks == chunks - 1) EACH_VECTOR {
                const Counts is_kept = below HERE <= (int)rank;
                results HERE ^= JOIN(convert_, LANES_OF(WORK))(is_kept) & bit;
                below HERE = 0;
            }
#else
            add_weighted(&results[row][column / LANES], strip, job, chunk, weights);
#endif
        }
    }
    for (int row = 0; row < height; row++)
        for (int column = 0; column < width; column += LANES)
            store_lanes(output, job, at, row, column, results[row][column / LANES]);
}
