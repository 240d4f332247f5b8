// One rank of a small window. NETWORK, which network.rs writes, reads the keys that the windows of
// a block cover from INPUT, takes the LESSER and the GREATER of pairs, and sets `results[row][column]`.

typedef Work Wire;
#define INPUT(layer, row, column) keys[layer][row][column]

#if HIDES_MIN_MAX
// This compiler crashes on networks of scalar `min` and `max`, also where it finds them in other
// code. The inversion is zero, but it cannot know that.
#define EXCHANGE(a, b) ((a ^ b) & (a < b ? job.inversion : ~job.inversion))
#define LESSER(a, b) (a ^ EXCHANGE(a, b))
#define GREATER(a, b) (b ^ EXCHANGE(a, b))
#else
#define LESSER(a, b) min(a, b)
#define GREATER(a, b) max(a, b)
#endif

// Takes a group for each tile.
KERNEL filter_network(JOB_PARAMETERS) {
    JOB
    const Corner at = corner_of(job, get_group_id(0), TILE_X, TILE_Y);
    local index_t lines[WINDOW_Z * COVERED_ROWS], positions[COVERED_COLUMNS];
    local Packet tile[WINDOW_Z][COVERED_ROWS][COVERED_COLUMNS / BLOCK_X];

    // 1. Load all that the tile's windows cover.
    const Chunk whole = {0, 0, 0, WINDOW_Y, WINDOW_X};
    find_elements(lines, positions, job, at, whole, WINDOW_Z);
    SYNC_GROUP();
    load_tile((local Work *)tile, lines, positions, job, WINDOW_Z * COVERED_ROWS FEED_ARGUMENTS);
    SYNC_GROUP();

    // 2. Select the block's results in registers.
    if (!has_results(job, at)) return;
    Work keys[WINDOW_Z][BLOCK_Y + WINDOW_Y - 1][SEGMENT], results[BLOCK_Y][BLOCK_X];
    UNROLL for (int layer = 0; layer < WINDOW_Z; layer++)
        UNROLL for (int row = 0; row < BLOCK_Y + WINDOW_Y - 1; row++)
            read_segment(keys[layer][row], &tile[layer][ITEM_ROW + row][ITEM_COLUMN / BLOCK_X]);
    NETWORK
    UNROLL for (int r = 0; r < BLOCK_Y; r++)
        store_packet(output, job, at, ITEM_ROW + r, ITEM_COLUMN, results[r]);
}
