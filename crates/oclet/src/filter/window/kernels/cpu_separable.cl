// A short window along y and then one along x, in one pass over memory. The window's last rows are
// kept in a ring, so each is read once.

// Filters a strip. The window's elements lie `pitch` apart in a ring of their number, and the first
// is in slot `first`.
INLINE void filter_strip(Lanes *results, const Work *ring, int pitch, int first, int window,
                         global const Work *taps) {
    EACH_VECTOR results[v] = NEUTRAL;
    NO_UNROLL for (int k = 0, slot = first; k < window; k++) {
        const Work *strip = ring + slot * pitch;
#if WEIGHS
        EACH_VECTOR results[v] += taps[k] * LOAD(strip + v * LANES);
#else
        EACH_VECTOR results[v] = COMBINE(results[v], LOAD(strip + v * LANES));
#endif
        slot = pitch != 1 && slot == window - 1 ? 0 : slot + 1;
    }
    EACH_VECTOR results[v] = SCALED(results[v], window);
}

// Takes a group for each tile. The weights are those along y, and then those along x.
KERNEL filter_separable(JOB_PARAMETERS) {
    JOB
    const Corner at = corner_of(job, get_group_id(0), TILE_X, TILE_Y);
    const int height = tile_height(job, at), width = tile_width(job, at);
    const int covered = ROUND_UP(width + job.x.window - 1, STRIP);
    Work ring[WINDOW_Y * COVERED_COLUMNS] __attribute__((aligned(64)));
    Work middle[COVERED_COLUMNS] __attribute__((aligned(64)));
    Lanes results[BLOCK_X];

    for (int loaded = 0, oldest = 0; loaded < height + job.y.window - 1; loaded++) {
        // 1. Replace the oldest row of the ring.
        const index_t line = line_at(job, at, 0, loaded);
        load_row(ring + oldest * COVERED_COLUMNS, job, at, line, 0, covered FEED_ARGUMENTS);
        oldest = oldest == job.y.window - 1 ? 0 : oldest + 1;
        const int row = loaded - (job.y.window - 1);
        if (row < 0) continue;

        // 2. Filter along y. A column that is beyond a constant border stays that constant.
        for (int column = 0; column < covered; column += STRIP) {
            filter_strip(results, ring + column, COVERED_COLUMNS, oldest, job.y.window, weights);
            EACH_VECTOR STORE(results[v], middle + column + v * LANES);
        }
        if (job.border == BORDER_CONSTANT) {
            const index_t start = job.x.before - at.x, end = start + job.x.len;
            const Work beyond = encode(job.fill, job.inversion);
            for (index_t column = 0; column < start; column++) middle[column] = beyond;
            for (index_t column = end; column < covered; column++) middle[column] = beyond;
        }

        // 3. Filter along x.
        for (int column = 0; column < width; column += STRIP) {
            filter_strip(results, middle + column, 1, 0, job.x.window, weights + job.y.window);
            EACH_VECTOR store_lanes(output, job, at, row, column + v * LANES, results[v]);
        }
    }
}
