// The mean or an extreme of a long window along y, by the method of runs.cl, a row at a time.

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
        global Value *results = output + place_at(job, at, row, 0);
        for (int column = 0; column < columns; column++) {
            running[column] = COMBINE(running[column], elements[column]);
            global Value *result = results + column * job.x.places;
            const Work ending = encode(*result, job.inversion);
            *result = decode(COMBINE(ending, SCALED(running[column], window)), job.inversion);
        }
    }
}
