// A short window along y and then one along x, in one pass over memory.
//
// A work-item reads a column straight into registers and filters it there. Only those results go
// through local memory, from where each work-item filters packets along x.

#define SLIDE slide_along_y
#define COUNT TILE_Y
#define WINDOW WINDOW_Y
#include "slide.cl"

#define SLIDE slide_along_x
#define COUNT BLOCK_X
#define WINDOW WINDOW_X
#include "slide.cl"

// Takes a group for each tile. The weights are those along y, and then those along x.
KERNEL filter_separable(JOB_PARAMETERS) {
    JOB
    const Corner at = corner_of(job, get_group_id(0), TILE_X, TILE_Y);
    local index_t lines[COVERED_ROWS];
    local Packet tile[TILE_Y][COVERED_COLUMNS / BLOCK_X];
    Work y_taps[WINDOW_Y], x_taps[WINDOW_X];

    // 1. Apply the border to the rows.
    for (uint row = ITEM; row < COVERED_ROWS; row += GROUP) lines[row] = line_at(job, at, 0, row);
    SYNC_GROUP();

    // 2. Filter each column. One that is beyond a constant border stays that constant.
    if (WEIGHS) UNROLL for (int k = 0; k < WINDOW_Y; k++) y_taps[k] = weights[k];
    NO_UNROLL for (uint column = ITEM; column < COVERED_COLUMNS; column += GROUP) {
        const index_t position = position_at(job, at, column);
        Work values[COVERED_ROWS], results[TILE_Y];
        UNROLL for (int row = 0; row < COVERED_ROWS; row++)
            values[row] = fetch(job, lines[row], position FEED_ARGUMENTS);
        slide_along_y(results, values, y_taps);
        UNROLL for (int row = 0; row < TILE_Y; row++)
            ((local Work *)tile[row])[column] = position == OUTSIDE ? values[0] : results[row];
    }
    SYNC_GROUP();

    // 3. Filter the rows.
    if (WEIGHS) UNROLL for (int k = 0; k < WINDOW_X; k++) x_taps[k] = weights[WINDOW_Y + k];
    NO_UNROLL for (uint number = ITEM; number < TILE_Y * (TILE_X / BLOCK_X); number += GROUP) {
        const uint row = number / (TILE_X / BLOCK_X), packet = number % (TILE_X / BLOCK_X);
        Work values[SEGMENT], results[BLOCK_X];
        read_segment(values, &tile[row][packet]);
        slide_along_x(results, values, x_taps);
        store_packet(output, job, at, row, packet * BLOCK_X, results);
    }
}
