// How a CPU's kernels read and write rows, in vectors of LANES elements. A group is one work-item,
// whose tile is private memory that stays in the core's caches.

// Clang remarks on how vectors wider than the registers are passed.
#pragma clang diagnostic ignored "-Wpsabi"

#define LANES_OF(type) JOIN(type, LANES)
typedef LANES_OF(WORK) Lanes;
DEFINE_CODING(encode_lanes, decode_lanes, LANES_OF(VALUE), LANES_OF(WORK))

// Vectors that may start at any element. PoCL's `vload` and `vstore` take narrow types in pieces.
typedef LANES_OF(WORK) LooseLanes __attribute__((aligned(sizeof(Work))));
typedef LANES_OF(VALUE) LooseValues __attribute__((aligned(sizeof(Value))));
#define LOAD(pointer) ((Lanes)(*(const LooseLanes *)(pointer)))
#define STORE(lanes, pointer) (*(LooseLanes *)(pointer) = (lanes))
#define RESULTS_AT(pointer) (*(global LooseValues *)(pointer))

// A *strip* is BLOCK_X vectors side by side, whose sums do not wait for each other.
#define STRIP (BLOCK_X * LANES)
#define EACH_VECTOR UNROLL for (int v = 0; v < BLOCK_X; v++)

// The rows and columns of one layer that the tile's windows cover.
#define COVERED_ROWS (TILE_Y + WINDOW_Y - 1)
#define COVERED_COLUMNS ROUND_UP(TILE_X + WINDOW_X - 1, STRIP)

// How many rows of the tile are within the array, and how many columns, in whole strips.
INLINE int tile_height(Job job, Corner at) { return min(job.y.len - at.y, (index_t)TILE_Y); }

INLINE int tile_width(Job job, Corner at) {
    return ROUND_UP(min(job.x.len - at.x, (index_t)TILE_X), STRIP);
}

// Reads at least `count` elements of a line in whole vectors, from a column of the window of the
// tile's first result on.
INLINE void load_row(Work *row, Job job, Corner at, index_t line, int column,
                     int count FEED_PARAMETERS) {
    for (int i = 0; i < count; i += LANES) {
        const index_t x = at.x - job.x.before + column + i;
        if (line != OUTSIDE && x >= 0 && x + LANES <= job.x.len) {
            union { LANES_OF(VALUE) whole; Value part[LANES]; } values;
            UNROLL for (int k = 0; k < LANES; k++) values.part[k] = feed(line, x + k FEED_ARGUMENTS);
            STORE(encode_lanes(values.whole, job.inversion), row + i);
        } else {
            NO_UNROLL for (int k = i; k < i + LANES; k++)
                row[k] = fetch(job, line, position_at(job, at, column + k) FEED_ARGUMENTS);
        }
    }
}

// Stores those of the results that are within the array. The row must be.
INLINE void store_lanes(global Value *output, Job job, Corner at, int row, int column,
                        Lanes results) {
    const index_t room = job.x.len - at.x - column;
    const LANES_OF(VALUE) values = decode_lanes(results, job.inversion);
    if (IS_DENSE && room >= LANES) {
        RESULTS_AT(output + place_at(job, at, row, column)) = values;
    } else {
        Value parts[LANES];
        *(LooseValues *)parts = values;
        NO_UNROLL for (int k = 0; k < min(room, (index_t)LANES); k++)
            output[place_at(job, at, row, column + k)] = parts[k];
    }
}
