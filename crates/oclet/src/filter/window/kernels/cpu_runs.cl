// The mean or an extreme of a long window along one axis. gpu_runs.cl explains the method.

// Completes neighbours along x, which hold the ends of a run, with the starts of the next.
INLINE void add_starts(global Value *results, const Work *starts, int count, int window, Job job) {
    int k = 0;
    for (; IS_DENSE && k + LANES <= count; k += LANES) {
        const Lanes ends = encode_lanes(RESULTS_AT(results + k), job.inversion);
        const Lanes whole = COMBINE(ends, SCALED(LOAD(starts + k), window));
        RESULTS_AT(results + k) = decode_lanes(whole, job.inversion);
    }
    NO_UNROLL for (; k < count; k++) {
        global Value *result = results + k * job.x.places;
        const Work end = encode(*result, job.inversion);
        *result = decode(COMBINE(end, SCALED(starts[k], window)), job.inversion);
    }
}

#if ALONG_X
// Takes a group for each tile, which is one row of as many whole runs as cover TILE_X.
KERNEL filter_runs(JOB_PARAMETERS) {
    JOB
    const int window = job.x.window, width = ROUND_UP(TILE_X, window);
    const Corner at = corner_of(job, get_group_id(0), width, 1);
    const index_t line = line_at(job, at, 0, 0);
    Work elements[TILE_X] __attribute__((aligned(64)));

    for (int run = 0; run < min(job.x.len - at.x, (index_t)width); run += window) {
        const int count = min(job.x.len - at.x - run, (index_t)window);
        global Value *results = output + place_at(job, at, 0, run);

        // 1. Walk back through the run, and keep each of its ends in the output.
        Work ending = NEUTRAL;
        for (int first = (window - 1) / TILE_X * TILE_X; first >= 0; first -= TILE_X) {
            const int loaded = min(window - first, TILE_X);
            load_row(elements, job, at, line, run + first, loaded FEED_ARGUMENTS);
            for (int k = loaded - 1; k >= 0; k--) {
                ending = COMBINE(ending, elements[k]);
                const Value end = decode(SCALED(ending, window), job.inversion);
                if (first + k < count) results[(first + k) * job.x.places] = end;
            }
        }

        // 2. Walk on through the next run, and add each of its starts.
        Work starting = NEUTRAL;
        for (int first = 1; first < count; first += TILE_X) {
            const int loaded = min(count - first, TILE_X);
            load_row(elements, job, at, line, run + window - 1 + first, loaded FEED_ARGUMENTS);
            for (int k = 0; k < loaded; k++)
                elements[k] = starting = COMBINE(starting, elements[k]);
            add_starts(results + first * job.x.places, elements, loaded, window, job);
        }
    }
}
#else
// Takes a group for each tile, which is TILE_X wide and one run high.
KERNEL filter_runs(JOB_PARAMETERS) {
    JOB
    const int window = job.y.window;
    const Corner at = corner_of(job, get_group_id(0), TILE_X, window);
    const int height = min(job.y.len - at.y, (index_t)window), width = tile_width(job, at);
    const int columns = min(job.x.len - at.x, (index_t)TILE_X);
    Work elements[TILE_X] __attribute__((aligned(64)));
    Work running[TILE_X] __attribute__((aligned(64)));

    // 1. Walk back through the run, and keep each of its ends in the output.
    for (int column = 0; column < width; column++) running[column] = NEUTRAL;
    for (int row = window - 1; row >= 0; row--) {
        load_row(elements, job, at, line_at(job, at, 0, row), 0, width FEED_ARGUMENTS);
        for (int column = 0; column < width; column += LANES) {
            const Lanes ending = COMBINE(LOAD(running + column), LOAD(elements + column));
            STORE(ending, running + column);
            if (row < height) store_lanes(output, job, at, row, column, SCALED(ending, window));
        }
    }

    // 2. Walk on through the next run, and add each of its starts.
    for (int column = 0; column < width; column++) running[column] = NEUTRAL;
    for (int row = 1; row < height; row++) {
        load_row(elements, job, at, line_at(job, at, 0, window - 1 + row), 0, width FEED_ARGUMENTS);
        for (int column = 0; column < width; column += LANES)
            STORE(COMBINE(LOAD(running + column), LOAD(elements + column)), running + column);
        add_starts(output + place_at(job, at, row, 0), running, columns, window, job);
    }
}
#endif
