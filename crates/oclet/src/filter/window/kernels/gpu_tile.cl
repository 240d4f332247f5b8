// How a GPU's group brings a tile into local memory, and stores its results.

// BLOCK_X neighbours along x.
#define PACKET_OF(type) JOIN(type, BLOCK_X)
typedef PACKET_OF(WORK) Packet;

// The work-items lie in rows across the tile. This is where the block of one starts.
#define ITEM_COLUMN ((int)(ITEM % (TILE_X / BLOCK_X)) * BLOCK_X)
#define ITEM_ROW ((int)(ITEM / (TILE_X / BLOCK_X)) * BLOCK_Y)

INLINE bool has_results(Job job, Corner at) {
    return at.y + ITEM_ROW < job.y.len && at.x + ITEM_COLUMN < job.x.len;
}

// The rows and columns of one layer that the tile's windows cover.
#define COVERED_ROWS (TILE_Y + WINDOW_Y - 1)
#define COVERED_COLUMNS ROUND_UP(TILE_X + WINDOW_X - 1, BLOCK_X)

// How many loads a work-item starts before it waits for the first.
#define BATCH 8

// Applies the border once to each row and column that the chunk covers, in `layers` layers.
INLINE void find_elements(local index_t *lines, local index_t *positions, Job job, Corner at,
                          Chunk chunk, int layers) {
    for (uint row = ITEM; row < layers * COVERED_ROWS; row += GROUP)
        lines[row] =
            line_at(job, at, chunk.layer + row / COVERED_ROWS, chunk.row + row % COVERED_ROWS);
    for (uint column = ITEM; column < COVERED_COLUMNS; column += GROUP)
        positions[column] = position_at(job, at, chunk.column + column);
}

INLINE void load_tile(local Work *tile, local const index_t *lines, local const index_t *positions,
                      Job job, uint rows FEED_PARAMETERS) {
    const uint count = rows * COVERED_COLUMNS;
    NO_UNROLL for (uint first = ITEM; first < count; first += BATCH * GROUP) {
        Work batch[BATCH];
        UNROLL for (int k = 0; k < BATCH; k++) {
            uint slot = min(first + k * GROUP, count - 1);
            index_t line = lines[slot / COVERED_COLUMNS];
            batch[k] = fetch(job, line, positions[slot % COVERED_COLUMNS] FEED_ARGUMENTS);
        }
        UNROLL for (int k = 0; k < BATCH; k++)
            if (first + k * GROUP < count) tile[first + k * GROUP] = batch[k];
    }
}

// How many elements of a row the windows of one packet cover, in whole packets.
#define SEGMENT ROUND_UP(BLOCK_X + WINDOW_X - 1, BLOCK_X)

INLINE void read_segment(Work *segment, local const Packet *packets) {
    UNROLL for (int p = 0; p < SEGMENT / BLOCK_X; p++) {
        union { Packet whole; Work part[BLOCK_X]; } packet = {packets[p]};
        UNROLL for (int k = 0; k < BLOCK_X; k++) segment[p * BLOCK_X + k] = packet.part[k];
    }
}

// Stores those of BLOCK_X results that are within the array, in one access if they are aligned.
INLINE void store_packet(global Value *output, Job job, Corner at, int row, int column,
                         const Work *results) {
    index_t room = job.x.len - at.x - column;
    if (at.y + row >= job.y.len || room <= 0) return;
    union { PACKET_OF(VALUE) whole; Value part[BLOCK_X]; } packet;
    UNROLL for (int k = 0; k < BLOCK_X; k++) packet.part[k] = decode(results[k], job.inversion);
    output += place_at(job, at, row, column);
    if (IS_DENSE && room >= BLOCK_X && (size_t)output % sizeof packet == 0) {
        *(global PACKET_OF(VALUE) *)output = packet.whole;
    } else {
        UNROLL for (int k = 0; k < BLOCK_X; k++)
            if (k < room) output[k * job.x.places] = packet.part[k];
    }
}
