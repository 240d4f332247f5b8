// Where the lines of a pass lie, and how their elements are read and written.
//
// pass/mod.rs defines the terms, and pass/source.rs the macros. A `Line` here is one that the pass
// transforms, which is a part of a whole line if the transform takes several passes.

// `READ` gives an element of a whole line, from an expression or from an array.
#ifdef FEED_PARAMETERS
#define SOURCE_PARAMETERS FEED_PARAMETERS
#define SOURCE_ARGUMENTS FEED_ARGUMENTS
#define READ(position) feed(line->whole, position FEED_ARGUMENTS)
#else
#define SOURCE_PARAMETERS , global const uchar *source_base, ulong source_offset
#define SOURCE_ARGUMENTS , source_base, source_offset
#define SOURCE_LINE ((global const SOURCE_TYPE *)(source_base + source_offset) + line->source)
#define READ(position) SOURCE_LINE[(position) * call->source_stride]
#endif

// The kernel's arguments.
typedef struct {
    global SINK_TYPE *sink;
    global const Pair *tables, *filter;
    global Pair *new_filter;
    bool makes_filter;
    Count lines, inner;
    Index length;
    Period twice_length;
    Scalar source_sign;
    Pair scale;
    Index source_stride, sink_stride;
    Count batch_len[RANK];
    Index batch_source[RANK], batch_sink[RANK];
} Call;

// The bits of `flags`.
#define CONJUGATES_SOURCE 1
#define CONJUGATES_SINK 2
#define MAKES_FILTER 4

// The source and the sink may be one array, so neither is `restrict`.
#define BATCH_PARAMETERS(axis) , ulong len_##axis, ulong source_##axis, ulong sink_##axis
#define PARAMETERS                                                                               \
    global uchar *sink_base, ulong sink_offset READS(tables) READS(filter) WRITES(new_filter),   \
        uint flags, uint whole_length, ulong lines, ulong inner, SCALAR quarter_angle,           \
        SCALAR scale, ulong source_stride, ulong sink_stride                                     \
        EACH_BATCH_AXIS(BATCH_PARAMETERS) SOURCE_PARAMETERS

#define TAKE_BATCH_AXIS(axis)                         \
    call.batch_len[axis] = (Count)len_##axis;         \
    call.batch_source[axis] = (Index)source_##axis;   \
    call.batch_sink[axis] = (Index)sink_##axis;
#define TAKE_ARGUMENTS                                                      \
    Call call;                                                              \
    call.sink = (global SINK_TYPE *)(sink_base + sink_offset);              \
    call.tables = (global const Pair *)(tables_base + tables_offset);       \
    call.filter = (global const Pair *)(filter_base + filter_offset);       \
    call.new_filter = (global Pair *)(new_filter_base + new_filter_offset); \
    call.makes_filter = (flags & MAKES_FILTER) != 0;                        \
    call.lines = (Count)lines;                                              \
    call.inner = HAS_INNER ? (Count)inner : 1;                              \
    call.length = KNOWS_LENGTH ? WHOLE : (Index)whole_length;               \
    call.twice_length.parts = 2 * call.length;                              \
    call.twice_length.quarter_angle = quarter_angle;                        \
    call.source_sign = flags & CONJUGATES_SOURCE ? -1 : 1;                  \
    call.scale = (Pair)(scale, flags & CONJUGATES_SINK ? -scale : scale);   \
    call.source_stride = SOURCE_IS_DENSE ? 1 : (Index)source_stride;        \
    call.sink_stride = SINK_IS_DENSE ? 1 : (Index)sink_stride;              \
    EACH_BATCH_AXIS(TAKE_BATCH_AXIS)

typedef struct {
    bool exists;
    Count whole;                      // Which whole line it is a part of.
    Index source, sink;               // Where that line starts in the arrays.
    Index source_origin, sink_origin; // Where this one starts within it.
    Index column;                     // Which powers of a root it is twiddled by.
} Line;

