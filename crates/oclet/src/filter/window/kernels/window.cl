// What all kernels with windows share. layout.rs explains the axes x, y and z, and lines. The host
// (program.rs) has declared `feed`, which reads the input, and:
//
//   VALUE, WORK             the type of an element, and the type in which elements are combined
//   WEIGHS, AVERAGES, ORDERS    one is 1: for weighted sums, for means, or for extremes and ranks
//   IS_DENSE                1 if neighbours along x are neighbours in the output
//   TILE_X, TILE_Y          how many results a group makes
//   BLOCK_X, BLOCK_Y        how many of them a work-item makes at once
//   WINDOW_X, _Y, _Z        the window, or the largest part of it that is taken at once
//
// Elements are ordered by their *keys*, which are integers from LEAST_KEY to GREATEST_KEY. So a
// comparison is one instruction, NaN has a place, and inverting the keys makes a maximum a minimum.

#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#define PIECES(whole, piece) (((whole) + (piece) - 1) / (piece))
#define ROUND_UP(whole, piece) (PIECES(whole, piece) * (piece))

typedef VALUE Value;
typedef WORK Work;

#define WORK_BITS (8 * (int)sizeof(Work))

typedef struct {
    index_t len;
    // How far apart neighbours are: in lines of the input, and in elements of the output.
    index_t lines, places;
    // The window's length, and how many of its elements come before the one that it replaces.
    int window, before;
} Axis;

typedef struct {
    Axis x, y, z;
    // How many planes lie interleaved in memory, such as the colours of an image.
    index_t channels;
    uint border;
    Value fill;
    // All ones for a minimum, and otherwise zero.
    Work inversion;
} Job;

// Each kernel takes these, and then JOB makes `job`, `output` and `weights` of them.
#define JOB_PARAMETERS                                                                      \
    ulong tiles, ulong channels, ulong x_len, ulong x_places, ulong y_len, ulong y_lines,   \
        ulong y_places, ulong z_len, ulong z_lines, uint x_window, uint x_before,           \
        uint y_window, uint y_before, uint z_window, uint z_before, uint border, uint rank, \
        uint is_inverted, Value fill WRITES(output) READS(weights) FEED_PARAMETERS

#define JOB                                                                    \
    const Job job = {{x_len, 0, IS_DENSE ? 1 : x_places, x_window, x_before},  \
                     {y_len, y_lines, y_places, y_window, y_before},           \
                     {z_len, z_lines, 0, z_window, z_before},                  \
                     IS_DENSE ? 1 : channels, border, fill, -(int)is_inverted}; \
    WRITER(output, Value) READER(weights, Work)

// ---- Between values and the type in which they are combined, for scalars or for vectors

#if ORDERS && defined(INFINITY_BITS)
// A negative float's bits count the wrong way. NaN beats all else, also when the keys are inverted.
#define DEFINE_CODING(encode, decode, value_t, work_t)                                     \
    INLINE work_t encode(value_t value, Work inversion) {                                  \
        work_t bits = JOIN(as_, work_t)(value);                                            \
        work_t key = bits ^ ((bits >> (WORK_BITS - 1)) & GREATEST_KEY) ^ inversion;        \
        return (bits & GREATEST_KEY) > INFINITY_BITS ? (work_t)GREATEST_KEY : key;         \
    }                                                                                      \
    INLINE value_t decode(work_t key, Work inversion) {                                    \
        key ^= inversion;                                                                  \
        return JOIN(as_, value_t)(key ^ ((key >> (WORK_BITS - 1)) & GREATEST_KEY));        \
    }
#elif ORDERS
#define DEFINE_CODING(encode, decode, value_t, work_t)                                \
    INLINE work_t encode(value_t value, Work inversion) { return value ^ inversion; } \
    INLINE value_t decode(work_t key, Work inversion) { return key ^ inversion; }
#else
#define DEFINE_CODING(encode, decode, value_t, work_t)                    \
    INLINE work_t encode(value_t value, Work inversion) { return value; } \
    INLINE value_t decode(work_t sum, Work inversion) { return sum; }
