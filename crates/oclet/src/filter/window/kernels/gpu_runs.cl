// The mean or an extreme of a long window along one axis, by the method of van Herk, Gil and Werman.
//
// The axis is cut into *runs* as long as the window. Each window is then the end of one run and the
// start of the next, so a result takes three steps whatever the length. Nothing is subtracted, so
// rounding errors and NaN stay within their own windows.
//
// A work-item takes one run: along x if ALONG_X is 1, and otherwise along y.

// How many loads a work-item starts before it waits for the first.
#define BATCH 8

// Fetches the elements from `first` on, counted from the start of the run.
INLINE void fetch_batch(Work *batch, Job job, Corner at, int first FEED_PARAMETERS) {
    index_t lines[BATCH], positions[BATCH];
    UNROLL for (int k = 0; k < BATCH; k++) {
        lines[k] = ALONG_X ? at.line + at.y * job.y.lines : line_at(job, at, 0, first + k);
        positions[k] = ALONG_X ? position_at(job, at, first + k) : at.x;
    }
    UNROLL for (int k = 0; k < BATCH; k++)
        batch[k] = fetch(job, lines[k], positions[k] FEED_ARGUMENTS);
}

// Takes a work-item for each of the `tiles`, which are the runs.
KERNEL filter_runs(JOB_PARAMETERS) {
    if (get_global_id(0) >= tiles) return;
    JOB
    const Axis axis = ALONG_X ? job.x : job.y;
    const Corner at = corner_of(job, get_global_id(0), job.x.window, job.y.window);
    const int count = min((index_t)axis.window, axis.len - (ALONG_X ? at.x : at.y));
    output += place_at(job, at, 0, 0);
    Work batch[BATCH], ends[BATCH];

    // 1. Walk back through the run, and keep each of its ends in the output.
    Work ending = NEUTRAL;
    for (int first = axis.window - BATCH; first > -BATCH; first -= BATCH) {
        fetch_batch(batch, job, at, first FEED_ARGUMENTS);
        UNROLL for (int k = BATCH - 1; k >= 0; k--) {
            ending = COMBINE(ending, batch[k]);
            const Value end = decode(SCALED(ending, axis.window), job.inversion);
            if (is_within(first + k, count)) output[(first + k) * axis.places] = end;
        }
    }

    // 2. Walk on through the next run, and add each of its starts.
    Work starting = NEUTRAL;
    for (int first = 1; first < count; first += BATCH) {
        fetch_batch(batch, job, at, axis.window - 1 + first FEED_ARGUMENTS);
        UNROLL for (int k = 0; k < BATCH; k++)
            ends[k] = encode(output[min(first + k, count - 1) * axis.places], job.inversion);
        UNROLL for (int k = 0; k < BATCH; k++) {
            starting = COMBINE(starting, batch[k]);
            Work result = COMBINE(ends[k], SCALED(starting, axis.window));
            if (first + k < count) output[(first + k) * axis.places] = decode(result, job.inversion);
        }
    }
}