// Lines are numbered in the order of memory: the inner batch axes fastest, then the parts of a
// whole line, then the other batch axes.
INLINE Line line_at(const Call *call, Count id) {
    Line line;
    line.exists = id < call->lines;
    id = min(id, call->lines - 1);
    const Count outer = id / call->inner;
    Count part = outer % (WHOLE / LEN);
    line.whole = WHOLE == LEN ? id : outer / (WHOLE / LEN) * call->inner + id % call->inner;

    Count rest = line.whole;
    line.source = line.sink = 0;
    UNROLL for (int axis = RANK - 1; axis >= 0; axis--) {
        const Index index = (Index)(axis > 0 ? rest % call->batch_len[axis] : rest);
        rest /= call->batch_len[axis];
        line.source += index * call->batch_source[axis];
        line.sink += index * call->batch_sink[axis];
    }

    line.column = (Index)(part % SOURCE_STEP);
    line.source_origin = line.column + (Index)(part / SOURCE_STEP) * (SOURCE_STEP * LEN);
#ifdef EACH_LATER_LEN
    // The later passes find their lines in place if the digits of the part are reversed here.
    Count reversed = 0;
#define MOVE_DIGIT(len) reversed = reversed * len + part % len, part /= len;
    EACH_LATER_LEN(MOVE_DIGIT)
    line.sink_origin = (Index)reversed * LEN;
#else
    line.sink_origin = line.source_origin;
#endif
    return line;
}

// The functions below take LANES lines. These two give an element's position in its whole line.
#define SOURCE_POSITION(n) (lines[lane].source_origin + (n) * (Index)SOURCE_STEP)
#define SINK_POSITION(k) (lines[lane].sink_origin + (k) * (Index)SINK_STEP)

// exp(-pi i position / length), which joins the even and the odd elements of a real line.
INLINE Complex half_root(const Call *call, const Positions *positions) {
#ifdef HALF_ROOTS_AT
    return in_all_lanes(call->tables[HALF_ROOTS_AT + positions->each[0]]);
#else
    return root(positions->all, call->twice_length);
#endif
}

// The twiddle factor between two passes, for element n of each line.
INLINE Complex column_root(const Line *lines, Index n) {
    Positions powers;
    EACH_LANE powers.each[lane] = lines[lane].column * n;
    return root(powers.all, period_of((Index)SOURCE_STEP * LEN));
}

// One complex element of a whole line.
INLINE Pair fetch(const Call *call, const Line *line, Index position SOURCE_PARAMETERS) {
#if SOURCE == FORM_COMPLEX
    return READ(position);
#elif SOURCE == FORM_REAL
    return (Pair)(READ(position), 0);
#elif SOURCE == FORM_PAIRS
    return (Pair)(READ(2 * position), READ(2 * position + 1));
#elif SOURCE == FORM_ALIGNED_PAIRS
    return ((global const Pair *)SOURCE_LINE)[position];
#elif SOURCE == FORM_HALF
    const bool is_mirrored = 2 * position > call->length;
    const Pair z = READ(is_mirrored ? call->length - position : position);
    return (Pair)(z.x, position == 0 ? 0 : is_mirrored ? -z.y : z.y);
#elif SOURCE == FORM_FOLDED
    const Pair z = READ(position);
    return (Pair)(z.x, position == 0 || position == call->length ? 0 : z.y);
#endif
}

// Element n of each line, ready for a forward transform.
INLINE Complex load(const Call *call, const Line *lines, Index n SOURCE_PARAMETERS) {
    Positions positions;
    Pairs pairs, mirrors;
    EACH_LANE {
        const Index position = positions.each[lane] = SOURCE_POSITION(n);
        pairs.each[lane] = mirrors.each[lane] = (Pair)(0);
        if (CHIRPS_SOURCE && (position >= call->length || call->makes_filter)) continue;
        pairs.each[lane] = fetch(call, lines + lane, position SOURCE_ARGUMENTS);
#if SOURCE == FORM_FOLDED
        mirrors.each[lane] = fetch(call, lines + lane, call->length - position SOURCE_ARGUMENTS);
#endif
    }
    Complex z = from_pairs(&pairs);
#if SOURCE == FORM_FOLDED
    const Complex mirror = from_pairs(&mirrors);
    const Complex difference = number(z.re - mirror.re, z.im + mirror.im);
    const Complex odd = times(difference, conjugate(half_root(call, &positions)));
    z = number(z.re + mirror.re - odd.im, z.im - mirror.im + odd.re);
#endif
    z.im *= call->source_sign;

#if CHIRPS_SOURCE
    // The filter is the conjugate chirp, wrapped around the ends of the padded line.
    const Indices distance = min(positions.all, (Index)WHOLE - positions.all);
    const Real is_near = WHERE(distance < call->length) ? (Real)(1) : (Real)(0);
    const Complex factor = chirp(distance, call->twice_length);
    z = times(z, factor);
    if (call->makes_filter) z = number(factor.re * is_near, -factor.im * is_near);
#endif
    return z;
}