#endif

DEFINE_CODING(encode, decode, VALUE, WORK)

// A window without weights is COMBINE of its elements, from NEUTRAL on, and then SCALED.
#if ORDERS
#define NEUTRAL ((Work)LEAST_KEY)
#define COMBINE(a, b) max(a, b)
#else
#define NEUTRAL ((Work)0)
#define COMBINE(a, b) ((a) + (b))
#endif

#if AVERAGES
#define SCALED(sum, window) ((sum) * ((Work)1 / (window)))
#else
#define SCALED(sum, window) (sum)
#endif

// ---- Finding elements

// Where a tile starts.
typedef struct {
    index_t x, y, z;
    // The line of its plane at y = 0, and where that line starts in the output.
    index_t line, place;
} Corner;

// Interleaved planes get consecutive tiles, so that they share what the cache has fetched.
INLINE Corner corner_of(Job job, index_t tile, int width, int height) {
    index_t across = PIECES(job.x.len, width), down = PIECES(job.y.len, height);
    index_t channel = tile % job.channels;
    tile /= job.channels;
    index_t plane = tile / across / down * job.channels + channel;
    Corner at;
    at.x = tile % across * width;
    at.y = tile / across % down * height;
    at.line = plane / job.y.lines * job.y.lines * job.y.len + plane % job.y.lines;
    at.z = job.z.len == 1 ? 0 : at.line / job.z.lines % job.z.len;
    at.place = at.line / job.x.places * job.x.places * job.x.len + at.line % job.x.places;
    return at;
}

// The line for a place in the window of the tile's first result, or OUTSIDE.
INLINE index_t line_at(Job job, Corner at, int layer, int row) {
    index_t z = border_index(at.z - job.z.before + layer, job.z.len, job.border);
    index_t y = border_index(at.y - job.y.before + row, job.y.len, job.border);
    if (z == OUTSIDE || y == OUTSIDE) return OUTSIDE;
    return at.line + (z - at.z) * job.z.lines + y * job.y.lines;
}

// Likewise the position within a line.
INLINE index_t position_at(Job job, Corner at, int column) {
    return border_index(at.x - job.x.before + column, job.x.len, job.border);
}

// Either index may be OUTSIDE. It has no branch, so that a GPU can have many loads under way.
INLINE Work fetch(Job job, index_t line, index_t position FEED_PARAMETERS) {
    Value value = feed(max(line, (index_t)0), max(position, (index_t)0) FEED_ARGUMENTS);
    return encode((line | position) < 0 ? job.fill : value, job.inversion);
}

// Where a result of the tile goes. It must be within the array.
INLINE index_t place_at(Job job, Corner at, int row, int column) {
    return at.place + (at.y + row) * job.y.places + (at.x + column) * job.x.places;
}

// A part of the window, of at most WINDOW_Y by WINDOW_X elements in one layer.
typedef struct {
    int layer, row, column, rows, columns;
} Chunk;

INLINE int chunk_count(Job job) {
    return job.z.window * PIECES(job.y.window, WINDOW_Y) * PIECES(job.x.window, WINDOW_X);
}

INLINE Chunk chunk_at(Job job, int number) {
    int across = PIECES(job.x.window, WINDOW_X), down = PIECES(job.y.window, WINDOW_Y);
    Chunk chunk;
    chunk.layer = number / across / down;
    chunk.row = number / across % down * WINDOW_Y;
    chunk.column = number % across * WINDOW_X;
    chunk.rows = min(job.y.window - chunk.row, WINDOW_Y);
    chunk.columns = min(job.x.window - chunk.column, WINDOW_X);
    return chunk;
}

// The number of a chunk's element among the window's weights.
INLINE int weight_index(Job job, Chunk chunk, int row, int column) {
    return (chunk.layer * job.y.window + chunk.row + row) * job.x.window + chunk.column + column;
}
