// A pass on a CPU: a work-item transforms LANES lines at once, one in each lane of its vectors, in
// a buffer that stays in the core's cache.

// The twiddle factors between two passes are products of one from a short list and one that
// changes after each run of that many elements.
#define RUN 16

// A core does not foresee accesses that are pages apart, so it is told of them this far ahead.
#define AHEAD 16
#if CAN_PREFETCH_LINES
#define PREFETCH(place) PREFETCH_LINE(&(place), false, 1)
// Nor does it follow short lines that are accessed in turns. So a group asks for the next one's.
#define FORESEES_LINES (LEN == WHOLE && LEN <= 256)
#define ELEMENT_OF_NEXT_GROUP(n, strides, type) \
    ((long)strides[RANK - 1] * LANES + (n) * LANES * (int)(sizeof(Pair) / sizeof(type)))
#else
#define FORESEES_LINES 0
#define PREFETCH(place) prefetch(&(place), 1)
#endif

INLINE void foresee_source(const Call *call, const Line *lines, Index n SOURCE_PARAMETERS) {
#ifdef FEED_PARAMETERS
    // An expression has no address.
#elif SOURCE_ACROSS && (SOURCE == FORM_COMPLEX || SOURCE == FORM_ALIGNED_PAIRS)
    UNROLL for (int lane = 0; lane < LANES; lane += LANES - 1) {
        const Line *line = lines + lane;
        const Index position = SOURCE_POSITION(min(n + AHEAD, (Index)(LEN - 1)));
        if (CHIRPS_SOURCE && (position >= call->length || call->makes_filter)) continue;
        PREFETCH(READ(SOURCE == FORM_COMPLEX ? position : 2 * position));
    }
#elif FORESEES_LINES
    const Line *line = lines;
    PREFETCH(SOURCE_LINE[ELEMENT_OF_NEXT_GROUP(n, call->batch_source, SOURCE_TYPE)]);
#endif
}

INLINE void foresee_sink(const Call *call, const Line *lines, Index k) {
#if SINK_ACROSS && (SINK == FORM_COMPLEX || SINK == FORM_ALIGNED_PAIRS)
    UNROLL for (int lane = 0; lane < LANES; lane += LANES - 1) {
        const Index position = SINK_POSITION(min(k + AHEAD, (Index)(LEN - 1)));
        if (CHIRPS_SINK && position >= call->length) continue;
        const Index step = SINK == FORM_COMPLEX ? call->sink_stride : 2;
        PREFETCH(call->sink[lines[lane].sink + position * step]);
    }
#elif FORESEES_LINES
    PREFETCH(call->sink[lines->sink + ELEMENT_OF_NEXT_GROUP(k, call->batch_sink, SINK_TYPE)]);
#endif
}

KERNEL transform(PARAMETERS) {
    TAKE_ARGUMENTS
    local Complex data[PADDED];
    global const int *reversed = (global const int *)(call.tables + REVERSED_AT);
    // Lanes past the last line repeat it.
    Line lanes[LANES];
    EACH_LANE lanes[lane] = line_at(&call, (Count)get_group_id(0) * LANES + lane);
    Complex low[RUN], high = zero();
    if (TWIDDLES_SOURCE || TWIDDLES_SINK) {
        NO_UNROLL for (int n = 0; n < RUN; n++) low[n] = column_root(lanes, n);
    }

    // The rest of each line is the padding of a convolution in several passes.
    const int unpadded = min((Index)LEN, call.length / (Index)SOURCE_STEP + 1);

    // Load.
    const int loaded = CHIRPS_SOURCE && !call.makes_filter ? unpadded : LEN;
    NO_UNROLL for (int n = loaded; n < PADDED; n++) data[CONVOLVES ? n : reversed[n]] = zero();
    NO_UNROLL for (int n = 0; n < loaded; n++) {
        foresee_source(&call, lanes, n SOURCE_ARGUMENTS);
        Complex z = load(&call, lanes, n SOURCE_ARGUMENTS);
        if (TWIDDLES_SOURCE && n % RUN == 0) high = column_root(lanes, n);
        if (TWIDDLES_SOURCE) z = times(z, times(low[n % RUN], high));
#ifdef CHIRP_AT
        z = times(z, in_all_lanes(call.tables[CHIRP_AT + n]));
#endif
        data[CONVOLVES ? n : reversed[n]] = z;
    }

    // Transform. A convolution never needs its spectrum sorted.
#if CONVOLVES
    STAGES_BACKWARDS
#ifndef FILTER_AT
    if (call.makes_filter) {
        NO_UNROLL for (int k = 0; k < PADDED; k++) keep_filter(&call, lanes, k, data[k]);
        return;
    }
#endif
    NO_UNROLL for (int k = 0; k < PADDED; k++) data[k] = filtered(&call, lanes, k, data[k]);
#endif
    STAGES
#ifdef CHIRP_AT
    NO_UNROLL for (int k = 0; k < LEN; k++) {
        data[k] = times(conjugate(data[k]), in_all_lanes(call.tables[CHIRP_AT + k]));
    }
#endif

    // Store.
#if SINK == FORM_FOLDED
    NO_UNROLL for (int k = 0; k <= LEN / 2; k++) {
        store_unfolded(&call, lanes, k, data[k], data[k == 0 ? 0 : LEN - k]);
    }
#else
    NO_UNROLL for (int k = 0; k < (CHIRPS_SINK ? unpadded : LEN); k++) {
        foresee_sink(&call, lanes, k);
        if (TWIDDLES_SINK && k % RUN == 0) high = column_root(lanes, k);
        store(&call, lanes, k, TWIDDLES_SINK ? times(data[k], times(low[k % RUN], high)) : data[k]);
    }
#endif
}