INLINE void deliver(const Call *call, const Line *line, Index position, Pair z) {
    global SINK_TYPE *sink = call->sink + line->sink;
#if SINK == FORM_REAL
    sink[position * call->sink_stride] = z.x;
#elif SINK == FORM_PAIRS
    sink[2 * position * call->sink_stride] = z.x;
    sink[(2 * position + 1) * call->sink_stride] = z.y;
#elif SINK == FORM_ALIGNED_PAIRS
    ((global Pair *)sink)[position] = z;
#else
    if (SINK != FORM_HALF || 2 * position <= call->length) sink[position * call->sink_stride] = z;
#endif
}

// Writes element k of each line.
INLINE void store(const Call *call, const Line *lines, Index k, Complex z) {
#if CHIRPS_SINK
    Positions positions;
    EACH_LANE positions.each[lane] = min(SINK_POSITION(k), call->length);
    z = times(conjugate(z), chirp(positions.all, call->twice_length));
#endif
    Pairs pairs;
    to_pairs(&pairs, number(z.re * call->scale.x, z.im * call->scale.y));
    EACH_LANE {
        if (CHIRPS_SINK && SINK_POSITION(k) >= call->length) continue;
        deliver(call, lines + lane, SINK_POSITION(k), pairs.each[lane]);
    }
}

// Takes two mirrored elements of the transform of a real line's pairs, and writes those two
// elements of the line's own transform.
INLINE void store_unfolded(const Call *call, const Line *lines, Index k, Complex z,
                           Complex mirror) {
    Positions positions;
    EACH_LANE positions.each[lane] = SINK_POSITION(k);
    const Scalar scale = call->scale.x * LITERAL(0.5);
    const Complex even = number(z.re + mirror.re, z.im - mirror.im);
    const Complex twiddle = half_root(call, &positions);
    const Complex odd = times(number(z.im + mirror.im, mirror.re - z.re), twiddle);
    Pairs lower, upper;
    to_pairs(&lower, number((even.re + odd.re) * scale, (even.im + odd.im) * scale));
    to_pairs(&upper, number((even.re - odd.re) * scale, (odd.im - even.im) * scale));
    EACH_LANE {
        deliver(call, lines + lane, positions.each[lane], lower.each[lane]);
        deliver(call, lines + lane, call->length - positions.each[lane], upper.each[lane]);
    }
}

// Multiplies element k of a spectrum by the filter of Bluestein's algorithm. The product is
// conjugated, so that a second forward transform undoes the first.
INLINE Complex filtered(const Call *call, const Line *lines, Index k, Complex z) {
#ifdef FILTER_AT
    return conjugate(times(z, in_all_lanes(call->tables[FILTER_AT + k])));
#else
    Pairs pairs;
    EACH_LANE pairs.each[lane] = call->filter[SOURCE_POSITION(k)];
    return conjugate(times(z, from_pairs(&pairs)));
#endif
}

// Keeps element k of the filter's own spectrum, with the scale of the inverse transform.
INLINE void keep_filter(const Call *call, const Line *lines, Index k, Complex z) {
    const Scalar scale = 1 / (Scalar)WHOLE;
    Pairs pairs;
    to_pairs(&pairs, number(z.re * scale, z.im * scale));
    EACH_LANE call->new_filter[SOURCE_POSITION(k)] = pairs.each[lane];
}
