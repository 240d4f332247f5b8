// One rank of a small window, as in gpu_network.cl. The lanes of a vector are neighbours along x,
// so the windows that share work are those of BLOCK_Y rows.

typedef Lanes Wire;
#define LESSER(a, b) min(a, b)
#define GREATER(a, b) max(a, b)
#define INPUT(layer, row, column) \
    LOAD(block + ((layer) * COVERED_ROWS + (row)) * COVERED_COLUMNS + (column))

// Takes a group for each tile.
KERNEL filter_network(JOB_PARAMETERS) {
    JOB
    const Corner at = corner_of(job, get_group_id(0), TILE_X, TILE_Y);
    const int height = tile_height(job, at), width = tile_width(job, at);
    Work tile[WINDOW_Z * COVERED_ROWS * COVERED_COLUMNS] __attribute__((aligned(64)));

    // 1. Load all that the tile's windows cover.
    NO_UNROLL for (int layer = 0; layer < WINDOW_Z; layer++) {
        for (int row = 0; row < ROUND_UP(height, BLOCK_Y) + WINDOW_Y - 1; row++) {
            Work *keys = tile + (layer * COVERED_ROWS + row) * COVERED_COLUMNS;
            const index_t line = line_at(job, at, layer, row);
            load_row(keys, job, at, line, 0, width + WINDOW_X - 1 FEED_ARGUMENTS);
        }
    }

    // 2. Select the results of each block.
    for (int row = 0; row < height; row += BLOCK_Y) {
        NO_UNROLL for (int column = 0; column < width; column += LANES) {
            const Work *block = tile + row * COVERED_COLUMNS + column;
            Lanes results[BLOCK_Y][1];
            NETWORK
            UNROLL for (int r = 0; r < BLOCK_Y; r++)
                if (row + r < height) store_lanes(output, job, at, row + r, column, results[r][0]);
        }
    }
}
