// Visits every element of a window of any size, chunk by chunk, from a tile in local memory.
//
// A weighted sum takes one sweep. A rank takes one for each bit of a key, from the highest: the bit
// is kept if no more than `rank` keys of the window are below the key that it leads to.

#define EACH_RESULT \
    UNROLL for (int r = 0; r < BLOCK_Y; r++) UNROLL for (int c = 0; c < BLOCK_X; c++)

// Takes a group for each tile. The weights are the window's, in row-major order of z, y and x.
KERNEL filter_sweep(JOB_PARAMETERS) {
    JOB
    const Corner at = corner_of(job, get_group_id(0), TILE_X, TILE_Y);
    local index_t lines[COVERED_ROWS], positions[COVERED_COLUMNS];
    local Packet tile[COVERED_ROWS][COVERED_COLUMNS / BLOCK_X];
    Work results[BLOCK_Y][BLOCK_X];
    EACH_RESULT results[r][c] = NEUTRAL;
#if ORDERS
    uint below[BLOCK_Y][BLOCK_X];
    EACH_RESULT below[r][c] = 0;
#else
    local Work taps[WINDOW_Y * WINDOW_X];
#endif

    const int chunks = chunk_count(job), sweeps = ORDERS ? WORK_BITS : 1;
    NO_UNROLL for (int visit = 0; visit < sweeps * chunks; visit++) {
        // 1. Load what the chunk covers. A window's only chunk stays for all sweeps.
        const Chunk chunk = chunk_at(job, visit % chunks);
        const bool is_new = chunks > 1 || visit == 0;
        if (is_new) find_elements(lines, positions, job, at, chunk, 1);
        SYNC_GROUP();
        const uint rows = is_new ? TILE_Y + chunk.rows - 1 : 0;
        load_tile((local Work *)tile, lines, positions, job, rows FEED_ARGUMENTS);
#if ORDERS
        const Work bit = (ulong)1 << (WORK_BITS - 1 - visit / chunks);
#else
        for (int tap = ITEM; tap < chunk.rows * WINDOW_X; tap += GROUP) {
            int row = tap / WINDOW_X, column = tap % WINDOW_X;
            taps[tap] = column < chunk.columns ? weights[weight_index(job, chunk, row, column)] : 0;
        }
#endif
        SYNC_GROUP();

        // 2. For each row of the chunk, take the elements of all the block's windows in registers.
        NO_UNROLL for (int row = 0; row < (has_results(job, at) ? chunk.rows : 0); row++) {
            Work values[BLOCK_Y][SEGMENT];
            UNROLL for (int r = 0; r < BLOCK_Y; r++)
                read_segment(values[r], &tile[ITEM_ROW + r + row][ITEM_COLUMN / BLOCK_X]);
            UNROLL for (int k = 0; k < WINDOW_X; k++) {
#if ORDERS
                if (k < chunk.columns)
                    EACH_RESULT below[r][c] += values[r][c + k] < (Work)(results[r][c] ^ bit);
#else
                // A weight of zero keeps even a NaN out.
                const Work weight = taps[row * WINDOW_X + k];
                if (weight != 0) EACH_RESULT results[r][c] += weight * values[r][c + k];
#endif
            }
        }

#if ORDERS
        // 3. At the end of a sweep, decide its bit.
        if (visit % chunks == chunks - 1) EACH_RESULT {
            if (below[r][c] <= rank) results[r][c] ^= bit;
            below[r][c] = 0;
        }
#endif
    }
    UNROLL for (int r = 0; r < BLOCK_Y; r++)
        store_packet(output, job, at, ITEM_ROW + r, ITEM_COLUMN, results[r]);
}
